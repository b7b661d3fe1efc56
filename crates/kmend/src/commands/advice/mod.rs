//! plan, blame and mkpatch, and the advice that other commands give.

use clap::{Args, Subcommand};
use kmend_api::PatchType;
use kmend_client::{Advisor, Error, Intent, Item, Session, Source, WriteOptions};

use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::printer::Output;

#[derive(Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self, _context: &Context) -> Result<Exit, Error> {
        match self {}
    }
}

/// The flags by which `apply`, `patch` and `replace` are warned of traps.
#[derive(Args)]
pub(crate) struct Guard {
    /// Refuse a write that would lose data, instead of warning of it
    #[arg(long)]
    safe: bool,
}

impl Guard {
    pub(crate) fn advisor<'a>(&'a self, _console: &'a Console) -> impl Advisor + 'a {
        Silent
    }
}

struct Silent;

impl Advisor for Silent {
    fn review(&self, _session: &Session, _intent: &Intent) -> Result<(), Error> {
        Ok(())
    }
}

/// `patch --compare`.
#[derive(Args)]
pub(crate) struct Compare {
    /// Write nothing, and show what the patch would do as each type
    #[arg(long)]
    pub(crate) compare: bool,
}

/// A patch as the user gave it, and what it is for.
pub(crate) struct Patching<'a> {
    /// None under `--local`.
    pub(crate) session: Option<&'a Session<'a>>,
    /// The live objects, or under `--local` those in the files.
    pub(crate) items: Vec<Item>,
    pub(crate) patch: &'a std::sync::Arc<Source>,
    pub(crate) patch_type: PatchType,
    pub(crate) subresource: Option<&'a str>,
    pub(crate) write: &'a WriteOptions,
    pub(crate) output: &'a Output,
}

impl Compare {
    pub(crate) fn run(&self, _context: &Context, _patching: Patching) -> Result<Exit, Error> {
        Err(Error::new("--compare is not built yet"))
    }
}
