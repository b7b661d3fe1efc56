//! Label selectors, as text and as the `LabelSelector` of an object.

use std::collections::BTreeSet;
use std::fmt;
use std::iter::Peekable;
use std::str::FromStr;

use kmend_merge::tree::{Value, json};

use super::SelectorError;
use crate::object::Read;
use crate::request::Cause;
use crate::validation::{Fault, names};

/// A label selector. The default one selects everything.
///
/// ```
/// use kmend_api::LabelSelector;
/// use serde_json::json;
///
/// let selector: LabelSelector = "tier in (web,db),!frozen".parse()?;
/// assert!(selector.matches(&json!({"tier": "web"})));
/// assert!(!selector.matches(&json!({"tier": "web", "frozen": ""})));
/// # Ok::<(), kmend_api::SelectorError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelSelector {
    requirements: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Requirement {
    key: String,
    test: Test,
    /// Sorted.
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Test {
    Exists,
    Absent,
    Equal,
    Unequal,
    In,
    NotIn,
    Greater,
    Less,
}

impl LabelSelector {
    /// The selector that a `LabelSelector` object stands for: its `matchLabels` and `matchExpressions`.
    pub fn from_object(selector: &serde_json::Value) -> LabelSelector {
        LabelSelector::of(&selector.into())
    }

    pub(crate) fn of(selector: &Value) -> LabelSelector {
        let labels = selector["matchLabels"].entries().map(|(key, value)| Requirement {
            key: key.to_string(),
            test: Test::Equal,
            values: [value.text().to_owned()].into(),
        });
        let expressions = selector["matchExpressions"].items().iter().map(|expression| Requirement {
            key: expression["key"].text().to_owned(),
            test: match expression["operator"].text() {
                "Exists" => Test::Exists,
                "DoesNotExist" => Test::Absent,
                "NotIn" => Test::NotIn,
                _ => Test::In,
            },
            values: expression["values"].items().iter().map(|value| value.text().to_owned()).collect(),
        });
        LabelSelector::sorted(labels.chain(expressions).collect())
    }

    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// Whether it selects an object with these `metadata.labels`.
    pub fn matches(&self, labels: &serde_json::Value) -> bool {
        self.passes(|key| labels.get(key).map(|value| value.as_str().unwrap_or_default()))
    }

    pub(crate) fn selects(&self, labels: &Value) -> bool {
        self.passes(|key| labels.get(key).map(Read::text))
    }

    fn passes<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.requirements.iter().all(|Requirement { key, test, values }| {
            let value = label(key);
            let has = |value: &str| values.binary_search_by(|known| known.as_str().cmp(value)).is_ok();
            let number = |text: &str| text.parse::<i64>().ok();
            let numbers = || value.and_then(number).zip(values.first().and_then(|bound| number(bound)));
            match test {
                Test::Exists => value.is_some(),
                Test::Absent => value.is_none(),
                Test::Equal | Test::In => value.is_some_and(has),
                Test::Unequal | Test::NotIn => !value.is_some_and(has),
                Test::Greater => numbers().is_some_and(|(value, bound)| value > bound),
                Test::Less => numbers().is_some_and(|(value, bound)| value < bound),
            }
        })
    }

    fn sorted(mut requirements: Vec<Requirement>) -> LabelSelector {
        requirements.iter_mut().for_each(|requirement| requirement.values.sort_unstable());
        requirements.sort_by(|a, b| a.key.cmp(&b.key));
        LabelSelector { requirements }
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Requirement { key, test, values }) in self.requirements.iter().enumerate() {
            let values = values.join(",");
            f.write_str(if index == 0 { "" } else { "," })?;
            match test {
                Test::Exists => write!(f, "{key}"),
                Test::Absent => write!(f, "!{key}"),
                Test::Equal => write!(f, "{key}={values}"),
                Test::Unequal => write!(f, "{key}!={values}"),
                Test::In => write!(f, "{key} in ({values})"),
                Test::NotIn => write!(f, "{key} notin ({values})"),
                Test::Greater => write!(f, "{key}>{values}"),
                Test::Less => write!(f, "{key}<{values}"),
            }?;
        }
        Ok(())
    }
}

impl FromStr for LabelSelector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<LabelSelector, SelectorError> {
        let mut parser = Parser { tokens: tokens(text).peekable() };
        let mut requirements = Vec::new();
        let mut expected = "expected: !, identifier, or 'end of string'";
        while !(requirements.is_empty() && parser.peek().is_empty()) {
            let start = parser.peek();
            if start != "!" && !is_word(start) {
                return Err(SelectorError(format!("found '{start}', {expected}")));
            }
            let unparsed = |problem| SelectorError(format!("unable to parse requirement: {problem}"));
            requirements.push(parser.requirement().map_err(unparsed)?);
            match parser.next() {
                "" => break,
                "," => expected = "expected: identifier after ','",
                other => return Err(SelectorError(format!("found '{other}', expected: ',' or 'end of string'"))),
            }
        }
        Ok(LabelSelector::sorted(requirements))
    }
}

const SIGNS: [char; 7] = ['=', '!', '(', ')', ',', '>', '<'];
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(SPACES);
        let length = match text.find(|letter| SIGNS.contains(&letter) || SPACES.contains(&letter)) {
            Some(0) if text.starts_with("==") || text.starts_with("!=") => 2,
            Some(length) => length.max(1),
            None => text.len(),
        };
        let token;
        (token, text) = text.split_at(length);
        (!token.is_empty()).then_some(token)
    })
}

fn is_word(token: &str) -> bool {
    !token.is_empty() && !token.starts_with(SIGNS)
}

/// The end of the text reads as an empty token.
struct Parser<T: Iterator> {
    tokens: Peekable<T>,
}

impl<'a, T: Iterator<Item = &'a str>> Parser<T> {
    fn peek(&mut self) -> &'a str {
        self.tokens.peek().copied().unwrap_or_default()
    }

    fn next(&mut self) -> &'a str {
        self.tokens.next().unwrap_or_default()
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let token = self.next();
        if is_word(token) { Ok(token) } else { Err(format!("found '{token}', expected: identifier")) }
    }

    fn requirement(&mut self) -> Result<Requirement, String> {
        let negated = self.tokens.next_if_eq(&"!").is_some();
        let key = self.word()?;
        refuse("<nil>", key, names::qualified(key))?;
        let test = match self.peek() {
            _ if negated => Test::Absent,
            "" | "," => Test::Exists,
            _ => match self.next() {
                "=" | "==" => Test::Equal,
                "!=" => Test::Unequal,
                "in" => Test::In,
                "notin" => Test::NotIn,
                ">" => Test::Greater,
                "<" => Test::Less,
                other => return Err(format!("found '{other}', expected: in, notin, =, ==, !=, gt, lt")),
            },
        };
        let values: BTreeSet<String> = match test {
            Test::Exists | Test::Absent => BTreeSet::new(),
            Test::In | Test::NotIn => self.values()?,
            _ if matches!(self.peek(), "" | ",") => [String::new()].into(),
            _ => [self.word()?.to_owned()].into(),
        };
        for (index, value) in values.iter().enumerate() {
            if matches!(test, Test::Greater | Test::Less) && value.parse::<i64>().is_err() {
                refuse("values[0]", value, vec!["for 'Gt', 'Lt' operators, the value must be an integer".to_owned()])?;
            }
            refuse(&format!("values[{index}][{key}]"), value, names::label_value(value))?;
        }
        Ok(Requirement { key: key.to_owned(), test, values: values.into_iter().collect() })
    }

    /// A list in brackets. A gap between commas is an empty value.
    fn values(&mut self) -> Result<BTreeSet<String>, String> {
        let opening = self.next();
        if opening != "(" {
            return Err(format!("found '{opening}' expected: '('"));
        }
        let mut values = BTreeSet::new();
        loop {
            let value = self.tokens.next_if(|token| is_word(token));
            let is_first = values.is_empty();
            values.insert(value.unwrap_or_default().to_owned());
            match (self.next(), value) {
                (")", _) => return Ok(values),
                (",", _) => {}
                (other, Some(_)) => return Err(format!("found '{other}', expected: ',' or ')'")),
                (other, None) if is_first => return Err(format!("found '{other}', expected: ',', ')' or identifier")),
                (other, None) => return Err(format!("found '{other}', expected: ',', or identifier")),
            }
        }
    }
}

fn refuse(field: &str, text: &str, problems: Vec<String>) -> Result<(), String> {
    if problems.is_empty() {
        return Ok(());
    }
    Err(Cause::summary(&[Fault::Invalid.at(field, Some(&json!(text)), problems.join("; "))]))
}

/// Whether a `LabelSelector` selects these labels. An empty selector selects all; an absent one, none.
pub(crate) fn selects(selector: &Value, labels: &Value) -> bool {
    !selector.is_null() && LabelSelector::of(selector).selects(labels)
}
