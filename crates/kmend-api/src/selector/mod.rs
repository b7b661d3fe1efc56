//! Label and field selectors, in the text form of `-l` and `--field-selector`.

mod field;
mod label;

pub use field::FieldSelector;
pub use label::LabelSelector;
pub(crate) use label::selects;

/// Why a text is no selector, in the server's words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SelectorError(String);
