//! A ConfigMap or a Secret changes, and Pods that read it only as they start are not restarted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::{Aftermath, Found, Setting, Step};
use crate::checks::finding::{Finding, listed};
use crate::checks::workloads::{Kind, Workload, containers};
use crate::json::{entries, text};
use crate::object::resource::Resource;

/// The kinds whose Pods go on running, and are restarted by a change of the template.
const RESTARTED: [(&str, &str); 3] = [("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet")];

pub(super) fn is_config(resource: &Resource) -> bool {
    resource.group.is_empty() && matches!(resource.kind.as_str(), "ConfigMap" | "Secret")
}

pub(super) fn differ(before: &Value, after: &Value) -> bool {
    ["data", "binaryData"].iter().any(|part| before[part] != after[part])
}

pub(super) fn find<'a>(aftermath: &'a Aftermath, setting: &Setting) -> Vec<Found<'a>> {
    let mut changed: BTreeMap<&str, Configs> = BTreeMap::new();
    for step in aftermath.made().filter(|step| is_config(&step.item.resource) && !step.after.is_null()) {
        let name = [&*step.item.resource.kind, &step.item.name].join("/");
        changed.entry(&step.item.namespace).or_default().insert(name, (step, None));
    }
    for step in aftermath.made() {
        if step.old_pods.as_ref().is_some_and(|pods| pods.keeps_template && !pods.is_replaced)
            && let Some(configs) = changed.get_mut(step.item.namespace.as_str())
        {
            Workload::of(&step.after.value(), &step.item.namespace, None)
                .inspect(|workload| note_reads(workload, configs));
        }
    }
    let mut found = Vec::new();
    for (namespace, mut configs) in changed {
        for item in aftermath.bystanders(setting, &RESTARTED, namespace) {
            Workload::of(&item.object, namespace, None).inspect(|workload| note_reads(workload, &mut configs));
        }
        found.extend(configs.into_values().filter_map(|(_, config)| config?.finding(setting)));
    }
    found
}

/// The changed ones of a namespace, by kind and name. What has changed is worked out once a workload reads one.
type Configs<'a> = HashMap<String, (&'a Step, Option<Box<Changed<'a>>>)>;

struct Changed<'a> {
    step: &'a Step,
    keys: BTreeSet<String>,
    /// Whether it asks Reloader to restart the workloads that search for such objects.
    is_a_match: bool,
    /// The changed keys that running Pods have read, and the workloads of those Pods.
    stale: BTreeSet<String>,
    readers: BTreeSet<String>,
}

fn note_reads(workload: &Workload, configs: &mut Configs) {
    if !matches!(workload.kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet) || workload.is_idle() {
        return;
    }
    for Read { kind, name, key } in reads(&workload.template()["spec"]) {
        let config = configs.get_mut(&[kind, name].join("/"));
        let config = config.map(|(step, config)| config.get_or_insert_with(|| Changed::by(step).into()));
        let Some(config) = config.filter(|config| !is_reloaded(workload, config)) else { continue };
        let stale: Vec<String> = match key {
            Some(key) => config.keys.get(key).into_iter().cloned().collect(),
            None => config.keys.iter().cloned().collect(),
        };
        config.readers.extend((!stale.is_empty()).then(|| workload.to_string()));
        config.stale.extend(stale);
    }
}

/// A part of a ConfigMap or a Secret that a container reads once, as it starts.
struct Read<'a> {
    kind: &'static str,
    name: &'a str,
    /// `None` for all of it.
    key: Option<&'a str>,
}

fn reads(spec: &Value) -> Vec<Read<'_>> {
    let volumes: HashMap<_, _> = entries(&spec["volumes"]).iter().map(|volume| (&volume["name"], volume)).collect();
    let mut reads = Vec::new();
    for (kind, stem) in [("ConfigMap", "configMap"), ("Secret", "secret")] {
        let (by_key, whole) = (format!("{stem}KeyRef"), format!("{stem}Ref"));
        for container in containers(spec) {
            let keyed = entries(&container["env"]).iter().filter_map(|variable| variable["valueFrom"].get(&by_key));
            let sources = keyed.chain(entries(&container["envFrom"]).iter().filter_map(|source| source.get(&whole)));
            reads.extend(sources.map(|source| Read { kind, name: text(&source["name"]), key: source["key"].as_str() }));
            // The kubelet renews a mounted volume, but not a path within one.
            for mount in entries(&container["volumeMounts"]) {
                let Some((path, volume)) = mount["subPath"].as_str().zip(volumes.get(&mount["name"])) else { continue };
                let holders = entries(&volume["projected"]["sources"]).iter().chain([*volume]);
                for source in holders.filter_map(|holder| holder.get(stem)) {
                    let name = source["secretName"].as_str().unwrap_or_else(|| text(&source["name"]));
                    reads.extend(keys_at(source, path).into_iter().map(|key| Read { kind, name, key: Some(key) }));
                }
            }
        }
    }
    reads
}

/// The keys that a volume's source puts at a path, or below it.
fn keys_at<'a>(source: &'a Value, path: &'a str) -> Vec<&'a str> {
    let lies_there = |item: &&Value| {
        text(&item["path"]).strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    match entries(&source["items"]) {
        [] => vec![path],
        items => items.iter().filter(lies_there).map(|item| text(&item["key"])).collect(),
    }
}

/// Whether annotations ask Reloader or Wave to restart the workload when this object changes.
fn is_reloaded(workload: &Workload, config: &Changed) -> bool {
    let kind = config.step.item.resource.kind.to_lowercase();
    [&workload.object["metadata"]["annotations"], &workload.template()["metadata"]["annotations"]].iter().any(|asked| {
        let is_on = |key: &str| asked[key] == "true";
        is_on("reloader.stakater.com/auto")
            || is_on(&format!("{kind}.reloader.stakater.com/auto"))
            || is_on("wave.pusher.com/update-on-config-change")
            || is_on("reloader.stakater.com/search") && config.is_a_match
            || text(&asked[format!("{kind}.reloader.stakater.com/reload")])
                .split(',')
                .any(|name| name.trim() == config.step.item.name)
    })
}

impl<'a> Changed<'a> {
    fn by(step: &'a Step) -> Changed<'a> {
        let (before, after) = (step.before.value(), step.after.value());
        let in_part = |part| {
            let (old, new) = (&before[part], &after[part]);
            let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
            keys.filter(move |&key| old[key] != new[key]).cloned()
        };
        let keys = in_part("data").chain(in_part("binaryData")).collect();
        let is_a_match = after["metadata"]["annotations"]["reloader.stakater.com/match"] == "true";
        Changed { step, keys, is_a_match, stale: BTreeSet::new(), readers: BTreeSet::new() }
    }

    fn finding(self, setting: &Setting) -> Option<Found<'a>> {
        let (keys, readers) = (listed(self.stale.iter().cloned())?, listed(self.readers.iter().cloned())?);
        let message = format!("the Pods of {readers} read {keys} only as they start, and nothing restarts them");
        let fix = "restart them after the apply, or put a checksum of the data into their template";
        let first = self.stale.first()?;
        let written = ["stringData", "binaryData"].into_iter().find(|part| {
            self.step
                .item
                .origin
                .as_ref()
                .is_some_and(|origin| origin.written.root().get(part).and_then(|map| map.get(first)).is_some())
        });
        let place = self.step.place_of(&format!("{}[{first}]", written.unwrap_or("data")));
        let mut finding = Finding::warning("config-change-restarts-nothing", message).with_fix(fix).at(place);
        let words: Vec<&str> =
            ["rollout", "restart"].into_iter().chain(self.readers.iter().map(String::as_str)).collect();
        finding.command = setting.target.command(&words, Some(("-n", &self.step.item.namespace)));
        Some((self.step, finding))
    }
}
