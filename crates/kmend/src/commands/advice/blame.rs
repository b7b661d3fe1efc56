//! `kmend blame`.

use anstyle::Style;
use clap::{Args, ValueEnum};
use kmend_client::advice::{self, Line};
use kmend_client::{Error, Item, Session};
use kmend_merge::server_side::Entry;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::layout::{column_width, cut, padded};
use super::secrets::SecretsFlag;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::Selected;
use crate::prose::{self, one_line};

const EXAMPLES: &str = "\
Examples:
  kmend blame deployment/web
  kmend blame -f web.yaml       The live objects that the file names
  kmend blame -f saved.yaml     Output of `get -o yaml --show-managed-fields`, with no store or cluster";

const DIM: Style = Style::new().dimmed();

/// Longer lines of YAML do not push the owners further right.
const WIDEST_YAML: usize = 48;

/// Show an object's YAML with each field's owners beside it, and mark the defaults
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Blame {
    #[command(flatten)]
    selected: Selected,

    /// The form of the answer
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    secrets: SecretsFlag,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Blame {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let selection = self.selected.selection(false)?;
        let saved = if selection.sources.is_empty() { Vec::new() } else { selection.local()? };
        if saved.iter().flatten().any(|item| item.object["metadata"]["managedFields"].is_array()) {
            self.show(context, None, saved)
        } else {
            context.with_copy(|session, _| self.show(context, Some(&session), session.fetch(&selection, None)?))
        }
    }

    fn show(
        &self,
        context: &Context,
        session: Option<&Session>,
        items: Vec<Result<Item, Error>>,
    ) -> Result<Exit, Error> {
        if items.is_empty() {
            return Err(Error::new("no objects are selected"));
        }
        let (console, mut objects, mut separator) = (context.console, Vec::new(), "");
        for item in items {
            match item.and_then(|item| Ok((advice::blame(session, &item, &self.secrets.options())?, item))) {
                Err(error) => console.error(&error),
                Ok((blame, Item { resource, namespace, name, .. })) if self.output == Format::Json => {
                    let (api_version, fields) = (resource.api_version(), blame.to_value());
                    objects.push(json!({
                        "apiVersion": api_version, "kind": resource.kind, "namespace": namespace, "name": name, "fields": fields,
                    }));
                }
                Ok((blame, item)) => {
                    if blame.managers.is_empty() {
                        console.warn(&format!("{item} has no managedFields, so none of its fields has an owner"));
                    }
                    console.print_styled(&format!(
                        "{}{}",
                        std::mem::replace(&mut separator, "---\n"),
                        render(&blame, prose::width())
                    ));
                }
            }
        }
        if self.output == Format::Json {
            console.print(&kmend_manifest::to_json_pretty(&Value::from_iter([("objects", objects)])));
        }
        Ok(Exit::Success)
    }
}

/// Each owner is shown with its operation and time where there is room for that on the line; the head has them all.
fn render(blame: &advice::Blame, width: usize) -> String {
    let texts: Vec<_> = blame.lines.iter().map(|line| one_line(&line.text)).collect();
    let remark = |line: &Line, owner: fn(&Entry) -> String| {
        let owners: Vec<_> = blame.owners(line).map(owner).collect();
        let parts = [if line.is_default { "default".to_owned() } else { String::new() }, owners.join("; ")];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    };
    let column = column_width(texts.iter().map(String::as_str), WIDEST_YAML.min(width / 2));
    let widest = blame.managers.iter().map(|entry| in_full(entry).width()).max().unwrap_or(0);
    let is_roomy = column + "  # default, ".len() + widest <= width;
    let head = blame.managers.iter().filter(|_| !is_roomy).map(|entry| format!("{DIM}# {}{DIM:#}\n", in_full(entry)));
    let lines =
        blame.lines.iter().zip(&texts).map(|(line, text)| match remark(line, if is_roomy { in_full } else { name }) {
            remark if remark.is_empty() => format!("{}\n", cut(text, width)),
            remark => {
                let room = width.saturating_sub("  # ".len() + remark.width()).max(column);
                format!("{}  {DIM}# {remark}{DIM:#}\n", padded(&cut(text, room), column))
            }
        });
    head.chain(lines).collect()
}

fn name(Entry { manager, .. }: &Entry) -> String {
    one_line(&match manager.subresource.as_str() {
        "" => manager.name.clone(),
        subresource => format!("{} ({subresource})", manager.name),
    })
}

fn in_full(entry: &Entry) -> String {
    let time = entry.time.as_deref().map(|time| format!(" {}", one_line(time))).unwrap_or_default();
    format!("{} {:?}{time}", name(entry), entry.manager.operation)
}
