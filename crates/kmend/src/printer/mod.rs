//! `-o`: the ways to print an object.

mod columns;
mod grid;
mod stream;
mod table;

use std::path::Path;

use clap::Args;
use kmend_client::{DryRun, Error, Outcome, imperative};
use kmend_manifest::{JsonPath, JsonPathError};
use serde_json::Value;

use self::columns::Columns;
pub(crate) use self::grid::Grid;
pub(crate) use self::stream::Rows;
pub(crate) use self::table::Layout;
use crate::console::Console;
use crate::flags;
use crate::prose::one_line;
use crate::syntax::switch;

/// `-o`, and the flags that go with it.
#[derive(Args)]
pub(crate) struct Output {
    /// Print the object instead of a line about it: json, yaml, name, jsonpath=TEMPLATE, jsonpath-as-json=TEMPLATE or
    /// jsonpath-file=FILE
    #[arg(short = 'o', long = "output", value_name = "FORMAT")]
    pub(crate) format: Option<String>,

    /// Keep managedFields in JSON and YAML
    #[arg(long)]
    pub(crate) show_managed_fields: bool,

    /// The template for a bare `-o jsonpath`
    #[arg(long, value_name = "TEMPLATE", requires = "format", hide_short_help = true)]
    template: Option<String>,

    #[command(flatten)]
    missing_keys: MissingKeys,
}

#[derive(Args)]
#[command(mut_arg("allow_missing_template_keys", switch))]
struct MissingKeys {
    /// With =false, a key that the object lacks is an error in a template
    #[arg(long, hide_short_help = true)]
    allow_missing_template_keys: Option<bool>,
}

impl Output {
    /// Checks the flags. Call it before anything is written.
    pub(crate) fn printer<'a>(&self, console: &'a Console, dry_run: DryRun) -> Result<Printer<'a>, Error> {
        Ok(self.printer_of(self.common_format("json, yaml, name and jsonpath=TEMPLATE")?, console, dry_run))
    }

    /// Whether `get` is to print the cluster's tables.
    pub(crate) fn wants_tables(&self) -> bool {
        matches!(self.format.as_deref(), None | Some("" | "wide"))
    }

    /// The printer of `get`, which also has custom columns.
    pub(crate) fn list_printer<'a>(&self, console: &'a Console, headers: bool) -> Result<Printer<'a>, Error> {
        let format = match self.parts() {
            ("custom-columns", spec) => Format::Columns(Columns::parse(spec, headers)?),
            ("custom-columns-file", path) => Format::Columns(Columns::parse_file(&read_text(path)?, headers)?),
            _ => self.common_format("wide, json, yaml, name, jsonpath=TEMPLATE and custom-columns=HEADING:PATH,…")?,
        };
        Ok(self.printer_of(format, console, DryRun::None))
    }

    fn printer_of<'a>(&self, format: Format, console: &'a Console, dry_run: DryRun) -> Printer<'a> {
        let hides_managed_fields = !self.show_managed_fields && matches!(format, Format::Json | Format::Yaml);
        Printer { format, hides_managed_fields, ..Printer::of_actions(console, dry_run) }
    }

    /// The format's name, and what follows its `=`.
    fn parts(&self) -> (&str, &str) {
        let format = self.format.as_deref().unwrap_or_default();
        format.split_once('=').unwrap_or((format, self.template.as_deref().unwrap_or_default()))
    }

    fn common_format(&self, known: &str) -> Result<Format, Error> {
        let whole = self.format.as_deref().unwrap_or_default();
        Ok(match (whole.to_lowercase().as_str(), self.parts()) {
            ("", _) => Format::Action,
            ("name", _) => Format::Name,
            ("json", _) => Format::Json,
            ("yaml", _) => Format::Yaml,
            (_, ("jsonpath", template)) => Format::Path(self.json_path(template)?),
            (_, ("jsonpath-file", path)) => Format::Path(self.json_path(&read_text(path)?)?),
            (_, ("jsonpath-as-json", template)) => Format::PathAsJson(self.json_path(template)?),
            (_, ("go-template" | "go-template-file" | "template" | "templatefile", _)) => {
                return Err(Error::new("kmend has no Go templates").with_hint("use -o jsonpath=TEMPLATE, or -o json"));
            }
            _ => {
                let error = Error::new(format!("there is no output format {whole:?}"));
                return Err(error.with_hint(format!("this command has {known}")));
            }
        })
    }

    fn json_path(&self, template: &str) -> Result<JsonPath, Error> {
        let example = "write it as -o jsonpath='{.metadata.name}'";
        if template.is_empty() {
            return Err(Error::new("the JSONPath template is missing").with_hint(example));
        }
        let path = JsonPath::parse(template)
            .map_err(|cause| Error::new(format!("cannot read the JSONPath {template}: {cause}")).with_hint(example))?;
        Ok(path.allow_missing_keys(self.missing_keys.allow_missing_template_keys != Some(false)))
    }
}

fn read_text(path: &str) -> Result<String, Error> {
    flags::read(Path::new(path))?.text().map(String::from)
}

enum Format {
    Action,
    Name,
    Json,
    Yaml,
    Path(JsonPath),
    PathAsJson(JsonPath),
    Columns(Columns),
}

/// Prints objects one after another.
pub(crate) struct Printer<'a> {
    console: &'a Console,
    format: Format,
    dry_run: DryRun,
    hides_managed_fields: bool,
    typed: bool,
    separates: bool,
    printed: usize,
}

impl<'a> Printer<'a> {
    /// The printer of a command that has no `-o`.
    pub(crate) fn of_actions(console: &'a Console, dry_run: DryRun) -> Printer<'a> {
        let format = Format::Action;
        Printer { console, format, dry_run, hides_managed_fields: false, typed: false, separates: true, printed: 0 }
    }

    /// Prints JSON with its keys in the order of the kind's fields, as kubectl does where it holds a Go struct.
    pub(crate) fn typed(self) -> Self {
        Printer { typed: true, ..self }
    }

    /// Prints no `---` between YAML documents, as kubectl does where it makes a new printer for each.
    pub(crate) fn unseparated(self) -> Self {
        Printer { separates: false, ..self }
    }

    /// Whether it prints more of an object than its name.
    pub(crate) fn shows_objects(&self) -> bool {
        !matches!(self.format, Format::Action | Format::Name)
    }

    /// Prints each outcome, and shows each error.
    pub(crate) fn report(&mut self, results: impl IntoIterator<Item = Result<Outcome, Error>>) {
        for result in results {
            if let Err(error) = result.and_then(|outcome| self.print(outcome.object, outcome.action.as_str())) {
                self.console.error(&error);
            }
        }
    }

    /// Prints an object or a `List`; with no `-o`, a line such as `deployment.apps/web created`.
    pub(crate) fn print(&mut self, mut object: Value, action: &str) -> Result<(), Error> {
        if self.hides_managed_fields {
            hide_managed_fields(&mut object);
        }
        let suffix = self.dry_run.suffix();
        let text = match &mut self.format {
            Format::Action => {
                members(&object).iter().map(|one| format!("{} {action}{suffix}\n", one_line(&name(one)))).collect()
            }
            Format::Name => members(&object).iter().map(|one| name(one) + "\n").collect(),
            Format::Json if self.typed => imperative::to_typed_json(&object),
            Format::Json => kmend_manifest::to_json_pretty(&object),
            Format::Yaml if self.separates && self.printed > 0 => {
                "---\n".to_owned() + &kmend_manifest::to_yaml(&object)
            }
            Format::Yaml => kmend_manifest::to_yaml(&object),
            Format::Path(path) => path.render(&object).map_err(unmatched)?,
            Format::PathAsJson(path) => path.render_json(&object).map_err(unmatched)?,
            Format::Columns(columns) => {
                let (rows, filled) = columns.render(members(&object));
                filled.inspect_err(|_| self.console.print(&rows)).map_err(unmatched)?;
                rows
            }
        };
        self.console.print(&text);
        self.printed += 1;
        Ok(())
    }
}

fn unmatched(cause: JsonPathError) -> Error {
    Error::new(format!("the JSONPath does not fit the object: {cause}"))
}

/// A `List`'s items, or else the object itself.
fn members(object: &Value) -> &[Value] {
    match &object["items"] {
        Value::Array(items) if text(&object["kind"]).ends_with("List") => items,
        _ => std::slice::from_ref(object),
    }
}

fn hide_managed_fields(object: &mut Value) {
    object.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("managedFields"));
    if object["kind"] == "List" {
        object.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten().for_each(hide_managed_fields);
    }
}

fn name(object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().filter(|name| !name.is_empty()).unwrap_or("<unknown>");
    let kind = text(&object["kind"]).to_lowercase();
    match text(&object["apiVersion"]).split_once('/') {
        Some((group, _)) => format!("{kind}.{group}/{name}"),
        None => format!("{kind}/{name}"),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
