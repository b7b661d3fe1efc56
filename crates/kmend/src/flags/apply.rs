//! The flags that say what an apply does, which `plan` takes too.

use clap::Args;
use kmend_client::{Error, Selection, apply};

use super::{Files, Selector, Validate};

#[derive(Args)]
pub(crate) struct ApplyFlags {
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

    /// Delete an object that cannot be patched, and create it again
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    validate: Validate,
}

impl ApplyFlags {
    /// Reads the files.
    pub(crate) fn selection(&self) -> Result<Selection, Error> {
        let mut selection = self.files.required()?;
        selection.labels.clone_from(&self.selector.labels);
        Ok(selection)
    }

    pub(crate) fn options(&self) -> Result<apply::Options, Error> {
        let mut options = apply::Options::default();
        options.write = self.validate.of(options.write);
        options.write.field_manager.clone_from(&self.field_manager);
        options.server_side = self.server_side;
        options.force_conflicts = self.force_conflicts;
        options.force = self.force;
        Ok(options)
    }
}
