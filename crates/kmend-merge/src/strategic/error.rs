//! Why a strategic patch cannot be applied or made.

use kmend_manifest::to_go_text;
use serde_json::Value;

use crate::json::Json;

/// A patch that cannot be applied or made. It displays in the server's words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The patch or the object is not a JSON object.
    #[error("invalid JSON document")]
    NoObject,
    /// An item of a merged list lacks the key that it is merged by.
    #[error("map: {} does not contain declared merge key: {key}", to_go_text(.item))]
    NoMergeKey {
        /// The item.
        item: Value,
        /// The key.
        key: String,
    },
    /// This object's `$patch` is neither `replace` nor `delete`.
    #[error("unknown patch type: {} in map: {}", to_go_text(&.0["$patch"]), to_go_text(.0))]
    UnknownDirective(Value),
    /// A directive of this kind is not written as it must be.
    #[error("invalid patch format of {0}")]
    Directive(&'static str),
    /// A list's items are not in the order of its `$setElementOrder`. Items that share a key cause this.
    #[error("The order in patch list:\n{}\n doesn't match $setElementOrder list:\n{}\n", to_go_text(.items), to_go_text(.order))]
    Order {
        /// The list in the patch.
        items: Value,
        /// Its `$setElementOrder`.
        order: Value,
    },
    /// A merged list holds lists.
    #[error("lists of lists are not supported")]
    ListOfLists,
    /// An object or a list stands where an item's key is needed, as in the `$setElementOrder` of a list that has no
    /// merge key. A real server has no words for this: it panics.
    #[error("{} cannot tell an item from its neighbours: only a merge key or a plain value can", to_go_text(.0))]
    Incomparable(Value),
    /// A field is unknown to the type, or holds what cannot be merged.
    #[error("{0}")]
    Misfit(String),
    /// The field at this path has changed since it was last applied, and the patch would overwrite that.
    #[error("{0} has changed since the last apply, and the patch conflicts with that change")]
    Drift(String),
}

impl Error {
    /// The HTTP status with which a server answers.
    pub fn status(&self) -> u16 {
        match self {
            Error::NoObject | Error::Directive(_) => 400,
            Error::ListOfLists => 422,
            _ => 500,
        }
    }

    /// Whether a real server panics on the patch, and so never answers.
    pub fn panics_a_server(&self) -> bool {
        matches!(self, Error::Incomparable(_))
    }

    pub(super) fn wrong_type(expected: &str, found: &impl Json) -> Error {
        Error::Misfit(format!("expected a {expected}, but received a {}", crate::value::go_type(found)))
    }
}
