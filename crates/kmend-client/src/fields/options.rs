//! The options that `plan`, `blame`, `compare` and `make_patch` share.

use kmend_api::Release;
use serde_json::Value;

use crate::secret::is_secret;

/// How advice is given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether a Secret's values are shown. Otherwise each becomes `***`, in the last-applied annotation too.
    pub show_secrets: bool,
    /// Which writes a plan shows as held back: see [`Reviewer::safe`](crate::advice::Reviewer::safe).
    pub safe: Option<bool>,
    /// Whether a plan's target is made of files, so that a PriorityClass or the like which it lacks may well exist.
    pub is_partial: bool,
    /// How a plan keeps each object as it would be stored. Those objects are most of a large plan's memory.
    pub results: Results,
    /// The release by whose types `make_patch` works. With none, a kind has those of the newest release that has it.
    pub release: Option<Release>,
}

/// How a plan keeps each object as it would be stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Results {
    /// In [`Planned::result`](crate::advice::Planned::result).
    #[default]
    Kept,
    /// As text, which only [`Planned::into_value`](crate::advice::Planned::into_value) reads.
    ForJson,
    /// Not at all.
    Dropped,
}

impl Options {
    pub(crate) fn hides(&self, object: &Value) -> bool {
        !self.show_secrets && is_secret(object)
    }
}
