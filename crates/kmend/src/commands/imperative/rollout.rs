//! `kmend rollout`.

use clap::{Args, Subcommand};
use kmend_client::Error;
use kmend_client::imperative::{self, Rollout};

use crate::context::Context;
use crate::flags::{Selected, Write};
use crate::printer::Output;

const EXAMPLES: &str = "\
Examples:
  kmend rollout restart deployment/web
  kmend rollout restart deployments,daemonsets -l team=shop
  kmend rollout pause -f web.yaml
  kmend rollout resume deployment web";

/// Restart, pause or resume the rollout of a workload
#[derive(Subcommand)]
#[command(defer = true, after_help = EXAMPLES)]
pub(crate) enum Command {
    /// Stamp the Pod template of a Deployment, DaemonSet or StatefulSet, so that its Pods are replaced
    Restart(Workloads),
    /// Keep a Deployment from rolling out its changes
    Pause(Workloads),
    /// Let a paused Deployment roll out again
    Resume(Workloads),
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("arguments", |arg| arg.help("TYPE [NAME…], or TYPE/NAME…. A type alone means all its objects")))]
pub(crate) struct Workloads {
    #[command(flatten)]
    selected: Selected,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    output: Output,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let (rollout, Workloads { selected, write, output }) = match self {
            Command::Restart(workloads) => (Rollout::Restart, workloads),
            Command::Pause(workloads) => (Rollout::Pause, workloads),
            Command::Resume(workloads) => (Rollout::Resume, workloads),
        };
        let options = write.options();
        let mut printer = output.printer(context.console, options.dry_run)?.typed();
        let selection = context.console.checked(selected.selection(true)?);
        let results = context.with_session(|session| imperative::rollout(&session, &selection, rollout, &options))?;
        if results.is_empty() {
            context.console.note("No resources found");
        }
        printer.report(results);
        Ok(())
    }
}
