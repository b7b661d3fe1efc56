//! plan, blame, disown, mkpatch, history and undo, and the advice that other commands give.

mod blame;
mod compare;
mod disown;
mod history;
mod layout;
mod mkpatch;
mod plan;
mod secrets;
mod undo;

use clap::{Args, Subcommand};
use kmend_client::Error;
use kmend_client::advice::Reviewer;

pub(crate) use self::compare::{Compare, Patching};
use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::syntax::{Invocation, boolean};

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    Plan(Box<plan::Plan>),
    Blame(blame::Blame),
    Disown(disown::Disown),
    Mkpatch(mkpatch::Mkpatch),
    History(history::History),
    Undo(undo::Undo),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self {
            Command::Plan(command) => command.run(context),
            Command::Blame(command) => command.run(context),
            Command::Disown(command) => command.run(context),
            Command::Mkpatch(command) => command.run(context),
            Command::History(command) => command.run(context),
            Command::Undo(command) => command.run(context),
        }
    }
}

/// `--safe`, for `apply`, `patch`, `replace`, `set`, `plan` and `undo`.
#[derive(Args)]
pub(crate) struct Guard {
    /// Refuse every write that would lose data; if false, only warn [default: $KMEND_SAFE, or on a real cluster refuse
    /// what destroys more than was asked]
    #[arg(long, value_name = "true|false", value_parser = boolean)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    safe: Option<bool>,
}

impl Guard {
    fn safe(&self) -> Result<Option<bool>, Error> {
        let Some(text) = std::env::var_os("KMEND_SAFE").filter(|text| self.safe.is_none() && !text.is_empty()) else {
            // Whoever starts `kubectl`, as envtest does, expects its writes to be made.
            return Ok(self.safe.or((Invocation::of_this_process().program() == Some("kubectl")).then_some(false)));
        };
        let unclear = |cause| Error::new(format!("KMEND_SAFE is {text:?}, and {cause}"));
        boolean(&text.to_string_lossy()).map(Some).map_err(unclear)
    }

    pub(crate) fn reviewer<'a>(&self, console: &'a Console) -> Result<Reviewer<'a>, Error> {
        Ok(Reviewer::new(|warning| console.warning(warning)).safe(self.safe()?))
    }
}
