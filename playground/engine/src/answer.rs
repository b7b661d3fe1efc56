//! What the page shows. `src/answer.ts` has the same types.

use kmend_client::advice::{Change, Op, short_path};
use kmend_client::lint::{Finding, Severity};
use kmend_client::{Error, Place};
use serde::Serialize;
use serde_json::Value;

use crate::command::Output;
use crate::listing::Line;

/// What the last write of a scenario does.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// What is wrong with the live object's text.
    pub(crate) live_problems: Vec<Problem>,
    /// Whether that text was saved from a cluster, and so brings its own owners.
    pub(crate) is_saved: bool,
    /// For each write, whether it was refused.
    pub(crate) refused: Vec<bool>,
    /// The objects that the write could be about.
    pub(crate) targets: Vec<String>,
    /// The one that it is about, or an empty text.
    pub(crate) target: String,
    /// The write's outcome; for a patch, that of each type.
    pub(crate) trials: Vec<Trial>,
    /// The index of the trial that is kept, and of which the rest tells.
    pub(crate) kept: usize,
    /// The object before the write.
    pub(crate) before: Vec<Line>,
    /// Its last-applied annotation, as YAML.
    pub(crate) last_applied: String,
    pub(crate) requests: Vec<Sent>,
    pub(crate) stages: Vec<Stage>,
    /// What else follows, such as that Pods restart.
    pub(crate) notes: Vec<String>,
    /// The object after the write, as `get -o yaml --show-managed-fields` prints it.
    pub(crate) stored: String,
    /// A shell script that plays the whole scenario with the `kmend` program.
    pub(crate) script: String,
}

/// The outcome of a write.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Trial {
    pub(crate) command: String,
    /// kubectl's word for each object that was written.
    pub(crate) actions: Vec<&'static str>,
    pub(crate) is_refused: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) changes: Vec<Row>,
}

/// A request, as a person reads it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sent {
    pub(crate) method: &'static str,
    pub(crate) url: String,
    pub(crate) content_type: String,
    pub(crate) body: String,
}

/// The page's five stages of a write, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    Sent,
    Merged,
    Defaulted,
    Admitted,
    Stored,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Progress {
    Passed,
    Refused,
    Unreached,
}

#[derive(Debug, Serialize)]
pub(crate) struct Stage {
    pub(crate) name: Phase,
    pub(crate) progress: Progress,
    /// What it has changed. The last stage has all that the write has changed.
    pub(crate) changes: Vec<Row>,
    /// The object as it leaves the stage, with those changes marked.
    pub(crate) lines: Vec<Line>,
}

/// What happens to one field.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    /// Without the way to a Pod's spec.
    pub(crate) path: String,
    pub(crate) full_path: String,
    pub(crate) op: String,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    pub(crate) cause: String,
    pub(crate) is_lost: bool,
}

impl Row {
    pub(crate) fn of(change: &Change, cause: String, is_lost: bool) -> Row {
        let shown = |value: &Value| (!value.is_null()).then(|| kmend_manifest::to_yaml(value).trim_end().to_owned());
        Row {
            path: short_path(&change.path).to_owned(),
            full_path: change.path.clone(),
            op: change.op.to_string(),
            before: shown(&change.before).filter(|_| !matches!(change.op, Op::Keep | Op::Drift)),
            after: shown(&change.after),
            cause,
            is_lost,
        }
    }
}

/// An error or a warning.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Problem {
    is_error: bool,
    message: String,
    /// Further facts, and what to try.
    advice: Vec<String>,
    command: Option<String>,
    places: Vec<Spot>,
}

/// A place in an editor. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, Serialize)]
struct Spot {
    file: String,
    line: usize,
    column: usize,
    label: String,
}

impl Problem {
    pub(crate) fn all_of(output: &Output) -> Vec<Problem> {
        let errors = output.errors.iter().map(|error| Problem::of(error, true));
        let traps = output.traps.iter().map(|trap| Problem::of(trap, false));
        let warnings = output.warnings.iter().map(|text| Problem { message: text.clone(), ..Problem::default() });
        errors.chain(traps).chain(warnings).collect()
    }

    pub(crate) fn of_finding(finding: &Finding) -> Problem {
        Problem::of(&finding.to_error(), finding.severity == Severity::Error)
    }

    fn of(error: &Error, is_error: bool) -> Problem {
        let spot = |Place { source, line, column, label, .. }: &Place| Spot {
            file: source.name().to_owned(),
            line: *line,
            column: *column,
            label: label.clone(),
        };
        Problem {
            is_error,
            message: error.message().to_owned(),
            advice: [error.notes(), error.hints()].concat(),
            command: error.command().map(str::to_owned),
            places: error.places().iter().map(spot).collect(),
        }
    }
}
