//! The columns of what a cluster is made of, and of what it reports.

use std::collections::BTreeSet;

use kmend_merge::tree::{Name, Value};

use super::column::{AGE, Column, NAME, Row};
use super::words::{self, NONE, UNKNOWN};
use crate::object::Read;

pub(super) const NAMESPACE: &[Column] =
    &[NAME, Column::new("Status", "Its phase.", |row| row.text("status.phase").into()), AGE];

pub(super) const MIGRATION: &[Column] = &[
    NAME.formatted(""),
    Column::new("Resource", "What is migrated.", |row| {
        words::joined([row.text("spec.resource.resource"), row.text("spec.resource.group")], ".").into()
    }),
    Column::new("Status", "How far it has come.", |row| {
        let held = row.items("status.conditions").iter().filter(|condition| condition["status"] == "True");
        let mut kinds = held.map(|condition| condition["type"].text());
        kinds.rfind(|kind| matches!(*kind, "Running" | "Failed" | "Succeeded")).unwrap_or("Unknown").into()
    }),
];

pub(super) const NODE: &[Column] = &[
    NAME,
    Column::new("Status", "Whether it is ready, and takes Pods.", node_status),
    Column::new("Roles", "The roles that its labels name.", roles),
    AGE,
    Column::new("Version", "The kubelet's version.", |row| row.text("status.nodeInfo.kubeletVersion").into()),
    Column::new("Internal-IP", "Its first internal address.", |row| address(row, "InternalIP")).wide(),
    Column::new("External-IP", "Its first external address.", |row| address(row, "ExternalIP")).wide(),
    Column::new("OS-Image", "Its operating system.", |row| node_info(row, "osImage")).wide(),
    Column::new("Kernel-Version", "Its kernel.", |row| node_info(row, "kernelVersion")).wide(),
    Column::new("Container-Runtime", "What runs its containers.", |row| node_info(row, "containerRuntimeVersion"))
        .wide(),
];

pub(super) const EVENT: &[Column] = &[
    Column::new("Last Seen", "How long ago it last happened.", |row| match row.has("series") {
        true => row.since("series.lastObservedTime").into(),
        false if row.has("lastTimestamp") => row.since("lastTimestamp").into(),
        false => first_seen(row),
    }),
    Column::new("Type", "Normal or Warning.", |row| row.text("type").into()),
    Column::new("Reason", "What happened, in a word.", |row| row.text("reason").into()),
    Column::new("Object", "What it happened to.", |row| {
        let kind = row.text("involvedObject.kind").to_lowercase();
        match row.text("involvedObject.name") {
            "" => kind.into(),
            name => format!("{kind}/{name}").into(),
        }
    }),
    Column::new("Subobject", "The part of the object.", |row| row.text("involvedObject.fieldPath").into()).wide(),
    Column::new("Source", "Who reports it.", |row| {
        let component = row.text_or("source.component", row.text("reportingComponent"));
        match row.text_or("source.host", row.text("reportingInstance")) {
            "" => component.into(),
            instance => format!("{component}, {instance}").into(),
        }
    })
    .wide(),
    Column::new("Message", "What happened.", |row| row.text("message").trim().into()),
    Column::new("First Seen", "How long ago it first happened.", first_seen).wide(),
    Column::new("Count", "How often it has happened.", |row| match row.int("count") {
        _ if row.has("series") => row.int("series.count").into(),
        0 => 1.into(),
        count => count.into(),
    })
    .wide(),
    NAME.wide(),
];

pub(super) const COMPONENT_STATUS: &[Column] = &[
    NAME,
    Column::new("Status", "Whether it is healthy.", |row| match row.condition("Healthy")["status"].as_str() {
        Some("True") => "Healthy".into(),
        Some(_) => "Unhealthy".into(),
        None => "Unknown".into(),
    }),
    Column::new("Message", "What it answered.", |row| row.condition("Healthy")["message"].text().into()),
    Column::new("Error", "Why it did not answer.", |row| row.condition("Healthy")["error"].text().into()),
];

pub(super) const API_SERVICE: &[Column] = &[
    NAME,
    Column::new("Service", "The Service that answers for it.", |row| {
        words::or(words::joined([row.text("spec.service.namespace"), row.text("spec.service.name")], "/"), "Local")
    }),
    Column::new("Available", "Whether it answers.", |row| {
        let condition = row.condition("Available");
        match (condition["status"].as_str().unwrap_or("Unknown"), condition["reason"].text()) {
            (status @ "True", _) | (status, "") => status.into(),
            (status, reason) => format!("{status} ({reason})").into(),
        }
    }),
    AGE,
];

pub(super) const LEASE: &[Column] =
    &[NAME, Column::new("Holder", "Who holds it.", |row| row.text("spec.holderIdentity").into()), AGE];

pub(super) const PRIORITY_CLASS: &[Column] = &[
    NAME,
    Column::new("Value", "The priority of its Pods.", |row| row.int("value").into()).typed("integer"),
    Column::new("Global-Default", "Whether Pods without a class get it.", |row| row.flag("globalDefault").into())
        .typed("boolean"),
    AGE,
    Column::new("PreemptionPolicy", "Whether its Pods evict others.", |row| row.text("preemptionPolicy").into()),
];

pub(super) const RUNTIME_CLASS: &[Column] =
    &[NAME, Column::new("Handler", "The runtime's configuration.", |row| row.text("handler").into()), AGE];

pub(super) const RESOURCE_QUOTA: &[Column] = &[
    NAME,
    Column::new("Request", "What is used of each quota on requests and counts.", |row| quotas(row, false)),
    Column::new("Limit", "What is used of each quota on limits.", |row| quotas(row, true)),
    AGE,
];

fn node_status(node: Row) -> Value {
    let readiness = match node.condition("Ready")["status"].as_str() {
        Some("True") => "Ready",
        Some(_) => "NotReady",
        None => "Unknown",
    };
    format!("{readiness}{}", if node.flag("spec.unschedulable") { ",SchedulingDisabled" } else { "" }).into()
}

fn roles(node: Row) -> Value {
    let labels = node.at("metadata.labels");
    let mut roles: BTreeSet<&str> =
        labels.entries().filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/")).collect();
    roles.insert(labels["kubernetes.io/role"].text());
    words::or(words::joined(roles, ","), NONE)
}

fn address(node: Row, ty: &str) -> Value {
    let found = node.items("status.addresses").iter().find(|address| address["type"] == ty);
    found.map_or(NONE, |address| address["address"].text()).into()
}

fn node_info(node: Row, field: &str) -> Value {
    words::or(words::scalar(&node.at("status.nodeInfo")[field]), UNKNOWN)
}

fn first_seen(event: Row) -> Value {
    event.since(if event.has("firstTimestamp") { "firstTimestamp" } else { "eventTime" }).into()
}

fn quotas(quota: Row, on_limits: bool) -> Value {
    let mut hard: Vec<_> =
        quota.at("status.hard").entries().filter(|(name, _)| name.starts_with("limits.") == on_limits).collect();
    hard.sort_by_key(|&(name, _)| name);
    let spell = |(name, most): (&Name, &Value)| {
        format!("{name}: {}/{}", quota.at("status.used")[name].as_str().unwrap_or("0"), most.text())
    };
    hard.into_iter().map(spell).collect::<Vec<_>>().join(", ").into()
}
