//! What is known of CEL even in a build without it: its reserved words, where an expression stands, how it can fail.

#![cfg_attr(not(feature = "cel"), expect(dead_code, reason = "without CEL, nothing gets as far as these"))]

use kmend_merge::tree::Value;
use kmend_schema::Release;

const RESERVED: &str = "true false null in as break const continue else for function if import let loop package \
    namespace return var void while";

/// What one expression may cost as it runs.
pub(crate) const COST_LIMIT: u64 = 1_000_000;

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
    ApplyConfiguration,
    JsonPatch,
    DeviceSelector,
}

/// Which functions an expression may call: `NewExpressions` and `StoredExpressions` in Kubernetes.
#[derive(Clone, Copy, Default)]
pub(crate) enum Environment {
    /// Those that this release takes in an expression that is being written.
    New(Release),
    /// All, since the expression has been accepted somewhere.
    #[default]
    Stored,
}

/// What a mutation's expression gives.
pub(crate) enum Patch {
    /// An apply configuration. It has null in the place of each of its strays.
    Configuration(Value, Vec<Stray>),
    /// The operations of a JSON Patch.
    Operations(Value),
    /// A JSON Patch on which a server panics, for this reason.
    Fatal(&'static str),
}

/// A value in an apply configuration that a server does not turn into JSON, and that so fits no field.
pub(crate) struct Stray {
    /// The keys and indices that lead to it.
    pub(crate) path: Vec<Value>,
    /// As Go prints it with `%v`, with `%#v` and with `%T`.
    pub(crate) text: String,
    pub(crate) syntax: String,
    pub(crate) go_type: &'static str,
}

/// Why an expression cannot run.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unfit {
    /// The server would refuse it, in these words.
    #[error("{0}")]
    Refused(String),
    /// The server might take it, but kmend cannot.
    #[cfg_attr(feature = "cel", expect(dead_code, reason = "only a build without CEL cannot compile a rule"))]
    #[error("{0}")]
    Beyond(String),
}

/// Why an expression that ran gave no value.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// An error of CEL's own, which `&&` and `||` may yet get past.
    #[error("{0}")]
    Error(String),
    /// The server might get a value, but kmend cannot.
    #[error("{0}")]
    Beyond(String),
    #[error("operation cancelled: actual cost limit exceeded")]
    TooCostly,
}

impl Failure {
    /// The error of what has run an expression, when that has failed.
    pub(super) fn within(self, context: impl std::fmt::Display) -> Failure {
        if let Failure::Beyond(_) = self { self } else { Failure::Error(format!("{context}: {self}")) }
    }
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
