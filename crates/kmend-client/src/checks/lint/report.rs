//! What lint found, and how the findings of several builds and releases become one list.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use super::answers::REFUSED;
use crate::checks::finding::{Finding, Severity};

/// What lint found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The findings, file by file and from the top down.
    pub findings: Vec<Finding>,
    /// How many objects were checked. One that two builds share counts twice.
    pub objects: usize,
    /// How many objects there are of each kind that the files use but do not define, as `Kind.group`.
    /// Only their YAML and their metadata were checked.
    pub undefined: BTreeMap<String, usize>,
    /// How many files were checked as they are written.
    pub files: usize,
    /// How many results of Kustomize or of a command were checked.
    pub builds: usize,
    /// The files in folders that were not checked.
    pub passed_over: PassedOver,
    /// How many findings a comment or the settings have silenced.
    pub ignored: usize,
}

/// How many files were passed over, for each reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedOver {
    /// YAML or JSON that is no manifest.
    pub others: usize,
    /// Templates, such as a chart's.
    pub templates: usize,
    /// Kustomize's patches and components that no build uses.
    pub patches: usize,
    /// Files of which SOPS has encrypted too much to tell what they hold.
    pub encrypted: usize,
}

impl Report {
    /// How many findings are this bad.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

pub(super) fn file_of(finding: &Finding) -> Option<&str> {
    finding.place.as_ref().map(|place| place.source.name())
}

/// Each distinct finding once, with the labels of the lists that have it.
pub(super) fn tally<L: Copy + PartialEq>(lists: Vec<(L, Vec<Finding>)>) -> Vec<(Finding, Vec<L>)> {
    let (mut tallied, mut seen) = (Vec::<(Finding, Vec<L>)>::new(), HashMap::new());
    for (label, findings) in lists {
        for finding in findings {
            let file = file_of(&finding).map(str::to_owned);
            match seen.entry((file, finding.position(), finding.id, finding.message.clone())) {
                Entry::Vacant(slot) => {
                    slot.insert(tallied.len());
                    tallied.push((finding, vec![label]));
                }
                Entry::Occupied(slot) => {
                    let labels = &mut tallied[*slot.get()].1;
                    labels.extend(Some(label).filter(|label| labels.last() != Some(label)));
                }
            }
        }
    }
    tallied
}

/// Drops the server's word on a place that lint has explained itself.
pub(super) fn drop_explained(findings: &mut Vec<Finding>) {
    let place = |finding: &Finding| (file_of(finding).map(str::to_owned), finding.position());
    let own = findings.iter().filter(|finding| finding.id != REFUSED && finding.severity == Severity::Error);
    let explained: HashSet<_> = own.map(place).collect();
    findings.retain(|finding| finding.id != REFUSED || !explained.contains(&place(finding)));
}

/// Puts findings in the order of the `named` files, then of the other files' paths, and within each from the top down.
pub(super) fn sort<'a>(findings: &mut [Finding], named: impl Iterator<Item = &'a str>) {
    let ranks: HashMap<&str, usize> = named.zip(0..).collect();
    let rank = |name: &str| ranks.get(name).copied().ok_or_else(|| PathBuf::from(name.trim_start_matches("./")));
    findings.sort_by_cached_key(|one| (file_of(one).map(rank), one.position(), one.id == REFUSED, one.severity));
}

/// Tells of each webhook once, at the first object that it matches.
pub(super) fn fold_webhooks(findings: &mut Vec<Finding>) {
    let is_of_a_webhook = |finding: &Finding| finding.id == "webhook-not-called";
    let mut counts: HashMap<String, usize> = HashMap::new();
    for finding in findings.iter().filter(|finding| is_of_a_webhook(finding)) {
        *counts.entry(finding.message.clone()).or_default() += 1;
    }
    findings.retain_mut(|finding| match is_of_a_webhook(finding).then(|| counts.remove(&finding.message)) {
        Some(Some(count @ 2..)) => {
            finding.message += &format!(" (and for {} more)", count - 1);
            true
        }
        Some(None) => false,
        _ => true,
    });
}
