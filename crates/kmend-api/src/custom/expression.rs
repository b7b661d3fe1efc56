//! The ways in which a CEL expression can fail.

#![cfg_attr(not(feature = "cel"), expect(dead_code, reason = "without CEL, nothing gets as far as these"))]

/// Why an expression cannot run.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unfit {
    /// The server would refuse it, in these words.
    #[error("{0}")]
    Refused(String),
    /// The server might take it, but kmend cannot.
    #[error("{0}")]
    Beyond(String),
}

/// Why an expression that ran gave no value.
#[derive(Clone, Debug)]
pub(super) enum Failure {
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
