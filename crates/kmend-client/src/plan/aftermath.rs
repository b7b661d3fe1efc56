//! Adds the traps to a plan that show only when all of it has been played.

use std::collections::{HashMap, HashSet};

use super::{Action, Planned};
use crate::checks::finding::Finding;
use crate::checks::traps::aftermath::{self, Address, Aftermath, Setting};
use crate::input::selection::Selection;
use crate::object::item::Item;
use crate::session::Session;
use crate::verbs::apply::Prune;

fn address(plan: &Planned) -> Address {
    aftermath::address(&plan.resource, &plan.namespace, &plan.name)
}

pub(super) fn add(aftermath: &Aftermath, setting: &Setting, plans: &mut [Planned]) {
    let findings = aftermath.findings(setting);
    if !findings.is_empty() {
        let places: HashMap<_, _> = plans.iter().map(address).zip(0..).collect();
        for (at, finding) in findings.into_iter().filter_map(|(about, finding)| Some((*places.get(&about)?, finding))) {
            plans[at].findings.push(finding);
        }
    }
}

/// The objects that `--prune` misses, each with its finding.
pub(super) fn unpruned(
    reader: &Session,
    selection: &Selection,
    prune: &Prune,
    plans: &[Planned],
) -> Vec<(Item, Finding)> {
    let addresses = |deleted: bool| -> HashSet<_> {
        plans.iter().filter(|plan| (plan.action == Action::Delete) == deleted).map(address).collect()
    };
    aftermath::left_behind(reader, selection, prune, &addresses(false), &addresses(true))
}
