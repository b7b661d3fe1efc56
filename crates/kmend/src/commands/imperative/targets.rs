//! The flags by which `label`, `annotate` and `set` choose their objects, in the target or in files.

use clap::Args;
use kmend_client::{DryRun, Error, Selection};

use crate::flags::{Files, Selector};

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
    pub(super) fn selection(&self, arguments: &[String], dry_run: DryRun) -> Result<Selection, Error> {
        if self.local && dry_run == DryRun::Server {
            return Err(Error::new("--local asks no server, and cannot go with --dry-run=server"));
        }
        let mut selection = self.files.or_named(arguments.to_vec())?;
        selection.all = self.all;
        selection.labels = self.selector.labels.clone().filter(|_| !self.local);
        Ok(selection)
    }
}
