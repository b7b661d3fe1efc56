//! The traps that a write meets in the live object. Each has its case in `conformance/cases/reports`.
//!
//! Every real write passes through [`before_writing`], so each rule there begins with a cheap test, and the merge is
//! worked out only for a rule that gets past it. What takes a rehearsal is left to a plan, or to a failed write.

pub(crate) mod aftermath;
mod defaults;
mod definitions;
mod failures;
mod former_managers;
mod immutable;
mod losses;
mod removals;
mod safety;
mod stays;
mod takeover;
mod twins;
mod variables;
mod write;

use std::rc::Rc;

use kmend_api::{PatchType, Status};

pub(crate) use self::immutable::says_immutable;
pub(crate) use self::removals::{dependents, of_removal};
use self::safety::Loss;
pub(crate) use self::safety::Safety;
pub(crate) use self::write::{Write, is_controller};
use super::finding::{Finding, listed};
use super::lint;
use crate::fields::change::short_path;
use crate::fields::spot::Spot;
use crate::json::entries;
use crate::session::Verb;

pub(crate) struct Trap {
    pub(crate) finding: Finding,
    /// The labels of the fields that it is about.
    pub(crate) fields: Vec<String>,
    loss: Loss,
}

impl Trap {
    fn new(id: &'static str, message: String, fix: impl Into<String>) -> Trap {
        Trap::of(Finding::warning(id, message).with_fix(fix))
    }

    fn of(finding: Finding) -> Trap {
        Trap { finding, fields: Vec::new(), loss: Loss::Nothing }
    }

    /// Says which fields it is about, and points at the first.
    fn about(mut self, write: &Write, spots: &[Rc<Spot>]) -> Trap {
        self.fields = spots.iter().map(|spot| spot.label()).collect();
        self.finding.place = spots.first().and_then(|spot| spot.place(write.origin()));
        self
    }

    /// Gives the shell line that carries out its fix.
    fn run(mut self, command: Option<String>) -> Trap {
        self.finding.command = command;
        self
    }

    fn losing(self, loss: Loss) -> Trap {
        Trap { loss, ..self }
    }
}

/// Every trap that a planned write meets, those that show in the file alone first.
pub(crate) fn find(write: &Write) -> Vec<Trap> {
    let mut traps = before_writing(write);
    traps.extend(former_managers::keeps_fields(write));
    if write.is_update() {
        match write.refusal() {
            Some(refusal) => traps.extend(behind(write, refusal)),
            None => traps.extend(defaults::stale(write)),
        }
    }
    traps
}

/// The traps that explain why an update is refused.
pub(crate) fn behind(write: &Write, refusal: &Status) -> Option<Trap> {
    let refusal = Some(refusal).filter(|refusal| refusal.code == 422 && write.live.is_object())?;
    failures::emptied_map(write, refusal).or_else(|| immutable::find(write, refusal))
}

/// The traps that cost a write next to nothing unless it meets one.
pub(crate) fn before_writing(write: &Write) -> Vec<Trap> {
    let mut traps = in_the_file(write);
    traps.extend(losses::secret_in_last_applied(write));
    if write.live.is_object() && write.verb != (Verb::Replace { force: true }) {
        traps.extend(
            [losses::find, stays::find, failures::find, variables::find].into_iter().flat_map(|find| find(write)),
        );
        traps.extend(definitions::find(write));
        traps.extend(twins::find(write));
        traps.extend(takeover::by_name(write));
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
        let is_aggregated = finding.id == "aggregated-role-has-rules";
        let loss =
            if finding.loses_text || is_aggregated && wipes_rules(write) { Loss::Unasked } else { Loss::Nothing };
        let command = (is_aggregated && write.last().get("rules").is_some()).then(|| write.disown("rules"));
        Trap { finding, fields: Vec::new(), loss }.run(command.flatten())
    });
    findings.collect()
}

fn wipes_rules(write: &Write) -> bool {
    let kept = || entries(&write.merged()["rules"]);
    write.verb == Verb::Apply && entries(&write.live["rules"]).iter().any(|rule| !kept().contains(rule))
}

/// The paths of these spots, as by [`listed`].
fn named(spots: &[Rc<Spot>]) -> Option<String> {
    listed(spots.iter().map(|spot| short_path(&spot.label()).to_owned()))
}
