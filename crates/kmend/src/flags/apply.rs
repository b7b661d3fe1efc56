//! The flags that say what an apply does, which `diff` and `plan` take too.

use clap::Args;
use kmend_client::apply::{Mode, Prune, ServerSide};
use kmend_client::{Error, Selection, apply};

use super::{Deletion, Files, Selector, Validate};
use crate::console::Console;
use crate::syntax::Switch;

/// What is applied, and as whom.
#[derive(Args)]
pub(crate) struct MergeFlags {
    #[command(flatten)]
    files: Files,

    #[command(flatten)]
    selector: Selector,

    /// Have the server merge, and track who owns each field
    #[arg(long)]
    server_side: bool,

    /// With --server-side, take fields from their owners
    #[arg(long)]
    force_conflicts: bool,

    /// Who comes to own the fields [default: kubectl-client-side-apply, or kubectl with --server-side]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,

    /// Delete the selected objects that were applied before, and are in none of the files
    #[arg(long)]
    prune: bool,

    /// A kind to prune instead of the usual ones, such as apps/v1/Deployment or core/v1/Secret. May be repeated
    #[arg(long, value_name = "GROUP/VERSION/KIND")]
    prune_allowlist: Vec<String>,
}

impl MergeFlags {
    /// Reads the files.
    pub(crate) fn selection(&self) -> Result<Selection, Error> {
        Ok(self.selector.of(self.files.required()?))
    }

    pub(crate) fn options(&self, console: &Console) -> Result<apply::Options, Error> {
        if !self.prune {
            console.warn_of_idle("without --prune", &[("--prune-allowlist", !self.prune_allowlist.is_empty())]);
        }
        let mut options = apply::Options::default();
        options.write.field_manager.clone_from(&self.field_manager);
        options.prune = self.prune.then(|| Prune::new(self.prune_allowlist.clone())).transpose()?;
        options.mode = if self.server_side {
            let mut mode = ServerSide::default();
            mode.force_conflicts = self.force_conflicts;
            Mode::ServerSide(mode)
        } else {
            refuse(self.force_conflicts, "--force-conflicts works only with --server-side")?;
            Mode::default()
        };
        Ok(options)
    }
}

/// All that decides the outcome of an apply.
#[derive(Args)]
pub(crate) struct ApplyFlags {
    #[command(flatten)]
    merge: MergeFlags,

    /// With --prune, select all objects
    #[arg(long)]
    all: bool,

    /// Undo what others changed in the file's fields. If false, such an apply is refused
    #[arg(long, on_by_default = true)]
    overwrite: bool,

    /// Merge by the cluster's description of a built-in kind. If false, by kmend's own
    #[arg(long, on_by_default = true, hide_short_help = true)]
    openapi_patch: bool,

    /// With --server-side, write this subresource, such as status
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,

    /// Delete an object that cannot be patched, and create it again
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    deletion: Deletion,

    #[command(flatten)]
    validate: Validate,
}

impl ApplyFlags {
    /// Reads the files.
    pub(crate) fn selection(&self) -> Result<Selection, Error> {
        let mut selection = self.merge.selection()?;
        selection.all = self.all;
        Ok(selection)
    }

    /// Whether the apply may delete objects.
    pub(crate) fn deletes(&self) -> bool {
        self.merge.prune || self.force
    }

    pub(crate) fn options(&self, console: &Console) -> Result<apply::Options, Error> {
        if !self.merge.prune {
            console.warn_of_idle("without --prune", &[("--all", self.all)]);
        }
        if !self.deletes() {
            console.warn_of_idle("without --prune or --force", &self.deletion.given());
        }
        if self.merge.server_side {
            let given = [("--overwrite=false", !self.overwrite), ("--openapi-patch=false", !self.openapi_patch)];
            console.warn_of_idle("with --server-side", &given);
        }
        let mut options = self.merge.options(console)?;
        options.write = self.validate.of(options.write);
        let subresource = self.subresource.clone().filter(|name| !name.is_empty());
        match &mut options.mode {
            Mode::ServerSide(mode) => {
                refuse(self.force, "--force cannot be used with --server-side; see --force-conflicts")?;
                mode.subresource = subresource;
            }
            Mode::ClientSide(mode) => {
                refuse(subresource.is_some(), "--subresource works only with --server-side")?;
                (mode.keep_drift, mode.own_types, mode.force) = (!self.overwrite, !self.openapi_patch, self.force);
            }
        }
        options.deletion = self.deletion.policy();
        Ok(options)
    }
}

fn refuse(is_given: bool, message: &str) -> Result<(), Error> {
    if is_given { Err(Error::new(message)) } else { Ok(()) }
}
