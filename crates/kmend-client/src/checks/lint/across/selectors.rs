//! Selectors that miss the very workload that they were written for.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{Scope, name_of, pod_in};
use crate::checks::finding::Finding;
use crate::checks::lint::file::group_kind;
use crate::checks::lint::unknown::holds_unknown;
use crate::input::manifest::Manifest;
use crate::json::{entries, text};
use crate::suggestion::nearest;

/// The labels that Kubernetes' controllers, or Argo Rollouts, give a Pod beyond those of its template.
const ADDED_LATER: [&str; 10] = [
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-completion-index",
    "batch.kubernetes.io/job-name",
    "controller-revision-hash",
    "controller-uid",
    "job-name",
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "statefulset.kubernetes.io/pod-name",
];

/// What people add to a name to tell an object's kind.
const SUFFIXES: [&str; 7] = ["-deploy", "-deployment", "-headless", "-netpol", "-pdb", "-service", "-svc"];

/// A misspelt label is looked for in this many workloads before a selector, and as many after it.
const NEARBY: usize = 16;

/// An object that is a Pod, or makes Pods.
#[derive(Clone, Copy)]
pub(super) struct Workload<'a> {
    pub object: &'a Value,
    pub pod: &'a Value,
    namespace: &'a str,
    /// Its place among the objects.
    position: usize,
}

impl<'a> Workload<'a> {
    fn labels(&self) -> &'a Value {
        &self.pod["metadata"]["labels"]
    }

    /// The pairs of a selector that its Pods lack.
    fn lacks<'s>(&self, selector: &[Pair<'s>]) -> Vec<Pair<'s>> {
        selector.iter().copied().filter(|(key, value)| self.labels()[key] != *value).collect()
    }
}

type Pair<'a> = (&'a str, &'a str);

#[derive(Default)]
pub(super) struct Workloads<'a> {
    all: Vec<Workload<'a>>,
    by_label: HashMap<(&'a str, Pair<'a>), Vec<usize>>,
    by_stem: HashMap<(&'a str, &'a str), Vec<usize>>,
}

impl<'a> Workloads<'a> {
    pub(super) fn add(&mut self, object: &'a Value, namespace: &'a str, position: usize) {
        let Some((_, pod)) = pod_in(object) else { return };
        let workload = Workload { object, pod, namespace, position };
        for (key, value) in workload.labels().as_object().into_iter().flatten() {
            self.by_label.entry((namespace, (key, text(value)))).or_default().push(self.all.len());
        }
        self.by_stem.entry((namespace, stem(object))).or_default().push(self.all.len());
        self.all.push(workload);
    }

    /// Those whose Pods have all of these labels.
    pub(super) fn selected(&self, namespace: &'a str, selector: &[Pair<'a>]) -> impl Iterator<Item = &Workload<'a>> {
        let with = |&pair: &Pair<'a>| self.by_label.get(&(namespace, pair)).map_or(&[][..], Vec::as_slice);
        let fewest = selector.iter().map(with).min_by_key(|some| some.len()).unwrap_or_default();
        fewest.iter().map(|&at| &self.all[at]).filter(|workload| workload.lacks(selector).is_empty())
    }

    fn namesakes(&self, namespace: &'a str, object: &'a Value) -> &[usize] {
        self.by_stem.get(&(namespace, stem(object))).map_or(&[], Vec::as_slice)
    }

    fn near(&self, position: usize) -> &[Workload<'a>] {
        let middle = self.all.partition_point(|workload| workload.position < position);
        &self.all[middle.saturating_sub(NEARBY)..self.all.len().min(middle + NEARBY)]
    }
}

fn stem(object: &Value) -> &str {
    let name = name_of(object);
    SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// The labels that a selector asks of a template. `None` if there are none, or if that cannot be told yet.
pub(super) fn pairs(selector: &Value) -> Option<Vec<Pair<'_>>> {
    let labels: &Map<_, _> = selector.as_object().filter(|_| !holds_unknown(selector))?;
    let own = labels.iter().filter(|(key, _)| !ADDED_LATER.contains(&key.as_str()));
    let pairs: Option<Vec<Pair>> = own.map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect();
    pairs.filter(|pairs| !pairs.is_empty())
}

/// A selector that matches no Pod of the build, beside a workload that has its name or all but its spelling.
pub(super) fn selects_nothing<'a>(manifest: &'a Manifest, position: usize, scope: &Scope<'a>) -> Option<Finding> {
    let (object, spec) = (&manifest.object, &manifest.object["spec"]);
    let simple =
        |selector: &'a Value| entries(&selector["matchExpressions"]).is_empty().then(|| &selector["matchLabels"]);
    let (field, selector) = match group_kind(object) {
        ("", "Service") if spec["type"] != "ExternalName" => ("spec.selector", &spec["selector"]),
        ("policy", "PodDisruptionBudget") => ("spec.selector.matchLabels", simple(&spec["selector"])?),
        ("networking.k8s.io", "NetworkPolicy") => ("spec.podSelector.matchLabels", simple(&spec["podSelector"])?),
        _ => return None,
    };
    let (selector, namespace, own) = (pairs(selector)?, scope.own.namespace_of(object), &scope.own.workloads);
    if own.selected(namespace, &selector).next().is_some() {
        return None;
    }
    let around = scope.around.map(|index| &index.workloads);
    let is_met_elsewhere = around.is_some_and(|around| around.selected(namespace, &selector).next().is_some());
    let namesake = match (own.namesakes(namespace, object), around) {
        ([first, ..], _) => Some(&own.all[*first]),
        (_, Some(around)) if !is_met_elsewhere => match around.namesakes(namespace, object) {
            [only] => Some(&around.all[*only]),
            _ => None,
        },
        _ => None,
    };
    let is_misspelt = |workload: &&Workload| {
        let is_slip = || matches!(workload.lacks(&selector)[..], [pair] if is_slip(pair, workload.labels()));
        workload.namespace == namespace && !is_met_elsewhere && is_slip()
    };
    // A database's members are often given their roles as labels, while they run.
    let may_gain_labels = |workload: &Workload| {
        let lacking = workload.lacks(&selector);
        let is_new =
            |&(key, value): &Pair| workload.labels()[key].is_null() && !is_slip((key, value), workload.labels());
        workload.object["kind"] == "StatefulSet" && lacking.len() < selector.len() && lacking.iter().all(is_new)
    };
    let meant = namesake.filter(|one| !may_gain_labels(one)).or_else(|| own.near(position).iter().find(is_misspelt))?;
    if holds_unknown(meant.labels()) {
        return None;
    }
    let (key, value) = *meant.lacks(&selector).first()?;
    let (kind, name) = (text(&meant.object["kind"]), name_of(meant.object));
    let has = meant.labels()[key].as_str().map_or(format!("has no label `{key}`"), |own| format!("has `{key}: {own}`"));
    let pod = if kind == "Pod" { "the" } else { "a Pod of the" };
    let message =
        format!("{field} matches no Pod in the files: it asks for `{key}: {value}`, and {pod} {kind} `{name}` {has}");
    let finding = Finding::warning("selects-nothing", message).with_fix("select the labels that the Pods have");
    Some(finding.at(manifest.origin.place_of(&format!("{field}[{key}]"))))
}

/// Whether the labels have this pair, but for a slip of the pen. Names that differ by a number, as `v1` and `v2`, or
/// by a last letter of its own, as `web-a` and `web-b`, are meant to.
fn is_slip((key, value): Pair, labels: &Value) -> bool {
    let is_near = |written: &str, meant: &str| {
        let series = |name: &str| {
            let stem = name.rsplit_once('-').filter(|(_, last)| last.len() == 1).map_or(name, |(stem, _)| stem);
            stem.replace(|c: char| c.is_ascii_digit(), "")
        };
        let is_one_slip = strsim::osa_distance(written, meant) == 1 && written.len().max(meant.len()) > 3;
        (is_one_slip || written.eq_ignore_ascii_case(meant)) && series(written) != series(meant)
    };
    match labels[key].as_str() {
        Some(own) => is_near(value, own),
        None => {
            let keys = labels.as_object().into_iter().flatten().filter(|(_, own)| *own == value);
            nearest(key, keys.map(|(key, _)| key.as_str())).is_some()
        }
    }
}
