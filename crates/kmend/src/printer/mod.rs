//! `-o`: the ways to print an object.

use clap::Args;
use kmend_client::{DryRun, Error, Outcome};
use serde_json::Value;

use crate::console::Console;

/// `-o` and `--show-managed-fields`.
#[derive(Args, Default)]
pub(crate) struct Output {
    /// Print the object instead of a line about it: json, yaml, name or jsonpath=TEMPLATE
    #[arg(short = 'o', long = "output", value_name = "FORMAT")]
    pub(crate) format: Option<String>,

    /// Keep managedFields in JSON and YAML
    #[arg(long)]
    pub(crate) show_managed_fields: bool,
}

impl Output {
    /// Checks the flags. Call it before anything is written.
    pub(crate) fn printer<'a>(&self, console: &'a Console, dry_run: DryRun) -> Result<Printer<'a>, Error> {
        let format = match self.format.as_deref().unwrap_or_default() {
            "" => Format::Action,
            "name" => Format::Name,
            "json" => Format::Json,
            "yaml" => Format::Yaml,
            other => return Err(Error::new(format!("there is no output format {other:?}"))),
        };
        Ok(Printer { console, format, dry_run, show_managed_fields: self.show_managed_fields, printed: 0 })
    }
}

enum Format {
    Action,
    Name,
    Json,
    Yaml,
}

/// Prints objects one after another.
pub(crate) struct Printer<'a> {
    console: &'a Console,
    format: Format,
    dry_run: DryRun,
    show_managed_fields: bool,
    printed: usize,
}

impl Printer<'_> {
    /// Whether it prints more of an object than its name.
    pub(crate) fn shows_objects(&self) -> bool {
        !matches!(self.format, Format::Action | Format::Name)
    }

    /// Prints each outcome, and shows each error.
    pub(crate) fn report(&mut self, results: impl IntoIterator<Item = Result<Outcome, Error>>) {
        for result in results {
            if let Err(error) = result.and_then(|outcome| self.print(outcome.object, &outcome.action)) {
                self.console.error(&error);
            }
        }
    }

    /// Prints an object or a `List`; with no `-o`, a line such as `deployment.apps/web created`.
    pub(crate) fn print(&mut self, mut object: Value, action: &str) -> Result<(), Error> {
        if !self.show_managed_fields {
            hide_managed_fields(&mut object);
        }
        let suffix = match self.dry_run {
            DryRun::None => "",
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
        };
        match self.format {
            Format::Action => self.console.line(&format!("{} {action}{suffix}", name(&object))),
            Format::Name => self.console.line(&name(&object)),
            Format::Json => self.console.line(kmend_manifest::to_json_pretty(&object).trim_end()),
            Format::Yaml => {
                self.console.print(if self.printed > 0 { "---\n" } else { "" });
                self.console.print(&kmend_manifest::to_yaml(&object));
            }
        }
        self.printed += 1;
        Ok(())
    }
}

fn hide_managed_fields(object: &mut Value) {
    object.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("managedFields"));
    object.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten().for_each(hide_managed_fields);
}

fn name(object: &Value) -> String {
    let [api_version, kind, name] =
        [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]].map(|v| v.as_str().unwrap_or_default());
    let kind = kind.to_lowercase();
    match api_version.split_once('/') {
        Some((group, _)) => format!("{kind}.{group}/{name}"),
        None => format!("{kind}/{name}"),
    }
}
