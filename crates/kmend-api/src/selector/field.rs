//! Field selectors, such as `metadata.name=web`.

use std::str::FromStr;

use super::SelectorError;

/// A field selector, such as `metadata.name=web,status.phase!=Running`. The default one selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSelector {
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Term {
    field: String,
    equal: bool,
    value: String,
}

impl FieldSelector {
    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether it selects an object whose fields `read` gives.
    pub fn matches(&self, read: impl Fn(&str) -> String) -> bool {
        self.terms.iter().all(|term| (read(&term.field) == term.value) == term.equal)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.field.as_str())
    }

    /// The value that a field must have, if the selector says.
    pub(crate) fn required(&self, field: &str) -> Option<&str> {
        self.terms.iter().find(|term| term.equal && term.field == field).map(|term| term.value.as_str())
    }

    pub(crate) fn require(&mut self, field: &str, value: &str) {
        self.terms.push(Term { field: field.to_owned(), equal: true, value: value.to_owned() });
    }
}

impl FromStr for FieldSelector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<FieldSelector, SelectorError> {
        let mut escaped = false;
        let is_separator = |letter| {
            let separates = letter == ',' && !escaped;
            escaped = letter == '\\' && !escaped;
            separates
        };
        let mut parts: Vec<&str> = text.split(is_separator).filter(|part| !part.is_empty()).collect();
        parts.sort_unstable();
        let term = |part: &str| {
            let not_understood = || SelectorError(format!("invalid selector: '{text}'; can't understand '{part}'"));
            let (left, right) = part.split_once('=').ok_or_else(not_understood)?;
            let (field, equal, value) = match left.strip_suffix('!') {
                Some(field) => (field, false, right),
                None => (left, true, right.strip_prefix('=').unwrap_or(right)),
            };
            Ok(Term { field: field.to_owned(), equal, value: unescape(value)? })
        };
        Ok(FieldSelector { terms: parts.into_iter().map(term).collect::<Result<_, _>>()? })
    }
}

fn unescape(text: &str) -> Result<String, SelectorError> {
    let mut letters = text.chars();
    let mut plain = String::new();
    while let Some(letter) = letters.next() {
        plain.push(match (letter, if letter == '\\' { letters.next() } else { None }) {
            ('\\', Some(escaped @ ('\\' | ',' | '='))) => escaped,
            ('\\', other) => {
                let other = other.map(String::from).unwrap_or_default();
                return Err(SelectorError(format!("invalid field selector: invalid escape sequence: \\{other}")));
            }
            ('=', _) => return Err(SelectorError("invalid field selector: unescaped character in value: 61".into())),
            (letter, _) => letter,
        });
    }
    Ok(plain)
}
