//! `kmend plan`.

mod markdown;
mod text;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kmend_client::advice::{self, Action};
use kmend_client::{Error, Selection, Session, apply};

use super::Guard;
use super::secrets::SecretsFlag;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{ApplyFlags, Files};
use crate::prose;

const EXAMPLES: &str = "\
Exit status: 0 if nothing would change, 1 if something would, 2 for a refusal, a write that will be held
back, or an error.

Examples:
  kmend plan -f web.yaml
  kmend --context prod plan -R -f deploy/ --prune -l app=shop -o markdown
  kubectl get deploy web -o yaml --show-managed-fields > live.yaml
  kmend plan -f web.yaml --live live.yaml --server-side";

/// Say what an apply would do to each field, and why. Writes nothing
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Plan {
    #[command(flatten)]
    flags: ApplyFlags,

    /// Plan against objects saved by `get -o yaml --show-managed-fields`, with no store or cluster. May be repeated
    #[arg(long, value_name = "PATH")]
    live: Vec<PathBuf>,

    /// The form of the plan
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    secrets: SecretsFlag,

    #[command(flatten)]
    guard: Guard,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

impl Plan {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (selection, options, console) =
            (self.flags.selection()?, self.flags.options(context.console)?, context.console);
        let mut showing = self.secrets.options();
        showing.safe = self.guard.safe()?;
        let plan = match self.live.is_empty() {
            true => context.with_copy(|session, copy| advice::plan(&session, &copy, &selection, &options, &showing))?,
            false => self.against_saved(context, &selection, &options, &showing)?,
        };
        plan.errors.iter().for_each(|error| console.error(error));
        let exit = match plan.fails() {
            false if plan.count(Action::Unchanged) == plan.objects.len() => Exit::Success,
            false => Exit::Found,
            true => Exit::Failure,
        };
        match self.output {
            Format::Text => console.print_styled(&text::render(&plan, prose::width())),
            Format::Markdown => console.print(&markdown::render(&plan)),
            Format::Json => console.print(&kmend_manifest::to_json_pretty(&plan.into_value())),
        }
        Ok(exit)
    }

    fn against_saved(
        &self,
        context: &Context,
        selection: &Selection,
        options: &apply::Options,
        showing: &advice::Options,
    ) -> Result<advice::Plan, Error> {
        context.without_target("plan --live")?;
        let live = Files { paths: self.live.clone(), recursive: false }.selection()?;
        let saved = advice::Snapshot::load(&live, selection, context.namespace_flag())?;
        saved.warnings.iter().for_each(|warning| context.console.warn(warning));
        let mut plan = context.with_cluster(&saved.api, |session: Session| {
            let session = session.with_namespace(&saved.namespace, context.namespace_flag().is_some());
            advice::plan(&session, &saved.api.fork(), selection, options, showing)
        })?;
        let why = "the plan rests on saved objects, and no cluster was asked";
        plan.objects.iter_mut().for_each(|object| object.unconfirmed = Some(why.into()));
        Ok(plan)
    }
}
