//! What happens to one field.

use std::fmt;

use serde_json::{Value, json};

use super::spot::{Side, Spot};
use crate::secret;
use crate::source::Place;

/// The ways from a workload to its Pod's spec.
pub(crate) const POD_SPECS: [&str; 2] = ["spec.template.spec.", "spec.jobTemplate.spec.template.spec."];

/// What becomes of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// It appears.
    Add,
    /// It goes.
    Remove,
    /// It gets another value.
    Replace,
    /// Its items change places. The values are lists of their names.
    Reorder,
    /// It stays as it is, although the file asks for something else.
    Keep,
    /// It stays, is in no file, and was set by somebody else.
    Drift,
}

/// Its name in `-o json`.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Op::Add => "add",
            Op::Remove => "remove",
            Op::Replace => "replace",
            Op::Reorder => "reorder",
            Op::Keep => "keep",
            Op::Drift => "drift",
        })
    }
}

/// What happens to one field, and why. Its texts may hold any character of the user's input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The field, with a list's items named by their keys: `spec.template.spec.containers[app].image`.
    pub path: String,
    /// What becomes of it.
    pub op: Op,
    /// Its value now; null if it has none.
    pub before: Value,
    /// Its value afterwards; null if it has none.
    pub after: Value,
    /// Why. Empty where the file simply says so.
    pub reason: String,
    /// Where the file sets it.
    pub place: Option<Place>,
    /// The id of the finding that warns of it.
    pub trap: Option<&'static str>,
}

impl Change {
    pub(crate) fn at(spot: &Spot, masked: bool) -> Change {
        let [before, after] = [Side::Before, Side::After].map(|side| {
            let mut value = spot.at(side).clone();
            if masked {
                secret::mask_at(spot.keys().into_iter(), &mut value);
            }
            value
        });
        let op = match (spot.get(Side::Before), spot.get(Side::After)) {
            (before, after) if before == after => Op::Keep,
            (None, _) => Op::Add,
            (_, None) => Op::Remove,
            _ => Op::Replace,
        };
        Change { path: spot.label(), op, before, after, reason: String::new(), place: None, trap: None }
    }

    /// Its form in `-o json`.
    pub fn to_value(&self) -> Value {
        let reason = match (self.reason.as_str(), &self.place) {
            ("", Some(place)) => format!("set in {}:{}", place.source.name(), place.line),
            ("", None) => "set in the file".to_owned(),
            (reason, _) => reason.to_owned(),
        };
        let Change { path, op, before, after, .. } = self;
        json!({"path": path, "op": op.to_string(), "before": before, "after": after, "reason": reason})
    }
}

/// A [`Change`]'s path without the way to the Pod's spec, if it lies in one: `containers[app].image`.
pub fn short_path(path: &str) -> &str {
    POD_SPECS.iter().find_map(|way| path.strip_prefix(way)).unwrap_or(path)
}
