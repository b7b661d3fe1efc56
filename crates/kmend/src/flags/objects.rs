//! The flags that say which objects a command is about.

use clap::Args;
use kmend_client::{Error, Selection};

use super::Files;
use crate::console::Console;

/// Objects by their names, or by files.
#[derive(Args)]
pub(crate) struct Objects {
    /// TYPE NAME…, or TYPE/NAME…
    #[arg(value_name = "OBJECTS")]
    pub(crate) arguments: Vec<String>,

    #[command(flatten)]
    pub(crate) files: Files,
}

impl Objects {
    /// Reads the files.
    pub(crate) fn selection(&self) -> Result<Selection, Error> {
        let mut selection = self.files.selection()?;
        selection.arguments.clone_from(&self.arguments);
        Ok(selection)
    }
}

/// [`Objects`], and `-l`.
#[derive(Args)]
#[command(mut_arg("arguments", |arg| arg.help("TYPE NAME…, TYPE/NAME…, or TYPE with a selector")))]
pub(crate) struct Selected {
    #[command(flatten)]
    pub(crate) objects: Objects,

    #[command(flatten)]
    selector: Selector,
}

impl Selected {
    /// Reads the files. With `all`, a type alone means all its objects.
    pub(crate) fn selection(&self, all: bool) -> Result<Selection, Error> {
        let mut selection = self.selector.of(self.objects.selection()?);
        selection.all = all;
        Ok(selection)
    }
}

/// `-l`.
#[derive(Args)]
pub(crate) struct Selector {
    /// Only objects with these labels, such as app=web,tier!=cache
    #[arg(short = 'l', long = "selector", value_name = "SELECTOR")]
    labels: Option<String>,
}

impl Selector {
    /// The flag, for a suggested command.
    pub(super) fn naming(&self) -> Option<String> {
        self.labels.as_ref().map(|labels| format!("--selector={labels}"))
    }

    pub(crate) fn of(&self, mut selection: Selection) -> Selection {
        selection.labels.clone_from(&self.labels);
        selection
    }
}

/// `--field-selector` and `-A`.
#[derive(Args)]
pub(crate) struct Scope {
    /// Only objects with these fields, such as status.phase=Running
    #[arg(long, value_name = "SELECTOR")]
    field_selector: Option<String>,

    /// Look in every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

impl Scope {
    pub(crate) fn of(&self, mut selection: Selection, console: &Console) -> Selection {
        if !selection.sources.is_empty() {
            let given =
                [("--field-selector", self.field_selector.is_some()), ("--all-namespaces", self.all_namespaces)];
            console.warn_of_idle("on the objects in files", &given);
        }
        (selection.fields, selection.all_namespaces) = (self.field_selector.clone(), self.all_namespaces);
        selection
    }
}
