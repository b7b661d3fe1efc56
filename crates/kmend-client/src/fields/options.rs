//! The options that `plan`, `blame`, `compare` and `make_patch` share.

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
}

impl Options {
    pub(crate) fn hides(&self, object: &Value) -> bool {
        !self.show_secrets && is_secret(object)
    }
}
