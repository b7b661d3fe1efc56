//! Environment variables, and the downward API that volumes share with them.

use foldhash::HashMap;
use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::lists::{all_containers, containers_of};
use crate::kinds::common::{disks, forms, resource_names};
use crate::object::{Quantity, Read};
use crate::validation::{At, Fault, meta, names};

const ONLY_ONE: &str = "may not have more than one field specified at a time";

const VARIABLE_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub(super) const FILE_FIELDS: &[&str] =
    &["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];

pub(super) fn variable(variable: At) {
    variable.field("name").required().format(variable_name);
    let source = variable.field("valueFrom");
    if !source.exists() {
        return;
    }
    source.field("fieldRef").check(|selector| field_selector(selector, VARIABLE_FIELDS));
    source.field("resourceFieldRef").check(|selector| resource_selector(selector, false));
    for name in ["configMapKeyRef", "secretKeyRef"] {
        source.field(name).check(|selector| {
            forms::even_if_empty(selector.field("name"), names::dns_subdomain);
            selector.field("key").required().format(names::config_key);
        });
    }
    source.field("fileKeyRef").check(|selector| {
        selector.field("key").required().format(variable_name);
        selector.field("volumeName").required().format(names::dns_label);
        selector.field("path").required().check(disks::no_backsteps);
    });
    let problem = match source.len() {
        0 if source.release().has(Gate::EnvFiles) => {
            "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef`, `secretKeyRef` or `fileKeyRef`"
        }
        0 => "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
        _ if variable.field("value").exists() => "may not be specified when `value` is not empty",
        1 => return,
        _ => ONLY_ONE,
    };
    source.fault_showing(Fault::Invalid, "", problem);
}

/// A variable's file must lie in an `emptyDir` volume.
pub(super) fn file_volumes(spec: At) {
    let reads_file = |variable: &Value| variable["valueFrom"].get("fileKeyRef").is_some();
    if !containers_of(spec.value()).any(|container| container["env"].items().iter().any(reads_file)) {
        return;
    }
    let volumes = spec.value()["volumes"].items().iter();
    let is_empty_dir: HashMap<&str, bool> =
        volumes.map(|volume| (volume["name"].text(), volume.get("emptyDir").is_some())).collect();
    let variables = all_containers(spec).flat_map(|container| container.field("env").items());
    for variable in variables.filter(|variable| reads_file(variable.value())) {
        let name = variable.field("valueFrom").field("fileKeyRef").field("volumeName");
        match is_empty_dir.get(name.str()) {
            None => name.fault(Fault::NotFound, ""),
            Some(false) => name.invalid("referenced volume must be of type emptyDir"),
            Some(true) => {}
        }
    }
}

fn variable_name(text: &str) -> Vec<String> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'=') {
        return Vec::new();
    }
    vec!["a valid environment variable name must consist only of printable ASCII characters other than '='".to_owned()]
}

pub(super) fn sources(sources: At) {
    for source in sources.items() {
        source.field("prefix").format(variable_name);
        let given = ["configMapRef", "secretRef"].map(|name| {
            let as_prefix = |name: &str| meta::name_prefix(name, names::dns_subdomain);
            source.field(name).check(|reference| _ = reference.field("name").required().format(as_prefix)).exists()
        });
        match given {
            [false, false] => {
                sources.fault_showing(Fault::Invalid, "", "must specify one of: `configMapRef` or `secretRef`")
            }
            [true, true] => sources.fault_showing(Fault::Invalid, "", ONLY_ONE),
            _ => {}
        }
    }
}

pub(super) fn field_selector(selector: At, supported: &[&str]) {
    const NEVER_OFFERED: [&str; 3] = ["spec.restartPolicy", "spec.schedulerName", "status.phase"];
    let path = selector.field("fieldPath").required();
    if !path.exists() {
        return;
    }
    let unknown = |why: &str, what: &str| path.invalid(format_args!("error converting fieldPath: {why}: {what}"));
    let version = selector.field("apiVersion").str();
    let name = if path.str() == "spec.host" { "spec.nodeName" } else { path.str() };
    let keyed = name.strip_suffix("']").and_then(|rest| rest.split_once("['")).filter(|(map, _)| !map.is_empty());
    match keyed {
        _ if version != "v1" => unknown("unsupported pod version", version),
        Some(("metadata.annotations", key)) => forms::part(selector, key, |key| names::qualified(&key.to_lowercase())),
        Some(("metadata.labels", key)) => forms::part(selector, key, names::qualified),
        Some(_) => unknown("field label does not support subscript", name),
        None if [VARIABLE_FIELDS, FILE_FIELDS, &NEVER_OFFERED].iter().any(|known| known.contains(&name)) => {
            if !supported.contains(&name) {
                path.holding(&name.into(), None).unsupported(supported);
            }
        }
        None => unknown("field label not supported", name),
    }
}

pub(super) fn resource_selector(selector: At, needs_container: bool) {
    const KNOWN: &[&str] = &[
        "limits.cpu",
        "limits.ephemeral-storage",
        "limits.memory",
        "requests.cpu",
        "requests.ephemeral-storage",
        "requests.memory",
    ];
    let resource = selector.field("resource");
    let name =
        resource.str().strip_prefix("limits.").or_else(|| resource.str().strip_prefix("requests.")).unwrap_or("");
    let is_pages = resource_names::is_huge_pages(name);
    if needs_container && selector.field("containerName").is_empty() {
        selector.field("containerName").missing("");
    } else if !is_pages {
        resource.required().one_of(KNOWN);
    }

    const BYTES: &[&str] = &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];
    let divisor = selector.field("divisor");
    let (noun, allowed) = match name {
        _ if Quantity::of(divisor.value()).signum() == 0 => return,
        "cpu" => ("cpu", &["1m", "1"][..]),
        "memory" => ("memory", BYTES),
        "ephemeral-storage" => ("local ephemeral storage", BYTES),
        _ if is_pages => ("hugepages", BYTES),
        _ => return,
    };
    if !allowed.contains(&divisor.str()) {
        let allowed = allowed.join(if name == "cpu" { " and " } else { ", " });
        let detail = format_args!("only divisor's values {allowed} are supported with the {noun} resource");
        divisor.fault_showing(Fault::Invalid, resource.str(), detail);
    }
}
