//! The flags of every command that builds an object and creates it.

use clap::Args;
use kmend_client::patch::Patch;
use kmend_client::{Error, Source, create};

use crate::console::Console;
use crate::flags::{PatchType, Write};
use crate::printer::{Output, Printer};

#[derive(Args)]
pub(crate) struct Creation {
    /// Record the object in its last-applied annotation, for a later apply
    #[arg(long)]
    pub(super) save_config: bool,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    pub(super) output: Output,
}

impl Creation {
    pub(super) fn options(&self) -> create::Options {
        let mut options = create::Options::default();
        (options.write, options.save_config) = (self.write.options(), self.save_config);
        options
    }

    pub(super) fn printer<'a>(&self, console: &'a Console) -> Result<Printer<'a>, Error> {
        Ok(self.output.printer(console, self.write.dry_run())?.typed())
    }
}

#[derive(Args)]
pub(super) struct Overrides {
    /// A patch to apply to the object before it is created
    #[arg(long, value_name = "PATCH")]
    overrides: Option<String>,

    /// The type of that patch
    #[arg(long, value_name = "TYPE", default_value = "merge")]
    override_type: PatchType,
}

impl Overrides {
    pub(super) fn patch(&self) -> Result<Option<Patch>, Error> {
        let Some(text) = self.overrides.as_deref().filter(|text| !text.is_empty()) else { return Ok(None) };
        Patch::parse(Source::new("--overrides", text), self.override_type.into()).map(Some)
    }
}
