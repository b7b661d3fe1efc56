//! The resources: those that the reference's discovery lists, and those that a gate or a later release adds.

use std::fmt::Write;
use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Result, items, text, texts};

pub(crate) struct Resource {
    pub(crate) api_version: String,
    pub(crate) minors: RangeInclusive<u8>,
    gate: Option<&'static str>,
    /// What discovery says of it, and of its subresources.
    listed: Value,
    subresources: Vec<Value>,
}

const LATER: u8 = u8::MAX;
const NAMESPACED: u8 = 1;
const STATUS: u8 = 2;

/// The API version, the kind, its traits, the releases that serve it, the gate, and the version that is stored.
type Added = (&'static str, &'static str, u8, RangeInclusive<u8>, &'static str, &'static str);

const POLICY: &str = "MutatingAdmissionPolicy";
const BINDING: &str = "MutatingAdmissionPolicyBinding";
const ADDED: [Added; 8] = [
    ("admissionregistration.k8s.io/v1beta1", POLICY, 0, 34..=35, POLICY, "v1beta1"),
    ("admissionregistration.k8s.io/v1beta1", BINDING, 0, 34..=35, POLICY, "v1beta1"),
    ("admissionregistration.k8s.io/v1", POLICY, 0, 36..=LATER, POLICY, "v1"),
    ("admissionregistration.k8s.io/v1", BINDING, 0, 36..=LATER, POLICY, "v1"),
    ("certificates.k8s.io/v1", "ClusterTrustBundle", 0, 37..=LATER, "ClusterTrustBundle", "v1beta1"),
    (
        "certificates.k8s.io/v1",
        "PodCertificateRequest",
        NAMESPACED | STATUS,
        37..=LATER,
        "PodCertificateRequest",
        "v1beta1",
    ),
    ("resource.k8s.io/v1", "DeviceTaintRule", STATUS, 37..=LATER, "DRADeviceTaintRules", "v1beta2"),
    ("storagemigration.k8s.io/v1", "StorageVersionMigration", STATUS, 37..=LATER, "StorageVersionMigrator", "v1beta1"),
];

/// In discovery's order. A new group comes last.
pub(crate) fn all(discovery: &Value) -> Vec<Resource> {
    let mut all = Vec::new();
    for list in items(discovery) {
        for listed in items(&list["resources"]).filter(|resource| !text(&resource["name"]).contains('/')) {
            let prefix = format!("{}/", text(&listed["name"]));
            let subresources = items(&list["resources"]).filter(|part| text(&part["name"]).starts_with(&prefix));
            let (api_version, subresources) = (text(&list["groupVersion"]).into(), subresources.cloned().collect());
            all.push(Resource { api_version, minors: 0..=LATER, gate: None, listed: listed.clone(), subresources });
        }
    }
    let mut groups: Vec<String> = all.iter().map(|resource| resource.group().to_owned()).collect();
    groups.dedup();
    all.extend(ADDED.into_iter().map(added));
    all.sort_by_key(|resource| {
        let group = groups.iter().position(|group| group == resource.group()).unwrap_or(groups.len());
        let version = resource.version();
        (
            group,
            version.contains("beta"),
            std::cmp::Reverse(version.to_owned()),
            text(&resource.listed["name"]).to_owned(),
        )
    });
    all
}

fn added((api_version, kind, traits, minors, gate, stored): Added) -> Resource {
    let singular = kind.to_lowercase();
    let plural = singular.strip_suffix('y').map_or(format!("{singular}s"), |stem| format!("{stem}ies"));
    let group = api_version.split_once('/').unwrap_or_default().0;
    let listed = json!({
        "name": plural, "singularName": singular, "kind": kind, "namespaced": traits & NAMESPACED != 0,
        "categories": (gate == POLICY).then_some(["api-extensions"]),
        "verbs": ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"],
        "storageVersionHash": BASE64_STANDARD.encode(&Sha256::digest(format!("{group}/{stored}/{kind}"))[..8]),
    });
    let status = json!({"name": "/status", "kind": kind, "verbs": ["get", "patch", "update"]});
    let subresources = (traits & STATUS != 0).then_some(status).into_iter().collect();
    Resource { api_version: api_version.into(), minors, gate: Some(gate), listed, subresources }
}

impl Resource {
    fn group(&self) -> &str {
        self.api_version.split_once('/').unwrap_or_default().0
    }

    fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    /// The API version and kind of all that it carries: its objects, their list, and its subresources' bodies.
    pub(crate) fn kinds(&self) -> Vec<(String, String)> {
        let kind = text(&self.listed["kind"]);
        let mut kinds = vec![(self.api_version.clone(), kind.to_owned())];
        if texts(&self.listed["verbs"]).contains(&"list") {
            kinds.push((self.api_version.clone(), format!("{kind}List")));
        }
        for part in self.subresources.iter().filter(|part| part["group"].is_string()) {
            kinds.push((format!("{}/{}", text(&part["group"]), text(&part["version"])), text(&part["kind"]).into()));
        }
        kinds
    }

    fn row(&self) -> Result<String> {
        let Resource { api_version, minors, gate, listed, subresources } = self;
        let (group, version) = (self.group(), self.version());
        let [plural, singular, kind, hash] =
            ["name", "singularName", "kind", "storageVersionHash"].map(|name| text(&listed[name]));
        let [short_names, categories, verbs] = ["shortNames", "categories", "verbs"].map(|name| texts(&listed[name]));
        let gate = gate.map_or("None".to_owned(), |gate| format!("Some(Gate::{gate})"));
        let mut row = format!("    ({minors:?}, Resource {{\n");
        writeln!(row, "        group: {group:?}, version: {version:?}, api_version: {api_version:?},")?;
        writeln!(row, "        kind: {kind:?}, plural: {plural:?}, singular: {singular:?}, ty: &ANY, gate: {gate},")?;
        writeln!(row, "        short_names: &{short_names:?}, categories: &{categories:?},")?;
        writeln!(row, "        namespaced: {}, storage_version_hash: {hash:?},", listed["namespaced"])?;
        writeln!(row, "        verbs: &{verbs:?},")?;
        writeln!(row, "        subresources: &[{}],\n    }}),", subresources.iter().map(part).collect::<String>())?;
        Ok(row)
    }
}

fn part(listed: &Value) -> String {
    let [name, group, version, kind] = ["name", "group", "version", "kind"].map(|name| text(&listed[name]));
    let (name, verbs) = (name.split_once('/').unwrap_or_default().1, texts(&listed["verbs"]));
    let facts = format!("name: {name:?}, group: {group:?}, version: {version:?}, kind: {kind:?}, verbs: &{verbs:?}");
    format!("\n            Subresource {{ {facts} }},")
}

pub(crate) fn code(resources: &[Resource]) -> Result<String> {
    let rows = resources.iter().map(Resource::row).collect::<Result<String>>()?;
    Ok(format!(
        "use std::ops::RangeInclusive;\n\nuse crate::types::ANY;\nuse crate::{{Gate, Resource, Subresource}};\n\n\
         /// The minor versions that have each resource. Its `ty` is filled in for each of them.\n\
         pub(crate) static RESOURCES: [(RangeInclusive<u8>, Resource); {}] = [\n{rows}];\n",
        resources.len()
    ))
}
