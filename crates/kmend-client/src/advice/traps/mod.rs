//! The traps that a write meets in the live object. Each has its case in `conformance/cases/reports`.
//!
//! Every real write passes through here, so each rule begins with a cheap test, and the merge is worked out only for
//! a rule that gets past it.

mod failures;
mod losses;
mod stays;
mod write;

use std::rc::Rc;

use kmend_api::PatchType;

pub(super) use self::write::{Write, is_controller};
use super::change::short_path;
use super::spot::Spot;
use crate::lint::{self, Finding};
use crate::session::Verb;

/// A message names no more fields than this.
const MOST_NAMED: usize = 6;

pub(super) struct Trap {
    pub(super) finding: Finding,
    /// The labels of the fields that it is about.
    pub(super) fields: Vec<String>,
    /// Whether the write would succeed, and destroy something.
    pub(super) loses_data: bool,
}

impl Trap {
    fn new(id: &'static str, message: String, fix: impl Into<String>) -> Trap {
        Trap { finding: Finding::warning(id, message).with_fix(fix), fields: Vec::new(), loses_data: false }
    }

    /// Says which fields it is about, and points at the first.
    fn about(mut self, write: &Write, spots: &[Rc<Spot>]) -> Trap {
        self.fields = spots.iter().map(|spot| spot.label()).collect();
        self.finding.place = spots.first().and_then(|spot| spot.place(write.origin()));
        self
    }

    fn losing(self) -> Trap {
        Trap { loses_data: true, ..self }
    }
}

/// Every trap that the write meets, those that show in the file alone first.
pub(super) fn find(write: &Write) -> Vec<Trap> {
    let mut traps = in_the_file(write);
    traps.extend(losses::secret_in_last_applied(write));
    if write.live.is_object() && write.verb != (Verb::Replace { force: true }) {
        traps.extend([losses::find, stays::find, failures::find].into_iter().flat_map(|find| find(write)));
    }
    traps
}

fn in_the_file(write: &Write) -> Vec<Trap> {
    let kind = match write.verb {
        Verb::Apply => lint::Write::Apply,
        Verb::ServerSideApply | Verb::Patch(PatchType::Apply) => lint::Write::ServerSideApply,
        Verb::Replace { .. } => lint::Write::Replace,
        Verb::Patch(_) => return Vec::new(),
    };
    let findings = lint::traps(write.item, Some(write.ty), kind).into_iter();
    // With the live object at hand, `stringData` is worth a word only when a key is dropped from it.
    let findings = findings.filter(|finding| finding.id != stays::STRING_DATA).map(|finding| {
        let loses_data = match finding.id {
            "repeated-yaml-key" | "ignored-text" => true,
            "aggregated-role-has-rules" => write.verb == Verb::Apply && write.live["rules"][0].is_object(),
            _ => false,
        };
        Trap { finding, fields: Vec::new(), loses_data }
    });
    findings.collect()
}

/// `a, b and c`, or `None` if there are none.
fn named(spots: &[Rc<Spot>]) -> Option<String> {
    let mut names: Vec<_> = spots.iter().take(MOST_NAMED).map(|spot| short_path(&spot.label()).to_owned()).collect();
    if spots.len() > MOST_NAMED {
        names.push(format!("{} more", spots.len() - MOST_NAMED));
    }
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}
