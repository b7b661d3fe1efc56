//! The commands that take their objects and changes from flags.

mod access;
mod create;
mod creation;
mod env;
mod expose;
mod mark;
mod nodes;
mod rollout;
mod run;
mod service;
mod set;
mod setting;
mod targets;

use clap::Subcommand;
use kmend_client::Error;
use kmend_client::imperative::Mark;

pub(crate) use self::create::CreateKind;
use crate::context::Context;
use crate::exit::Exit;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    Label(mark::Label),
    Annotate(mark::Annotate),
    #[command(subcommand)]
    Set(set::Set),
    #[command(subcommand)]
    Rollout(rollout::Command),
    Run(run::Run),
    Expose(expose::Expose),
    Taint(nodes::Taint),
    Cordon(nodes::Cordon),
    Uncordon(nodes::Uncordon),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self {
            Command::Label(command) => command.marking.run(Mark::Label, context),
            Command::Annotate(command) => command.marking.run(Mark::Annotation, context),
            Command::Set(command) => command.run(context),
            Command::Rollout(command) => command.run(context),
            Command::Run(command) => command.run(context),
            Command::Expose(command) => command.run(context),
            Command::Taint(command) => command.run(context),
            Command::Cordon(command) => command.nodes.cordon(true, context),
            Command::Uncordon(command) => command.nodes.cordon(false, context),
        }?;
        Ok(Exit::Success)
    }
}
