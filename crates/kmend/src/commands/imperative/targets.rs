//! The flags by which `label`, `annotate` and `set` choose their objects, in the target or in files.

use clap::Args;
use kmend_client::{Error, Selection};

use crate::context::Context;
use crate::flags::{Files, Selector, Write};

#[derive(Args)]
pub(super) struct Targets {
    #[command(flatten)]
    pub(super) files: Files,

    /// Change the objects in the files and print them, and open no store or cluster
    #[arg(long)]
    pub(super) local: bool,

    #[command(flatten)]
    selector: Selector,

    /// Every object of the type
    #[arg(long, conflicts_with = "labels")]
    all: bool,
}

impl Targets {
    pub(super) fn selection(&self, context: &Context, arguments: &[String], write: &Write) -> Result<Selection, Error> {
        let mut selection = self.selector.of(context.console.checked(self.files.selection()?));
        (selection.arguments, selection.all) = (arguments.to_vec(), self.all);
        if self.local {
            write.check_local(context)?;
            context.console.warn_of_idle("with --local", &[("--selector", selection.labels.take().is_some())]);
        }
        Ok(selection)
    }
}
