//! How to apply. An option that only one kind of apply has lies in its [`Mode`].

use super::Prune;
use crate::error::Error;
use crate::input::selection::Selection;
use crate::options::{DryRun, WriteOptions};
use crate::verbs::delete;

/// How to apply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field manager, dry run and validation.
    pub write: WriteOptions,
    /// Who merges, and what goes with that.
    pub mode: Mode,
    /// If given, objects that were applied before and are in no file are deleted.
    pub prune: Option<Prune>,
    /// How [`ClientSide::force`] and `prune` delete.
    pub deletion: delete::Policy,
    /// Whether pruned objects are waited for, until they are gone.
    pub wait: bool,
    /// Whether an outcome's object is cut down to its type, name, namespace and UID, which saves memory.
    pub brief: bool,
}

/// Who merges the file into the live object.
#[derive(Clone, Debug)]
pub enum Mode {
    /// The client makes a three-way patch, from the last-applied annotation. This is the default.
    ClientSide(ClientSide),
    /// The cluster merges, and tracks who owns each field.
    ServerSide(ServerSide),
}

impl Default for Mode {
    fn default() -> Mode {
        Mode::ClientSide(ClientSide::default())
    }
}

/// The options of client-side apply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClientSide {
    /// Whether it refuses to undo what others changed: `--overwrite=false`.
    pub keep_drift: bool,
    /// Whether patches of built-in kinds are made by kmend's own types, not the cluster's: `--openapi-patch=false`.
    pub own_types: bool,
    /// Whether an object that cannot be patched is deleted and made again.
    pub force: bool,
}

/// The options of server-side apply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ServerSide {
    /// Whether it takes fields from their owners.
    pub force_conflicts: bool,
    /// The subresource that it writes, such as `status`.
    pub subresource: Option<String>,
}

impl Options {
    /// Refuses a dry run, a pruning or a selection that does not suit the mode.
    pub(crate) fn check(&self, selection: &Selection) -> Result<(), Error> {
        let (dry_run, has_labels) = (self.write.dry_run, selection.labels.as_ref().is_some_and(|l| !l.is_empty()));
        let faults = [
            (self.is_server_side() && dry_run == DryRun::Client, "--server-side takes --dry-run=server, not client"),
            (self.recreates() && dry_run == DryRun::Server, "--force cannot be used with --dry-run=server"),
            (self.recreates() && self.prune.is_some(), "--force cannot be used with --prune"),
            (self.is_server_side() && self.prune.is_some(), "--prune cannot be used with --server-side"),
            (selection.all && has_labels, "--all cannot be used with --selector"),
            (self.prune.is_some() && !selection.all && !has_labels, "--prune needs --selector, or --all"),
        ];
        faults.into_iter().find(|&(found, _)| found).map_or(Ok(()), |(_, message)| Err(Error::new(message)))
    }

    pub(crate) fn is_server_side(&self) -> bool {
        matches!(self.mode, Mode::ServerSide(_))
    }

    pub(crate) fn recreates(&self) -> bool {
        matches!(self.mode, Mode::ClientSide(ClientSide { force: true, .. }))
    }

    pub(crate) fn subresource(&self) -> Option<&str> {
        match &self.mode {
            Mode::ServerSide(mode) => mode.subresource.as_deref(),
            Mode::ClientSide(_) => None,
        }
    }
}
