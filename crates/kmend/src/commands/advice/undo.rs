//! `kmend undo`.

use clap::Args;
use kmend_client::Error;
use kmend_client::advice::{Change, Op, short_path};
use kmend_client::history::{self, Options};

use super::Guard;
use super::layout::brief;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::DryRunFlag;

const EXAMPLES: &str = "\
An undo is a command too, so a second `kmend undo` takes back the first. To go further back, give an ID.

Examples:
  kmend undo
  kmend undo 12 --dry-run=server
  kmend --context prod undo 12 --partial";

/// A longer value is cut to this many characters.
const LONGEST_VALUE: usize = 80;

/// Take back a command, and keep what others have written since
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Undo {
    /// The command's number in `kmend history` [default: the last]
    id: Option<u64>,

    /// Undo the objects that can be undone, even if others cannot
    #[arg(long)]
    partial: bool,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    guard: Guard,
}

impl Undo {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (console, mut options) = (context.console, Options::default());
        (options.id, options.partial, options.dry_run) = (self.id, self.partial, self.dry_run.dry_run);
        context.without_namespace("with undo, which takes back a whole command");
        let reviewer = self.guard.reviewer(console)?;
        let undoing = context
            .with_history(|session, journal| history::undo(&session.with_reviewer(&reviewer), journal, &options))?;
        console.say(&format!("Undoing {}: {}", undoing.id, undoing.command));
        for result in undoing.results {
            let Ok(undone) = result.inspect_err(|error| console.error(error)) else { continue };
            console.say(&format!("{} {}{}", undone.item, undone.reversal.as_str(), options.dry_run.suffix()));
            undone.changes.iter().for_each(|change| console.say(&row(change)));
        }
        Ok(Exit::Success)
    }
}

fn row(change: &Change) -> String {
    let [before, after] = [&change.before, &change.after].map(|value| {
        let text = brief(value, &change.path);
        text.char_indices().nth(LONGEST_VALUE).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
    });
    let path = short_path(&change.path);
    match change.op {
        Op::Add => format!("  + {path}  {after}"),
        Op::Remove => format!("  - {path}  {before}"),
        _ => format!("  ~ {path}  {before} → {after}"),
    }
}
