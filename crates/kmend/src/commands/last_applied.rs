//! The subcommands of `kmend apply` that work on the last-applied annotation.

use clap::{Args, Subcommand};
use kmend_client::{Action, Error, last_applied};

use crate::context::Context;
use crate::editor::Editing;
use crate::exit::Exit;
use crate::flags::{DryRunFlag, Files, Selected};
use crate::printer::Output;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print what was last applied to objects
    #[command(name = "view-last-applied", after_help = "Examples:\n  kmend apply view-last-applied deployment/web")]
    View(View),
    /// Record a file as what was last applied, and leave the objects as they are
    #[command(name = "set-last-applied", after_help = "Examples:\n  kmend apply set-last-applied -f web.yaml")]
    Set(Set),
    /// Change in an editor what was last applied
    #[command(name = "edit-last-applied", after_help = "Examples:\n  kmend apply edit-last-applied deployment/web")]
    Edit(Editing),
}

#[derive(Args)]
pub(crate) struct View {
    #[command(flatten)]
    selected: Selected,

    /// All objects of the type
    #[arg(long)]
    all: bool,

    /// How to print it
    #[arg(short, long, value_name = "FORMAT", value_parser = ["yaml", "json"], default_value = "yaml")]
    output: String,
}

#[derive(Args)]
pub(crate) struct Set {
    #[command(flatten)]
    files: Files,

    /// Add the annotation to an object that has none
    #[arg(long)]
    create_annotation: bool,

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    output: Output,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self {
            Command::View(view) => view.run(context),
            Command::Set(set) => set.run(context),
            Command::Edit(editing) => editing.run(context, |options| options.last_applied = true, false),
        }
    }
}

impl View {
    fn run(self, context: &Context) -> Result<Exit, Error> {
        let selection = context.console.checked(self.selected.selection(self.all)?);
        for applied in context.with_session(|session| last_applied::view(&session, &selection))? {
            if self.output == "yaml" {
                context.console.print(&kmend_manifest::to_yaml(&applied));
            } else {
                context.console.print(&halve_indentation(&kmend_manifest::to_json_pretty(&applied)));
            }
        }
        Ok(Exit::Success)
    }
}

/// Here alone, kubectl indents JSON by two spaces.
fn halve_indentation(json: &str) -> String {
    json.split_inclusive('\n').map(|line| &line[(line.len() - line.trim_start_matches(' ').len()) / 2..]).collect()
}

impl Set {
    fn run(self, context: &Context) -> Result<Exit, Error> {
        let (selection, mut options) =
            (context.console.checked(self.files.required()?), last_applied::Options::default());
        (options.create, options.dry_run) = (self.create_annotation, self.dry_run.dry_run);
        let mut printer = self.output.printer(context.console, options.dry_run)?;
        let results = context.with_session(|session| last_applied::set(&session, &selection, &options))?;
        for result in results {
            match result {
                Ok(done) if done.action == Action::Unchanged => {
                    let name = done.object["metadata"]["name"].as_str().unwrap_or_default();
                    context.console.say(&format!("set-last-applied {name}: no changes required."));
                }
                result => printer.report([result]),
            }
        }
        Ok(Exit::Success)
    }
}
