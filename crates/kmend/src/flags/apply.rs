//! The flags that say what an apply does, which `diff` and `plan` take too.

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use kmend_client::advice::Comparison;
use kmend_client::apply::{Mode, Prune, ServerSide};
use kmend_client::{Error, Selection, apply};

use super::{Baseline, Deletion, Files, Selector, Validate};
use crate::console::Console;
use crate::syntax::{Switch, boolean};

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

    /// With --server-side, take fields from their owners: all of them, or those at and below PATH. May be repeated
    #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    force_conflicts: Vec<String>,

    /// With --server-side, inherit all that this manager owns, so that what the file omits goes. May be repeated
    #[arg(long, value_name = "MANAGER", value_parser = NonEmptyStringValueParser::new())]
    take_over: Vec<String>,

    /// Who comes to own the fields [default: kubectl-client-side-apply, or kubectl with --server-side]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,

    /// Delete the selected objects that were applied before, and are in none of the files
    #[arg(long)]
    prune: bool,

    /// A kind to prune instead of the usual ones, such as apps/v1/Deployment or core/v1/Secret. May be repeated
    #[arg(long, value_name = "GROUP/VERSION/KIND")]
    prune_allowlist: Vec<String>,

    /// With --prune, keep track of the objects in this parent, and prune those that have left the files. A name alone
    /// is a Secret's in --namespace
    #[arg(long, value_name = "[RESOURCE/]NAME")]
    applyset: Option<String>,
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
        if let Some(parent) = self.applyset.as_deref().filter(|parent| !parent.is_empty()) {
            refuse(!self.prune, "--applyset needs --prune")?;
            refuse(!self.prune_allowlist.is_empty(), "--applyset cannot be used with --prune-allowlist")?;
            options.prune = Some(Prune::of_apply_set(parent));
        }
        let mut mode = ServerSide::default();
        mode.take_over.clone_from(&self.take_over);
        for given in &self.force_conflicts {
            match boolean(given) {
                Ok(forces_all) => (mode.force_conflicts, mode.force_paths) = (forces_all, Vec::new()),
                Err(_) => mode.force_paths.push(given.clone()),
            }
        }
        options.mode = if self.server_side {
            Mode::ServerSide(mode)
        } else {
            let forces = mode.force_conflicts || !mode.force_paths.is_empty();
            refuse(forces, "--force-conflicts works only with --server-side")?;
            refuse(!mode.take_over.is_empty(), "--take-over works only with --server-side")?;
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

    /// Reads the files, and the old ones that they are compared with.
    pub(crate) fn comparison(&self, baseline: &Baseline, console: &Console) -> Result<Comparison, Error> {
        console.warn_of_idle(
            "here, since whatever has left the files is deleted",
            &[("--prune", self.merge.prune), ("--applyset", self.merge.applyset.is_some())],
        );
        let mut comparison = baseline.comparison(&self.merge.files, console)?;
        comparison.new = self.merge.selector.of(comparison.new);
        Ok(comparison)
    }

    /// The flags by which a suggested apply reads the same objects. There are none if it cannot.
    pub(crate) fn naming(&self) -> Vec<String> {
        // Without --applyset the apply would take the objects out of their set, and with it, it would prune.
        let mut flags = if self.merge.applyset.is_some() { Vec::new() } else { self.merge.files.naming() };
        if !flags.is_empty() {
            flags.extend(self.merge.selector.naming());
        }
        flags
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
