//! plan, blame and mkpatch, and the advice that other commands give.

mod blame;
mod compare;
mod layout;
mod mkpatch;
mod plan;
mod secrets;

use clap::{Args, Subcommand};
use kmend_client::Error;
use kmend_client::advice::Reviewer;

pub(crate) use self::compare::{Compare, Patching};
use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    Plan(plan::Plan),
    Blame(blame::Blame),
    Mkpatch(mkpatch::Mkpatch),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self {
            Command::Plan(command) => command.run(context),
            Command::Blame(command) => command.run(context),
            Command::Mkpatch(command) => command.run(context),
        }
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
    pub(crate) fn reviewer<'a>(&self, console: &'a Console) -> Reviewer<'a> {
        Reviewer::new(|warning| console.warning(warning)).safe(self.safe)
    }
}
