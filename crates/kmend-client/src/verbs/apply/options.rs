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
    /// Whether a diff leaves out the `managedFields` of the objects that it applies, which saves time and memory.
    pub hides_managed_fields: bool,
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
    /// It takes the fields at and below these paths from their owners. A path is written as a plan prints it.
    pub force_paths: Vec<String>,
    /// It inherits all that these managers own, so that what the file omits goes, and their entries with it.
    pub take_over: Vec<String>,
}

impl ServerSide {
    /// Whether what it sends depends on the live object's owners.
    pub(crate) fn reads_owners(&self) -> bool {
        !self.take_over.is_empty() || !self.force_paths.is_empty() && !self.force_conflicts
    }

    /// Whether it inherits what a manager wrote through a subresource, or through none. A write to `scale` is recorded
    /// as one of the object's own replica count.
    pub(crate) fn takes_over(&self, manager: &str, subresource: &str) -> bool {
        let is_writable =
            self.subresource.as_ref().map_or(matches!(subresource, "" | "scale"), |own| own == subresource);
        is_writable && self.take_over.iter().any(|name| name == manager)
    }
}

impl Options {
    /// Refuses a dry run, a pruning or a selection that does not suit the mode.
    pub(crate) fn check(&self, selection: &Selection) -> Result<(), Error> {
        let (dry_run, has_labels) = (self.write.dry_run, selection.labels.as_ref().is_some_and(|l| !l.is_empty()));
        let (by_set, by_labels) = (self.apply_set().is_some(), self.prune.is_some() && self.apply_set().is_none());
        let faults = [
            (self.is_server_side() && dry_run == DryRun::Client, "--server-side takes --dry-run=server, not client"),
            (self.recreates() && dry_run == DryRun::Server, "--force cannot be used with --dry-run=server"),
            (self.recreates() && self.prune.is_some(), "--force cannot be used with --prune"),
            (self.is_server_side() && by_labels, "--prune cannot be used with --server-side, except with --applyset"),
            (by_set && (selection.all || has_labels), "--applyset cannot be used with --selector or --all"),
            (
                !self.taken_over().is_empty() && self.subresource() == Some("scale"),
                "--take-over cannot be used with --subresource=scale",
            ),
            (selection.all && has_labels, "--all cannot be used with --selector"),
            (by_labels && !selection.all && !has_labels, "--prune needs --selector, --all or --applyset"),
        ];
        faults.into_iter().find(|&(found, _)| found).map_or(Ok(()), |(_, message)| Err(Error::new(message)))
    }

    pub(crate) fn is_server_side(&self) -> bool {
        matches!(self.mode, Mode::ServerSide(_))
    }

    /// What names the parent of the ApplySet, if it prunes by one.
    pub(crate) fn apply_set(&self) -> Option<&str> {
        self.prune.as_ref()?.apply_set.as_deref()
    }

    pub(crate) fn recreates(&self) -> bool {
        matches!(self.mode, Mode::ClientSide(ClientSide { force: true, .. }))
    }

    pub(crate) fn taken_over(&self) -> &[String] {
        match &self.mode {
            Mode::ServerSide(mode) => &mode.take_over,
            Mode::ClientSide(_) => &[],
        }
    }

    /// The options by which old manifests are taken to have been applied: as the first manager that is taken over.
    pub(crate) fn of_the_past(&self) -> Options {
        let mut past = self.clone();
        if let Mode::ServerSide(mode) = &mut past.mode {
            past.write.field_manager =
                std::mem::take(&mut mode.take_over).into_iter().next().or(past.write.field_manager);
        }
        past
    }

    pub(crate) fn subresource(&self) -> Option<&str> {
        match &self.mode {
            Mode::ServerSide(mode) => mode.subresource.as_deref(),
            Mode::ClientSide(_) => None,
        }
    }
}
