//! Why a template failed.

/// Why a template could not be parsed or filled in. It displays in kubectl's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JsonPathError {
    /// The template is malformed.
    #[error("{0}")]
    Syntax(String),
    /// No object has this key, and missing keys are not allowed.
    #[error("{0} is not found")]
    MissingKey(String),
    /// The value does not suit the template: an index is out of bounds, or two types cannot be compared.
    #[error("{0}")]
    Mismatch(String),
    /// The template multiplies its results beyond all use.
    #[error("the template gives too many values")]
    TooMany,
}
