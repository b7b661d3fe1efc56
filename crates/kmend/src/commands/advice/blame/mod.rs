//! `kmend blame`.

mod summary;

use std::collections::BTreeSet;

use anstyle::Style;
use clap::{Args, ValueEnum};
use kmend_client::advice::{self, Focus, Line};
use kmend_client::{Error, Item, Selection, Session};
use kmend_merge::server_side::Entry;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::layout::{column_width, cut, padded};
use super::secrets::SecretsFlag;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{Scope, Selected};
use crate::prose::{self, one_line};

const EXAMPLES: &str = "\
Examples:
  kmend blame deployment/web
  kmend blame deployment/web 'containers[web].env'
  kmend blame deployments -A --manager=kubectl-edit
  kmend blame --summary -n shop   Who owns what, among objects of every kind
  kmend blame -f web.yaml         The live objects that the file names
  kmend blame -f saved.yaml       Output of `get -o yaml --show-managed-fields`, with no store or cluster";

const DIM: Style = Style::new().dimmed();

/// Longer lines of YAML do not push the owners further right.
const WIDEST_YAML: usize = 48;

/// Beside a path, which is never cut, a value gets at least this many columns.
const NARROWEST_VALUE: usize = 12;

/// Show an object's YAML with each field's owners beside it, and mark the defaults
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("arguments", |arg| arg.help("TYPE [NAME…] or TYPE/NAME…, and then any paths of fields")))]
pub(crate) struct Blame {
    #[command(flatten)]
    selected: Selected,

    #[command(flatten)]
    scope: Scope,

    /// Only the fields at and below this path, where an argument would be taken for a name. May be repeated
    #[arg(long, value_name = "PATH")]
    path: Vec<String>,

    /// Only the fields that this manager owns. May be repeated
    #[arg(long, value_name = "NAME")]
    manager: Vec<String>,

    /// Count each manager's fields, object by object. This is the default if no type or file is given
    #[arg(long)]
    summary: bool,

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
        let (mut selection, mut focus) =
            (self.scope.of(context.console.checked(self.selected.selection(true)?), context.console), Focus::default());
        focus.paths = [take_paths(&mut selection), self.path.clone()].concat();
        focus.managers.clone_from(&self.manager);
        let saved = if selection.sources.is_empty() { Vec::new() } else { selection.local()? };
        if saved.iter().flatten().any(|item| item.object["metadata"]["managedFields"].is_array()) {
            return self.show(context, None, saved, &focus, self.summary);
        }
        context.with_copy(|session, _| match selection.sources.is_empty() && selection.arguments.is_empty() {
            true => {
                let items = advice::everything(&session, &selection)?.into_iter().map(Ok).collect();
                self.show(context, Some(&session), items, &focus, self.summary || !focus.is_narrow())
            }
            false => self.show(context, Some(&session), session.fetch(&selection, None)?, &focus, self.summary),
        })
    }

    fn show(
        &self,
        context: &Context,
        session: Option<&Session>,
        items: Vec<Result<Item, Error>>,
        focus: &Focus,
        sums_up: bool,
    ) -> Result<Exit, Error> {
        if items.is_empty() {
            return Err(Error::new("no objects are selected"));
        }
        let console = context.console;
        let items: Vec<_> =
            items.into_iter().filter_map(|item| item.inspect_err(|error| console.error(error)).ok()).collect();
        let spans_namespaces = items.iter().any(|item| item.namespace != items[0].namespace);
        let (mut objects, mut holdings, mut separator, mut is_found) = (Vec::new(), Vec::new(), "", false);
        for item in &items {
            let (key, value) = if sums_up {
                let Ok(held) = advice::holdings(session, item, focus).inspect_err(|error| console.error(error)) else {
                    continue;
                };
                let value: Vec<_> =
                    held.iter().filter(|_| self.output == Format::Json).map(advice::Holding::to_value).collect();
                is_found |= !held.is_empty();
                holdings.extend(held.into_iter().map(|holding| (holding, item)));
                ("managers", value.into())
            } else {
                let blame = advice::blame_within(session, item, focus, &self.secrets.options());
                let Ok(blame) = blame.inspect_err(|error| console.error(error)) else { continue };
                is_found |= !blame.lines.is_empty();
                if self.output == Format::Text && !blame.lines.is_empty() {
                    if blame.managers.is_empty() {
                        console.warn(&format!("{item} has no managedFields, so none of its fields has an owner"));
                    }
                    let heading = match focus.is_narrow() && items.len() > 1 {
                        true => format!("# {}\n", titled(item, spans_namespaces)),
                        false => String::new(),
                    };
                    let separator = std::mem::replace(&mut separator, "---\n");
                    console.print_styled(&format!("{separator}{heading}{}", render(&blame, focus, prose::width())));
                }
                ("fields", if self.output == Format::Json { blame.to_value() } else { Value::Null })
            };
            if value.as_array().is_some_and(|list| !list.is_empty() || !focus.is_narrow()) {
                let Item { resource, namespace, name, .. } = item;
                let mut object = json!({"apiVersion": resource.api_version(), "kind": resource.kind, "namespace": namespace, "name": name});
                object[key] = value;
                objects.push(object);
            }
        }
        match self.output {
            Format::Json => console.print(&kmend_manifest::to_json_pretty(&Value::from_iter([("objects", objects)]))),
            Format::Text => console.print_styled(&summary::render(holdings, spans_namespaces, prose::width())),
        }
        if is_found || items.is_empty() { Ok(Exit::Success) } else { nothing_found(context, &items, focus) }
    }
}

/// Takes the arguments that are paths of fields. After `TYPE`, a name comes first, unless the objects are listed.
fn take_paths(selection: &mut Selection) -> Vec<String> {
    let looks_like_one = |word: &str| {
        let roots = [".", "metadata.", "spec.", "status.", "data."];
        word.contains('[') || roots.iter().any(|root| word.starts_with(root))
    };
    let (has_files, is_listed) = (!selection.sources.is_empty(), selection.has_selector() || selection.all_namespaces);
    let has_pairs = selection.arguments.first().is_some_and(|first| first.contains('/'));
    let is_path = |(at, word): (usize, &String)| match at {
        _ if has_files || word.contains('[') => true,
        0 => false,
        _ if has_pairs => !word.contains('/') || looks_like_one(word),
        1 if !is_listed => false,
        _ => looks_like_one(word),
    };
    let first = selection.arguments.iter().enumerate().position(is_path);
    selection.arguments.split_off(first.unwrap_or(selection.arguments.len()))
}

/// That a manager owns nothing is an answer. A path that is in no object is a mistake.
fn nothing_found(context: &Context, items: &[Item], focus: &Focus) -> Result<Exit, Error> {
    let place = if let [only] = items { only.to_string() } else { "these objects".to_owned() };
    let paths = focus.paths.join(" or ");
    if focus.managers.is_empty() && !paths.is_empty() {
        let error = Error::new(format!("there is no field {paths} in {place}"));
        return Err(error.with_hint("write a path as `kmend plan` prints it"));
    }
    let entries = items.iter().filter_map(|item| item.object["metadata"]["managedFields"].as_array()).flatten();
    let known: BTreeSet<_> = entries.filter_map(|entry| entry["manager"].as_str()).collect();
    let (within, known) =
        (if paths.is_empty() { place } else { format!("{paths} in {place}") }, Vec::from_iter(known).join(", "));
    context.console.warn(&match focus.managers.join(" or ") {
        named if named.is_empty() || known.is_empty() => format!("no field of {within} has an owner"),
        named => format!("no field of {within} is owned by {named}; the managers are {known}"),
    });
    Ok(Exit::Success)
}

/// An object's name, after its namespace if that sets it apart.
fn titled(item: &Item, with_namespace: bool) -> String {
    let is_told = with_namespace && !item.namespace.is_empty();
    one_line(&if is_told { format!("{} {item}", item.namespace) } else { item.to_string() })
}

/// Each owner is shown with its operation and time where there is room for that on the line; the head has them all.
fn render(blame: &advice::Blame, focus: &Focus, width: usize) -> String {
    let texts: Vec<_> = blame.lines.iter().map(|line| one_line(&line.text)).collect();
    let remark = |line: &Line, owner: fn(&Entry) -> String| {
        let owners: Vec<_> = blame.owners(line).map(owner).collect();
        let parts = [if line.is_default { "default".to_owned() } else { String::new() }, owners.join("; ")];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    };
    let column = column_width(texts.iter().map(String::as_str), WIDEST_YAML.min(width / 2));
    let widest = blame.managers.iter().map(|entry| in_full(entry).width()).max().unwrap_or(0);
    // A path is long, and is not to be cut for the sake of a time.
    let longest = texts.iter().map(|text| text.width()).max().filter(|_| focus.is_narrow());
    let is_roomy = longest.unwrap_or(column) + "  # default, ".len() + widest <= width;
    let shown: BTreeSet<_> = blame.lines.iter().flat_map(|line| &line.owners).collect();
    let head = blame.managers.iter().zip(0..).filter(|(_, at)| !is_roomy && (!focus.is_narrow() || shown.contains(at)));
    let head = head.map(|(entry, _)| entry).map(|entry| format!("{DIM}# {}{DIM:#}\n", in_full(entry)));
    let lines =
        blame.lines.iter().zip(&texts).map(|(line, text)| match remark(line, if is_roomy { in_full } else { name }) {
            remark if remark.is_empty() => format!("{}\n", cut(text, width)),
            remark => {
                let least = if focus.is_narrow() { line.path.width() + NARROWEST_VALUE } else { 0 };
                let room = width.saturating_sub("  # ".len() + remark.width()).max(column).max(least);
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
