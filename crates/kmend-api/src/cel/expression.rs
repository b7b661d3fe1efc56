//! What is known of CEL even in a build without it: its reserved words, where an expression stands, how it can fail.

#![cfg_attr(not(feature = "cel"), expect(dead_code, reason = "without CEL, nothing gets as far as these"))]

const RESERVED: &str = "true false null in as break const continue else for function if import let loop package \
    namespace return var void while";

pub(crate) fn is_reserved(word: &str) -> bool {
    RESERVED.split(' ').any(|reserved| reserved == word)
}

/// What an expression outside a schema is for, which decides what it can name and what it must give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role<'a> {
    MatchCondition,
    /// The value of the variable of this name.
    Variable(&'a str),
    Validation,
    Message,
    AuditAnnotation,
    DeviceSelector,
}

/// Why an expression cannot run.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unfit {
    /// The server would refuse it, in these words.
    #[error("{0}")]
    Refused(String),
    /// The server might take it, but kmend cannot.
    #[error("{0}")]
    Beyond(String),
}

/// Why an expression that ran gave no value.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// An error of CEL's own, which `&&` and `||` may yet get past.
    Error(String),
    /// The server might get a value, but kmend cannot.
    Beyond(String),
    TooCostly,
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Error(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Failure {
        Failure::Error(message.to_owned())
    }
}
