//! `kmend delete`.

use std::io;

use clap::Args;
use kmend_client::delete::{self, Policy};
use kmend_client::{DryRun, Error, Item};

use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{Deletion, DryRunFlag, Scope, Selected};
use crate::syntax::Switch;

const EXAMPLES: &str = "\
Examples:
  kmend delete -f web.yaml
  kmend delete deployment/web service/web
  kmend delete configmaps -l app=shop --dry-run=server";

/// Delete objects by file, name or selector
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Delete {
    #[command(flatten)]
    selected: Selected,

    #[command(flatten)]
    scope: Scope,

    /// All objects of the type in the namespace
    #[arg(long)]
    all: bool,

    /// Pass over an object that does not exist
    #[arg(long)]
    ignore_not_found: bool,

    #[command(flatten)]
    deletion: Deletion,

    /// The same as --grace-period=1
    #[arg(long)]
    now: bool,

    /// Remove a Pod at once, without waiting for it to end
    #[arg(long)]
    force: bool,

    /// Wait until the objects are gone
    #[arg(long, on_by_default = true)]
    wait: bool,

    /// List the objects, and ask before deleting them
    #[arg(short, long)]
    interactive: bool,

    #[command(flatten)]
    dry_run: DryRunFlag,

    /// Print only each object's name
    #[arg(short, long, value_name = "FORMAT", value_parser = ["name"])]
    output: Option<String>,
}

impl Delete {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (console, policy, dry_run) = (context.console, self.policy()?, self.dry_run.dry_run);
        let selection = self.scope.of(context.console.checked(self.selected.selection(self.all)?), console);
        let mut options = delete::Options::default();
        (options.policy, options.dry_run) = (policy, dry_run);
        options.ignore_not_found = self.ignore_not_found || self.all || selection.has_selector();
        options.will_wait = self.wait && dry_run == DryRun::None;
        context.with_collector(options.will_wait, |session| {
            let targets = delete::targets(&session, &selection)?;
            if self.interactive && !is_confirmed(console, &targets) {
                console.line("deletion is cancelled");
                return Ok(Exit::Success);
            }
            if targets.is_empty() {
                console.line("No resources found");
            }
            let results = delete::delete(&session, targets, &options)?;
            let may_wait = options.will_wait && results.iter().all(Result::is_ok);
            let deleted = results.into_iter().filter_map(|result| {
                let deletion = result.inspect_err(|error| console.error(error)).ok()??;
                console.say(&announcement(&deletion.item, policy, dry_run, self.output.is_some()));
                Some(deletion)
            });
            let deleted: Vec<_> = deleted.collect();
            if may_wait {
                console.flush();
                delete::wait(&session, &deleted, policy).iter().for_each(|error| console.error(error));
            }
            Ok(Exit::Success)
        })
    }

    fn policy(&self) -> Result<Policy, Error> {
        let mut policy = self.deletion.policy();
        policy.grace_period = match (policy.grace_period, self.now, self.force) {
            (Some(_), true, _) => return Err(Error::new("--now cannot be used with --grace-period")),
            (Some(1..), _, true) | (_, true, true) => return Err(Error::new("--force allows no grace period")),
            (_, _, true) => Some(0),
            (Some(0), ..) | (_, true, _) => Some(1),
            (given, ..) => given,
        };
        Ok(policy)
    }
}

/// The line that says that an object was deleted.
pub(super) fn announcement(item: &Item, policy: Policy, dry_run: DryRun, name_only: bool) -> String {
    if name_only {
        return item.to_string();
    }
    let action = if policy.grace_period == Some(0) { "force deleted" } else { "deleted" };
    let from = if item.resource.namespaced { format!(" from {} namespace", item.namespace) } else { String::new() };
    format!("{} \"{}\" {action}{from}{}", item.resource.label(), item.name, dry_run.suffix())
}

fn is_confirmed(console: &Console, targets: &[Result<Item, Error>]) -> bool {
    let items: Vec<_> = targets.iter().flatten().collect();
    console.line(&format!("You are about to delete the following {} resource(s):", items.len()));
    items.iter().for_each(|item| console.say(&item.to_string()));
    console.print("Do you want to continue? (y/N): ");
    console.flush();
    io::stdin().lines().next().and_then(Result::ok).is_some_and(|answer| answer.trim().eq_ignore_ascii_case("y"))
}
