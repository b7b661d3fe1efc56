//! `kmend label` and `kmend annotate`.

use clap::Args;
use kmend_client::imperative::{self, Mark, Marked, Marks};
use kmend_client::{DryRun, Error, Outcome};

use super::targets::Targets;
use crate::console::Console;
use crate::context::Context;
use crate::flags::{Scope, Write};
use crate::printer::Output;

const LABEL_EXAMPLES: &str = "\
Examples:
  kmend label deployment web tier=front old-
  kmend label pods -l app=web env=prod --overwrite
  kmend label --local -f web.yaml team=shop -o yaml";

const ANNOTATE_EXAMPLES: &str = "\
Examples:
  kmend annotate deployment web 'example.com/note=any text' old-
  kmend annotate services --all owner=ada --overwrite
  kmend annotate --local -f web.yaml reviewed=yes -o yaml";

/// Add, change or remove labels
#[derive(Args)]
#[command(after_help = LABEL_EXAMPLES)]
pub(crate) struct Label {
    #[command(flatten)]
    pub(super) marking: Marking,
}

/// Add, change or remove annotations
#[derive(Args)]
#[command(after_help = ANNOTATE_EXAMPLES)]
pub(crate) struct Annotate {
    #[command(flatten)]
    pub(super) marking: Marking,
}

#[derive(Args)]
#[command(mut_arg("field_selector", |arg| arg.conflicts_with("all")))]
pub(crate) struct Marking {
    /// The objects as TYPE NAME… or TYPE/NAME…; then KEY=VALUE to set a key, or KEY- to remove one
    #[arg(value_name = "OBJECTS AND CHANGES")]
    words: Vec<String>,

    #[command(flatten)]
    targets: Targets,

    #[command(flatten)]
    scope: Scope,

    /// Let a key that has another value be changed
    #[arg(long)]
    overwrite: bool,

    /// Write only if the one object still has this resource version
    #[arg(long, value_name = "VERSION")]
    resource_version: Option<String>,

    /// Print each KEY=VALUE of the objects
    #[arg(long, conflicts_with = "format")]
    list: bool,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    output: Output,
}

impl Marking {
    pub(crate) fn run(self, mark: Mark, context: &Context) -> Result<(), Error> {
        let (objects, changes) = imperative::split_arguments(&self.words)?;
        let mut marks = Marks::parse(mark, changes)?;
        if changes.is_empty() && !self.list {
            return Err(Error::new("no change is given").with_hint("add KEY=VALUE to set a key, or KEY- to remove one"));
        }
        marks.overwrite = self.overwrite;
        marks.resource_version = self.resource_version.clone().filter(|version| !version.is_empty());
        let mut printer = self.output.printer(context.console, self.write.dry_run())?;
        let selection = self.scope.of(self.targets.selection(context, objects, &self.write)?, context.console);
        let is_one = self.targets.files.names_one(objects);
        if marks.resource_version.is_some() && !is_one {
            return Err(Error::new("--resource-version goes with a single object"));
        }
        let mut options = self.write.options();
        if self.list {
            options.dry_run = DryRun::Client;
        }
        let results = match self.targets.local {
            true => marks.local(&selection)?,
            false => context.with_session(|session| imperative::mark(&session, &selection, &marks, &options))?,
        };
        if mark == Mark::Label {
            printer = printer.unseparated();
            if results.len() > 1 && self.output.format.as_deref() == Some("yaml") {
                context.console.warn("as with kubectl, no --- parts these objects; use -o json to pass them on");
            }
        }
        for Marked { absent, result, .. } in results {
            absent.iter().for_each(|key| context.console.line(&format!("label {key:?} not found.")));
            match result {
                Ok(outcome) if self.list => list(context.console, mark, &outcome, is_one),
                result => printer.report([result]),
            }
        }
        Ok(())
    }
}

fn list(console: &Console, mark: Mark, outcome: &Outcome, is_one: bool) {
    let metadata = &outcome.object["metadata"];
    if !is_one {
        let texts = [&outcome.object["apiVersion"], &outcome.object["kind"], &metadata["name"]];
        let [api_version, kind, name] = texts.map(|text| text.as_str().unwrap_or_default());
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        console.say(&format!("Listing {} for {kind}.{group}/{name}:", mark.key()));
    }
    for (key, value) in metadata[mark.key()].as_object().into_iter().flatten() {
        console.line(&format!("{}{key}={}", if is_one { "" } else { " " }, value.as_str().unwrap_or_default()));
    }
}
