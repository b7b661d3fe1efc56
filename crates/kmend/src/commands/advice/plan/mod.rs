//! `kmend plan`.

mod difference;
mod json;
mod markdown;
mod opening;
mod page;
mod report;
mod rows;
mod text;

use std::path::PathBuf;

use clap::Args;
use kmend_client::advice;
use kmend_client::{Error, Selection, Session, apply};

use super::Guard;
use super::secrets::SecretsFlag;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{ApplyFlags, Baseline, Files};

const EXAMPLES: &str = "\
Exit status: 0 if nothing would change, 1 if something would, 2 for a refusal, a write that will be held
back, or an error, and 3 for what --fail-on names.

Examples:
  kmend plan -f web.yaml
  kmend plan --from-rev origin/main -k overlays/prod -o markdown
  kmend plan --from-rev HEAD --render 'helm template web charts/web'
  kmend plan --from old.yaml -f new.yaml --with crds/
  kmend --context prod plan -R -f deploy/ --prune -l app=shop -o markdown
  kubectl get deploy web -o yaml --show-managed-fields > live.yaml
  kmend plan -f web.yaml --live live.yaml --server-side";

/// Say what an apply would do to each field, and why. Writes nothing
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Plan {
    #[command(flatten)]
    flags: ApplyFlags,

    #[command(flatten)]
    baseline: Baseline,

    /// Plan against objects saved by `get -o yaml --show-managed-fields`, with no store or cluster. May be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "old")]
    live: Vec<PathBuf>,

    #[command(flatten)]
    report: report::Report,

    #[command(flatten)]
    secrets: SecretsFlag,

    #[command(flatten)]
    guard: Guard,
}

impl Plan {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (options, console) = (self.flags.options(context.console)?, context.console);
        let mut showing = self.secrets.options();
        showing.safe = self.guard.safe()?;
        showing.is_partial = !self.live.is_empty();
        showing.results = self.report.results();
        let plan = match self.baseline.flag() {
            Some(flag) => {
                context.without_target(&format!("plan {flag}"))?;
                let mut files = self.flags.comparison(&self.baseline, console)?;
                files.namespace = context.local_namespace();
                advice::plan_from(kmend_api::Api::builder().release(context.release()?), &files, &options, &showing)?
            }
            None if self.live.is_empty() => {
                let selection = self.flags.selection()?;
                context.with_copy(|session, copy| {
                    advice::plan(&session.with_apply_flags(self.flags.naming()), &copy, &selection, &options, &showing)
                })?
            }
            None => self.against_saved(context, &self.flags.selection()?, &options, &showing)?,
        };
        Ok(self.report.print(plan, console))
    }

    fn against_saved(
        &self,
        context: &Context,
        selection: &Selection,
        options: &apply::Options,
        showing: &advice::Options,
    ) -> Result<advice::Plan, Error> {
        context.without_target("plan --live")?;
        let live = Files { paths: self.live.clone(), ..Files::default() }.selection()?;
        let saved =
            advice::Snapshot::load_into(context.empty_server()?, &live, selection, context.namespace_flag(), options)?;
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
