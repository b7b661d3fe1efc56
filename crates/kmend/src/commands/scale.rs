//! `kmend scale`.

use std::time::Duration;

use clap::Args;
use kmend_client::{Error, scale};

use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{DryRunFlag, Selected};
use crate::printer::Output;
use crate::syntax::duration;

const EXAMPLES: &str = "\
Examples:
  kmend scale deployment/web --replicas=5
  kmend scale -f web.yaml --current-replicas=5 --replicas=2";

/// Set the number of replicas of a Deployment, a StatefulSet or the like
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Scale {
    #[command(flatten)]
    selected: Selected,

    /// All objects of the type in the namespace
    #[arg(long)]
    all: bool,

    /// The new number of replicas
    #[arg(long, value_name = "COUNT", allow_negative_numbers = true)]
    replicas: u32,

    /// Scale only if there are this many now
    #[arg(long, value_name = "COUNT", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i32).range(-1..))]
    current_replicas: Option<i32>,

    /// Scale only if the object has this version
    #[arg(long, value_name = "VERSION")]
    resource_version: Option<String>,

    /// On a real cluster, wait this long for the replicas to be there, such as 30s
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    output: Output,
}

impl Scale {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let selection = context.console.checked(self.selected.selection(self.all)?);
        let mut options = scale::Options::default();
        options.replicas = self.replicas;
        options.current_replicas = self.current_replicas.and_then(|count| count.try_into().ok());
        options.resource_version = self.resource_version.filter(|version| !version.is_empty());
        options.timeout = self.timeout.filter(|timeout| !timeout.is_zero());
        options.dry_run = self.dry_run.dry_run;
        let mut printer = self.output.printer(context.console, options.dry_run)?;
        printer.report(context.with_session(|session| scale::scale(&session, &selection, &options))?);
        Ok(Exit::Success)
    }
}
