//! Editing objects: the editor is opened until the text is taken, or given up.

mod program;
mod sheet;

use clap::Args;
use kmend_client::edit::{self, Draft, Saved};
use kmend_client::{DryRun, Error, Session};

use self::sheet::Sheet;
use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{Objects, Validate};
use crate::printer::{Output, Printer};

/// The flags that `edit` and `apply edit-last-applied` share.
#[derive(Args)]
#[command(mut_arg("arguments", |arg| arg.help("TYPE [NAME…], or TYPE/NAME…. A type alone means all its objects")))]
pub(crate) struct Editing {
    #[command(flatten)]
    objects: Objects,

    /// Who comes to own the fields that are written [default: kubectl's name for this command]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,

    /// End the lines in the editor with CR LF
    #[arg(long)]
    windows_line_endings: bool,

    #[command(flatten)]
    validate: Validate,

    #[command(flatten)]
    output: Output,
}

impl Editing {
    /// Edits the objects. `choose` sets the options that are the command's own.
    pub(crate) fn run(
        self,
        context: &Context,
        choose: impl FnOnce(&mut edit::Options),
        output_patch: bool,
    ) -> Result<Exit, Error> {
        let mut selection = context.console.checked(self.objects.selection()?);
        selection.all = true;
        let mut options = edit::Options::default();
        options.write = self.validate.of(options.write);
        options.write.field_manager = self.field_manager;
        choose(&mut options);
        let as_json = match self.output.format.as_deref().unwrap_or_default() {
            format @ ("" | "yaml" | "json") => format == "json",
            other => return Err(Error::new(format!("objects are edited as yaml or json, not {other:?}"))),
        };
        let (console, printer) = (context.console, self.output.printer(context.console, DryRun::None)?.unseparated());
        context.with_session(|session| {
            let draft = Draft::open(&session, &selection, options)?;
            let mut sheet = Sheet::new(&draft.shown(), as_json, self.windows_line_endings)?;
            let mut editor = Editor { session: &session, console, printer, output_patch };
            editor.edit(&draft, &mut sheet).map_err(|error| sheet.keep(error))
        })
    }
}

struct Editor<'a> {
    session: &'a Session<'a>,
    console: &'a Console,
    printer: Printer<'a>,
    output_patch: bool,
}

impl Editor<'_> {
    fn edit(&mut self, draft: &Draft, sheet: &mut Sheet) -> Result<Exit, Error> {
        let mut faults = Vec::new();
        loop {
            self.console.flush();
            let (text, is_changed) = sheet.open(&faults)?;
            if !faults.is_empty() && !is_changed {
                return Err(Error::new("Edit cancelled, no valid changes were saved"));
            }
            faults = match draft.save(self.session, &text)? {
                Saved::Unchanged => {
                    self.console.note("Edit cancelled, no changes made.");
                    return Ok(Exit::Success);
                }
                Saved::Unreadable(faults) => {
                    faults.into_iter().inspect(|fault| self.console.error_to_mend(fault)).collect()
                }
                Saved::Sent(edits) => self.report(edits)?,
                _ => {
                    self.console.note("Edit cancelled, saved file was empty.");
                    return Ok(Exit::Failure);
                }
            };
            if faults.is_empty() {
                return Ok(Exit::Success);
            }
        }
    }

    /// Prints what became of each object, and gives the refusals that another edit could mend.
    fn report(&mut self, edits: Vec<edit::Edit>) -> Result<Vec<Error>, Error> {
        let (mut faults, mut failures) = (Vec::new(), Vec::new());
        for edit in edits {
            if let Some(patch) = edit.patch.filter(|_| self.output_patch) {
                self.console.line(&format!("Patch: {}", kmend_manifest::to_json(&patch)));
            }
            match edit.result {
                Ok(outcome) => self.printer.print(outcome.object, outcome.action.as_str())?,
                Err(error) if error.status().is_some_and(|status| status.code == 422) => {
                    self.console.error_to_mend(&error);
                    faults.push(error);
                }
                Err(error) => failures.push(error),
            }
        }
        let last = failures.pop();
        failures.iter().for_each(|error| self.console.error(error));
        last.map_or(Ok(faults), Err)
    }
}
