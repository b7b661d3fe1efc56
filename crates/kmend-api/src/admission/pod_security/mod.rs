//! PodSecurity: holds Pods to the standard that their namespace's labels ask for, and warns of templates.

mod baseline;
mod labels;
mod restricted;
mod subject;

use std::collections::BTreeMap;

use kmend_merge::tree::Value;
use kmend_schema::{Gate, Release};

use super::Operation::{Create, Update};
use super::{Attributes, Plugin};
use crate::kinds::core::pod_spec::containers_of;
use crate::object::Read;
use crate::request::Status;
use crate::store::Key;
use labels::{Level, PREFIX, Policy};
use subject::{Breach, Subject};

const WORKLOADS: [&str; 6] = [
    "replicationcontrollers",
    "daemonsets.apps",
    "deployments.apps",
    "replicasets.apps",
    "statefulsets.apps",
    "jobs.batch",
];

pub(super) struct PodSecurity;

impl Plugin for PodSecurity {
    fn name(&self) -> &str {
        "PodSecurity"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let is_write = matches!(attributes.operation, Create | Update);
        let template = match (&*attributes.target.served.group_resource, attributes.subresource()) {
            _ if !is_write => return Ok(()),
            ("namespaces", "") => return judge_namespace(attributes),
            ("pods", "" | "ephemeralcontainers" | "resize") => return judge_pod(attributes),
            ("podtemplates", "") => "template",
            ("cronjobs.batch", "") => "spec.jobTemplate.spec.template",
            (resource, "") if WORKLOADS.contains(&resource) => "spec.template",
            _ => return Ok(()),
        };
        let template = attributes.new.at(template);
        if !template.is_null() {
            warn(&namespace_labels(attributes)?, &template["metadata"], &template["spec"], attributes);
        }
        Ok(())
    }
}

/// Refuses a Pod, or warns of it. An update is judged only if it changes what runs.
fn judge_pod(attributes: &Attributes) -> Result<(), Status> {
    let (metadata, spec) = (&attributes.new["metadata"], &attributes.new["spec"]);
    let images = |spec| containers_of(spec).map(|container| &container["image"]);
    if attributes.old.is_some_and(|old| images(&old["spec"]).eq(images(spec))) {
        return Ok(());
    }
    let labels = namespace_labels(attributes)?;
    if let Some(breaches) = verdict(Policy::enforced(&labels), metadata, spec, attributes.release()) {
        return Err(attributes.forbidden(format_args!("violates {breaches}")));
    }
    warn(&labels, metadata, spec, attributes);
    Ok(())
}

/// The labels of the request's namespace, or null if none of them is for this plug-in.
fn namespace_labels(attributes: &Attributes) -> Result<Value, Status> {
    let record = attributes.store.get(&Key::new("namespaces", "", attributes.namespace()))?;
    let metadata = record.filter(|record| record.mentions(PREFIX)).map(|record| record.metadata()).transpose()?;
    Ok(metadata.map(|mut metadata| metadata["labels"].take()).unwrap_or_default())
}

/// Refuses new labels that cannot be understood.
fn judge_namespace(attributes: &Attributes) -> Result<(), Status> {
    let labels = attributes.new.at("metadata.labels");
    let faults = labels::faults(labels);
    if faults.is_empty() || attributes.old.is_some_and(|old| labels::faults(old.at("metadata.labels")) == faults) {
        return judge_existing_pods(labels, attributes);
    }
    Err(Status::invalid(attributes.target.served.kind(), attributes.name(), faults))
}

/// Warns of the Pods that a namespace holds already, when an update enforces a standard that may be stricter.
fn judge_existing_pods(labels: &Value, attributes: &Attributes) -> Result<(), Status> {
    let Some(old) = attributes.old.map(|old| Policy::enforced(old.at("metadata.labels"))) else { return Ok(()) };
    let new = Policy::enforced(labels);
    if new.level == Level::Privileged || new.level <= old.level && new.minor == old.minor {
        return Ok(());
    }
    let pods = attributes.all_stored("pods", &attributes.name)?;
    let mut by_reason = BTreeMap::<String, Vec<&str>>::new();
    for pod in &pods {
        let titles =
            breaches(new, &pod["metadata"], &pod["spec"], attributes.release()).into_iter().map(|(title, _)| title);
        if let Some(reason) = titles.reduce(|all, title| format!("{all}, {title}")) {
            by_reason.entry(reason).or_default().push(pod.at("metadata.name").text());
        }
    }
    let line = |(reason, names): (String, Vec<&str>)| match names.len() - 1 {
        0 => format!("{}: {reason}", names[0]),
        more => format!("{} (and {more} other {}): {reason}", names[0], subject::plural("pod", more)),
    };
    let mut lines: Vec<String> = by_reason.into_iter().map(line).collect();
    lines.sort_unstable();
    let name = &attributes.name;
    let heading = format!("existing pods in namespace \"{name}\" violate the new PodSecurity enforce level \"{new}\"");
    (!lines.is_empty()).then_some(heading).into_iter().chain(lines).for_each(|line| attributes.warn(line));
    Ok(())
}

fn warn(labels: &Value, metadata: &Value, spec: &Value, attributes: &Attributes) {
    if let Some(breaches) = verdict(Policy::warned_of(labels), metadata, spec, attributes.release()) {
        attributes.warn(format!("would violate {breaches}"));
    }
}

/// The policy and each way in which a Pod falls short of it, if it does.
fn verdict(policy: Policy, metadata: &Value, spec: &Value, release: Release) -> Option<String> {
    let found =
        breaches(policy, metadata, spec, release).into_iter().map(|(title, detail)| format!("{title} ({detail})"));
    let found: Vec<String> = found.collect();
    (!found.is_empty()).then(|| format!("PodSecurity \"{policy}\": {}", found.join(", ")))
}

fn breaches(policy: Policy, metadata: &Value, spec: &Value, release: Release) -> Vec<Breach> {
    // A standard that is newer than the server is the server's latest.
    let minor = policy.minor.unwrap_or(u64::MAX).min(release.minor().into());
    // The gate of 1.34 relaxes every version of the standards. What replaces it relaxes those from v1.35.
    let trusts = minor >= 35 || release.minor() < 35 && release.has(Gate::UserNamespacesPodSecurityStandards);
    let pod = Subject { metadata, spec, minor, is_contained: trusts && spec["hostUsers"] == false };
    match policy.level {
        Level::Privileged => Vec::new(),
        Level::Baseline => baseline::breaches(&pod, false),
        Level::Restricted => [baseline::breaches(&pod, true), restricted::breaches(&pod)].concat(),
    }
}
