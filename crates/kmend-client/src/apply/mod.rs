//! `apply`: makes the cluster's objects agree with files.

use crate::error::Error;
use crate::item::Outcome;
use crate::selection::Selection;
use crate::session::Session;
use crate::write::WriteOptions;

/// How to apply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field manager, dry run and validation.
    pub write: WriteOptions,
    /// Whether the cluster merges, instead of the client.
    pub server_side: bool,
    /// Whether a server-side apply takes fields from their owners.
    pub force_conflicts: bool,
    /// Whether an object that cannot be patched is deleted and made again.
    pub force: bool,
}

/// Applies the objects in the selection's files. The results are in the files' order, and then those of pruning.
pub fn apply(
    session: &Session,
    selection: &Selection,
    options: &Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let _ = (session, selection, options);
    Err(Error::new("apply is not built yet"))
}
