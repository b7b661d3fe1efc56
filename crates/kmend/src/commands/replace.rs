//! `kmend replace`.

use clap::Args;
use kmend_client::delete::Policy;
use kmend_client::{DryRun, Error, replace};

use super::advice::Guard;
use super::delete::announcement;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{Deletion, Files, Validate, Write};
use crate::printer::Output;

const EXAMPLES: &str = "\
Examples:
  kmend replace -f web.yaml
  kmend get deployment web -o yaml | sed s/nginx:1.27/nginx:1.29/ | kmend replace -f -
  kmend replace --force -f pod.yaml";

/// Put whole objects from files in the place of those that exist
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Replace {
    #[command(flatten)]
    files: Files,

    /// Delete each object and create it again, unless the new one would be refused
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    deletion: Deletion,

    /// As in kubectl, this changes nothing: --force always waits until the old object is gone
    #[arg(long, hide = true)]
    wait: bool,

    /// Record each object in its last-applied annotation, for a later apply
    #[arg(long)]
    save_config: bool,

    /// Replace this subresource, such as status
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    validate: Validate,

    #[command(flatten)]
    guard: Guard,

    #[command(flatten)]
    output: Output,
}

impl Replace {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (selection, dry_run) = (self.files.required()?, self.write.dry_run());
        let mut options = replace::Options::default();
        options.write = self.validate.of(self.write.options());
        options.force = self.policy()?;
        match self.force {
            true => context.console.warn_of_idle("with --force", &[("--subresource", self.subresource.is_some())]),
            false => context.console.warn_of_idle("without --force", &self.deletion.given()),
        }
        (options.save_config, options.subresource) = (self.save_config, self.subresource);
        let mut printer = self.output.printer(context.console, dry_run)?;
        let reviewer = self.guard.reviewer(context.console)?;
        let results = context
            .with_session(|session| replace::replace(&session.with_reviewer(&reviewer), &selection, &options))?;
        if self.force && results.is_empty() {
            context.console.line("No resources found");
            return Err(Error::new("there is no object in the files"));
        }
        let name_only = self.output.format.as_deref() == Some("name");
        for deleted in results.iter().flatten().filter_map(|replacement| replacement.deleted.as_ref()) {
            context.console.say(&announcement(deleted, Policy::default(), DryRun::None, name_only));
        }
        printer.report(results.into_iter().map(|result| result.map(|replacement| replacement.outcome)));
        Ok(Exit::Success)
    }

    fn policy(&self) -> Result<Option<Policy>, Error> {
        let mut policy = self.deletion.policy();
        if !self.force && (policy.grace_period.is_some() || policy.timeout.is_some()) {
            return Err(Error::new("--grace-period and --timeout work only with --force"));
        }
        policy.grace_period = policy.grace_period.map(|seconds| seconds.max(1));
        Ok(self.force.then_some(policy))
    }
}
