//! `kmend apply`.

use clap::Args;
use kmend_client::{Action, Error, Outcome, apply};
use serde_json::{Value, json};

use super::advice::Guard;
use super::last_applied;
use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{ApplyFlags, DryRunFlag};
use crate::printer::{Output, Printer};

const EXAMPLES: &str = "\
Examples:
  kmend apply -f web.yaml
  kmend apply -R -f deploy/ --prune -l app=shop
  kmend apply -R -f deploy/ -n shop --prune --applyset=shop
  kmend apply -f web.yaml --server-side --field-manager=ci
  helm get manifest shop | kmend apply -f - --server-side --take-over=helm
  helm template shop ./chart | kmend apply -f - --dry-run=server -o yaml";

/// Create objects from files, or bring them up to date
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Apply {
    #[command(subcommand)]
    last_applied: Option<last_applied::Command>,

    #[command(flatten)]
    flags: ApplyFlags,

    /// Wait until pruned objects are gone
    #[arg(long)]
    wait: bool,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    guard: Guard,

    #[command(flatten)]
    output: Output,
}

impl Apply {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if let Some(command) = self.last_applied {
            return command.run(context);
        }
        let (selection, mut options) = (self.flags.selection()?, self.flags.options(context.console)?);
        options.write.dry_run = self.dry_run.dry_run;
        options.wait = self.wait;
        if !self.flags.deletes() {
            context.console.warn_of_idle("without --prune or --force", &[("--wait", self.wait)]);
        }
        let mut printer = self.output.printer(context.console, options.write.dry_run)?.unseparated();
        options.brief = !printer.shows_objects();
        let reviewer = self.guard.reviewer(context.console)?;
        let results =
            context.with_session(|session| apply::apply(&session.with_reviewer(&reviewer), &selection, &options))?;
        match printer.shows_objects() {
            true => print_together(&mut printer, context.console, results)?,
            false => printer.report(results),
        }
        Ok(Exit::Success)
    }
}

/// Prints the applied objects as one, or none if any failed (case apply/documents-and-lists).
fn print_together(printer: &mut Printer, console: &Console, results: Vec<Result<Outcome, Error>>) -> Result<(), Error> {
    if results.iter().any(Result::is_err) {
        results.iter().filter_map(|result| result.as_ref().err()).for_each(|error| console.error(error));
        return Ok(());
    }
    let (pruned, applied): (Vec<_>, Vec<_>) =
        results.into_iter().flatten().partition(|done| done.action == Action::Pruned);
    let objects: Vec<Value> = applied.into_iter().map(|outcome| outcome.object).collect();
    match <[Value; 1]>::try_from(objects) {
        Ok([object]) => printer.print(object, "")?,
        Err(items) => printer.print(json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": items}), "")?,
    }
    printer.report(pruned.into_iter().map(Ok));
    Ok(())
}
