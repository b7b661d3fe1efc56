//! The commands, a file or a folder each.

mod about;
mod advice;
mod apply;
mod auth;
mod create;
mod delete;
mod diff;
mod edit;
mod envtest;
mod imperative;
mod inspect;
mod last_applied;
mod lint;
mod patch;
mod replace;
mod scale;
mod serve;
mod store;

use clap::{Parser, Subcommand};
use kmend_client::Error;

pub(crate) use self::about::lacking;
pub(crate) use self::envtest::stand_in;
use crate::context::{Context, Globals};
use crate::exit::Exit;

const EXAMPLES: &str = "\
The target is a local store, unless --kubeconfig or --context names a real cluster.

Examples:
  kmend apply -f web.yaml                   Store what Kubernetes would store
  kmend plan -f web.yaml                    Say what an apply would change, and why
  kmend --context prod apply -f web.yaml    The same on a real cluster";

/// Apply, patch and explain Kubernetes objects with no cluster, and get a real cluster's answers
#[derive(Parser)]
#[command(name = "kmend", version, args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,

    #[command(flatten)]
    pub(crate) globals: Globals,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    Apply(apply::Apply),
    Diff(diff::Diff),
    Patch(patch::Patch),
    Edit(edit::Edit),
    Replace(replace::Replace),
    Create(create::Create),
    Delete(delete::Delete),
    Scale(scale::Scale),
    #[command(flatten)]
    Imperative(imperative::Command),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    Advice(advice::Command),
    #[command(subcommand)]
    Auth(auth::Auth),
    Lint(lint::Lint),
    Serve(serve::Serve),
    Envtest(envtest::Envtest),
    #[command(subcommand)]
    Store(store::Store),
    #[command(flatten)]
    About(about::Command),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if !matches!(self, Command::Lint(_)) {
            context.choice().one()?;
        }
        match self {
            Command::Apply(command) => command.run(context),
            Command::Diff(command) => command.run(context),
            Command::Patch(command) => command.run(context),
            Command::Edit(command) => command.run(context),
            Command::Replace(command) => command.run(context),
            Command::Create(command) => command.run(context),
            Command::Delete(command) => command.run(context),
            Command::Scale(command) => command.run(context),
            Command::Imperative(command) => command.run(context),
            Command::Inspect(command) => command.run(context),
            Command::Advice(command) => command.run(context),
            Command::Auth(command) => command.run(context),
            Command::Lint(command) => command.run(context),
            Command::Serve(command) => command.run(context),
            Command::Envtest(command) => command.run(context),
            Command::Store(command) => command.run(context),
            Command::About(command) => command.run::<Cli>(context),
        }
    }
}
