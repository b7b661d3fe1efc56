//! The `KEY=VALUE` words of a command line.

use serde_json::{Map, Value};

use crate::error::Error;

pub(super) const VARIABLES: &str = "it may have letters, digits, '-', '_' and '.', and no digit first";

/// Parts the words that name objects from the changes after them, which are `KEY=VALUE` or `KEY-`.
///
/// ```
/// let words = ["pod", "web", "tier=front", "old-"].map(String::from);
/// assert_eq!(kmend_client::imperative::split_arguments(&words)?, words.split_at(2));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn split_arguments(words: &[String]) -> Result<(&[String], &[String]), Error> {
    split_where(words, |word| key_and_value(word).is_some() || removed_key(word).is_some(), "KEY=VALUE nor KEY-")
}

/// The same for changes of other `forms`, which an error names.
pub(super) fn split_where<'w>(
    words: &'w [String],
    is_change: fn(&str) -> bool,
    forms: &str,
) -> Result<(&'w [String], &'w [String]), Error> {
    let (objects, changes) = words.split_at(words.iter().position(|word| is_change(word)).unwrap_or(words.len()));
    match changes.iter().find(|word| !is_change(word)) {
        Some(late) => Err(Error::new(format!("{late:?} is neither {forms}"))
            .with_hint("name all the objects before the first change")),
        None => Ok((objects, changes)),
    }
}

pub(super) fn key_and_value(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(key, _)| !key.is_empty())
}

pub(super) fn removed_key(word: &str) -> Option<&str> {
    word.strip_suffix('-').filter(|key| !key.is_empty())
}

/// A word that must be `KEY=VALUE`, given to `flag`.
pub(super) fn pair<'w>(word: &'w str, flag: &str) -> Result<(&'w str, &'w str), Error> {
    key_and_value(word).ok_or_else(|| Error::new(format!("{flag} takes KEY=VALUE, and not {word:?}")))
}

/// A list such as `app=web,tier=front`, given to `flag`.
pub(super) fn labels(list: &str, flag: &str) -> Result<Value, Error> {
    let label = |word| match pair(word, flag)? {
        (_, value) if value.contains('=') => Err(Error::new(format!("{word:?} in {flag} has more than one ="))),
        (key, value) => Ok((key.to_owned(), value.into())),
    };
    list.split(',').map(label).collect::<Result<Map<_, _>, _>>().map(Value::Object)
}

/// Whether the text can be a key of a ConfigMap, and so a file's name.
pub(super) fn is_key(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !matches!(text, "" | ".") && !text.starts_with("..") && text.chars().all(is_allowed)
}

/// The name of a variable, by kubectl's rule, which is stricter than the server's.
pub(super) fn variable(name: &str) -> Result<&str, Error> {
    match is_key(name) && !name.starts_with(|c: char| c.is_ascii_digit()) {
        true => Ok(name),
        false => Err(Error::new(format!("{name:?} cannot be the name of a variable")).with_hint(VARIABLES)),
    }
}
