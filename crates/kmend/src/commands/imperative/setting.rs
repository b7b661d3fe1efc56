//! The flags that `set env`, `set resources` and `set serviceaccount` share.

use clap::Args;
use kmend_client::imperative::{self, Setting};
use kmend_client::{Error, Selection, Session};

use super::targets::Targets;
use crate::commands::advice::Guard;
use crate::context::Context;
use crate::flags::Write;
use crate::printer::Output;

#[derive(Args)]
pub(super) struct Containers {
    /// The containers and init containers to change, by a name in which * stands for any text
    #[arg(short = 'c', long = "containers", value_name = "NAME", default_value = "*")]
    pub(super) pattern: String,
}

#[derive(Args)]
pub(super) struct Workloads {
    #[command(flatten)]
    pub(super) targets: Targets,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    guard: Guard,

    #[command(flatten)]
    pub(super) output: Output,
}

impl Workloads {
    /// Reads the files. With `--local`, objects that are named beside them are passed over.
    pub(super) fn selection(&self, context: &Context, objects: &[String]) -> Result<Selection, Error> {
        let is_idle = self.targets.local && !self.targets.files.is_empty() && !objects.is_empty();
        context.console.warn_of_idle("with --local", &[("an object's name", is_idle)]);
        self.targets.selection(context, if is_idle { &[] } else { objects }, &self.write)
    }

    /// Opens the target unless the change is `--local`, and makes the change.
    pub(super) fn run(&self, context: &Context, selection: &Selection, setting: &Setting) -> Result<(), Error> {
        match self.targets.local {
            true => self.change(context, None, selection, setting),
            false => context.with_session(|session| self.change(context, Some(session), selection, setting)),
        }
    }

    /// Makes the change in the session's objects, or else in those of the files, and prints them.
    pub(super) fn change(
        &self,
        context: &Context,
        session: Option<Session>,
        selection: &Selection,
        setting: &Setting,
    ) -> Result<(), Error> {
        let (console, options) = (context.console, self.write.options());
        let (mut printer, reviewer) =
            (self.output.printer(console, options.dry_run)?.typed(), self.guard.reviewer(console)?);
        printer.report(match session {
            Some(session) => imperative::set(&session.with_reviewer(&reviewer), selection, setting, &options)?,
            None => setting.local(selection, &|warning| console.warn(warning))?,
        });
        Ok(())
    }
}
