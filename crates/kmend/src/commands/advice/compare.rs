//! `kmend patch --compare`.

use std::collections::HashMap;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use clap::Args;
use kmend_api::PatchType;
use kmend_client::advice::{self, Change, Trial, short_path};
use kmend_client::{Error, Item, Session, Source, patch};
use serde_json::{Value, json};

use super::layout::{brief, column_width, cut, padded};
use super::secrets::SecretsFlag;
use crate::context::Context;
use crate::exit::Exit;
use crate::printer::Output;
use crate::prose::{self, one_line, wrapped};

const BOLD: Style = Style::new().bold();

/// A value is cut to this many columns, or fewer on a narrow page. `-o json` has it whole.
const WIDEST_VALUE: usize = 40;

/// `patch --compare`.
#[derive(Args)]
#[command(mut_arg("show_secrets", |arg| arg.requires("shown")))]
pub(crate) struct Compare {
    /// Write nothing, and show what the patch would do as each type
    #[arg(long, group = "shown")]
    pub(crate) compare: bool,

    #[command(flatten)]
    secrets: SecretsFlag,
}

/// A patch as the user gave it, and what it is for.
pub(crate) struct Patching<'a> {
    /// None under `--local`.
    pub(crate) session: Option<&'a Session<'a>>,
    /// The live objects, or under `--local` those in the files.
    pub(crate) items: Vec<Item>,
    pub(crate) patch: &'a Arc<Source>,
    pub(crate) options: &'a patch::Options,
    pub(crate) output: &'a Output,
}

impl Compare {
    /// What `--show-secrets` says, which `--output-patch` heeds too.
    pub(crate) fn showing(&self) -> advice::Options {
        self.secrets.options()
    }

    pub(crate) fn run(&self, context: &Context, patching: Patching) -> Result<Exit, Error> {
        let Patching { session, items, patch, options, output } = patching;
        let as_json = match output.format.as_deref() {
            None | Some("text") => false,
            Some("json") => true,
            Some(other) => return Err(Error::new(format!("--compare prints text or json, not {other:?}"))),
        };
        if items.is_empty() {
            return Err(Error::new("no objects are selected to patch"));
        }
        let (mut objects, mut exit) = (Vec::new(), Exit::Success);
        for item in &items {
            let comparison = advice::compare(session, item, patch, options, &self.secrets.options())?;
            if comparison.iter().all(|trial| trial.changes.is_err()) {
                exit = Exit::Failure;
            }
            match as_json {
                true => objects.push(to_value(item, &comparison)),
                false => context.console.print_styled(&render(item, &comparison, prose::width())),
            }
        }
        if as_json {
            context.console.print(&kmend_manifest::to_json_pretty(&Value::from_iter([("objects", objects)])));
        }
        Ok(exit)
    }
}

fn type_name(trial: &Trial) -> &'static str {
    match trial.patch_type {
        PatchType::Json => "json",
        PatchType::Merge => "merge",
        _ => "strategic",
    }
}

fn to_value(item: &Item, comparison: &[Trial]) -> Value {
    let change = |Change { path, op, before, after, .. }: &Change| json!({"path": path, "op": op.to_string(), "before": before, "after": after});
    let outcome = |trial: &Trial| match &trial.changes {
        Ok(changes) => json!({"changes": changes.iter().map(change).collect::<Value>(), "loses": trial.losses}),
        Err(refusal) => json!({"refused": refusal.message()}),
    };
    let types: Value = comparison.iter().map(|trial| (type_name(trial), outcome(trial))).collect();
    let Item { resource, namespace, name, .. } = item;
    json!({"apiVersion": resource.api_version(), "kind": resource.kind, "namespace": namespace, "name": name, "types": types})
}

fn render(item: &Item, comparison: &[Trial], width: usize) -> String {
    let verdicts = comparison.iter().map(|trial| {
        let losses: Vec<_> = trial.losses.iter().map(|path| short_path(path)).collect();
        let (verdict, colour) = match &trial.changes {
            Err(refusal) => (format!("refused: {}", refusal.message()), Style::new()),
            Ok(changes) if changes.is_empty() => ("changes nothing".to_owned(), Style::new()),
            Ok(_) if losses.is_empty() => ("loses nothing".to_owned(), AnsiColor::Green.on_default()),
            Ok(_) => (format!("loses {}", losses.join(", ")), AnsiColor::Red.on_default()),
        };
        format!("{colour}{}{colour:#}\n", wrapped(&format!("{}: ", type_name(trial)), "  ", &verdict, width).trim_end())
    });
    [table(item, comparison, width)].into_iter().chain(verdicts).collect()
}

/// A row for each field that any type changes, and a column for each type that takes the patch.
fn table(item: &Item, comparison: &[Trial], width: usize) -> String {
    let taken: Vec<_> =
        comparison.iter().filter_map(|trial| Some((type_name(trial), trial.changes.as_ref().ok()?))).collect();
    let head = [one_line(&item.to_string()), "now".to_owned()]
        .into_iter()
        .chain(taken.iter().map(|(name, _)| (*name).to_owned()));
    let (mut rows, mut row_of) = (vec![head.collect::<Vec<_>>()], HashMap::new());
    for (at, (_, changes)) in taken.iter().enumerate() {
        for Change { path, before, after, .. } in *changes {
            let cell = |value: &Value, none: &str| if value.is_null() { none.to_owned() } else { brief(value, path) };
            let row = *row_of.entry(path).or_insert_with(|| {
                let same = std::iter::repeat_n("(same)".to_owned(), taken.len());
                rows.push([one_line(short_path(path)), cell(before, "(none)")].into_iter().chain(same).collect());
                rows.len() - 1
            });
            rows[row][2 + at] = cell(after, "(gone)");
        }
    }
    if rows.len() == 1 {
        return format!("{BOLD}{}{BOLD:#}\n", rows[0][0]);
    }
    let widest = |at: usize| column_width(rows.iter().map(|row| row[at].as_str()), usize::MAX);
    let mut widths: Vec<_> =
        (0..rows[0].len()).map(|at| if at == 0 { widest(at) } else { widest(at).min(WIDEST_VALUE) }).collect();
    // The widest values give way first, and the paths last.
    while widths.iter().sum::<usize>() + 2 * (widths.len() - 1) > width {
        let Some(most) = widths[1..].iter_mut().max().filter(|most| **most > "strategic".len()) else { break };
        *most -= 1;
    }
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| padded(&cut(cell, width), width)).collect();
        cells.join("  ").trim_end().to_owned()
    };
    let body: String = rows[1..].iter().map(|row| line(row) + "\n").collect();
    format!("{BOLD}{}{BOLD:#}\n{body}\n", line(&rows[0]))
}
