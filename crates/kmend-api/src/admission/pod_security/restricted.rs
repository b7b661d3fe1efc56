//! What the restricted standard asks beyond the baseline.

use std::collections::BTreeSet;

use kmend_merge::tree::Value;

use super::subject::{Breach, Subject, listed, named, plural, quoted, uses};
use crate::object::Read;

const SOURCES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

pub(super) fn breaches(pod: &Subject) -> Vec<Breach> {
    let is_exempt = pod.minor >= 25 && pod.spec["os"]["name"] == "windows";
    let on_linux_since = |minor: u64, detail: Option<String>| detail.filter(|_| pod.minor >= minor && !is_exempt);
    let escalation = pod.containers_setting("allowPrivilegeEscalation", |allows| *allows != false);
    let as_root = pod.anyone_setting("runAsUser", |user| *user == 0).says("must not set runAsUser=0");
    let unconfined =
        pod.unconfined().or_else(|| unset(pod, "seccompProfile.type", r#" to "RuntimeDefault" or "Localhost""#));
    let may_be_root = pod
        .anyone_setting("runAsNonRoot", |forbids| *forbids == false)
        .says("must not set securityContext.runAsNonRoot=false");
    listed([
        (
            "allowPrivilegeEscalation != false",
            on_linux_since(8, escalation.says("must set securityContext.allowPrivilegeEscalation=false")),
        ),
        ("unrestricted capabilities", on_linux_since(22, capabilities(pod))),
        ("procMount", pod.unmasked().filter(|_| pod.minor >= 35)),
        ("restricted volume types", volumes(pod.spec)),
        (
            "runAsNonRoot != true",
            may_be_root.or_else(|| unset(pod, "runAsNonRoot", "=true")).filter(|_| !pod.is_contained),
        ),
        ("runAsUser=0", as_root.filter(|_| pod.minor >= 23 && !pod.is_contained)),
        ("seccompProfile", on_linux_since(19, unconfined)),
    ])
}

/// The containers that have no setting at `path`, unless the Pod has it for them.
fn unset(pod: &Subject, path: &str, wanted: &str) -> Option<String> {
    let lacking = pod.containers_setting(path, Value::is_null).says(format!("must set securityContext.{path}{wanted}"));
    lacking.filter(|_| pod.spec["securityContext"].at(path).is_null()).map(|sentence| format!("pod or {sentence}"))
}

fn capabilities(pod: &Subject) -> Option<String> {
    let keeping =
        pod.containers_setting("capabilities.drop", |dropped| !dropped.items().iter().any(|name| name == "ALL"));
    let sentences = [
        keeping.says(r#"must set securityContext.capabilities.drop=["ALL"]"#),
        pod.added_capabilities(&["NET_BIND_SERVICE"]),
    ];
    sentences.into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
}

fn volumes(spec: &Value) -> Option<String> {
    let (mut names, mut sources) = (Vec::new(), BTreeSet::new());
    for volume in spec["volumes"].items() {
        if let Some((source, _)) = volume.entries().find(|(key, _)| *key != "name" && !SOURCES.contains(&key.as_str()))
        {
            names.push(volume["name"].text().to_owned());
            sources.insert(source.to_string());
        }
    }
    let noun = plural("restricted volume type", sources.len());
    names.first().map(|_| format!("{} {} {noun} {}", named("volume", &names), uses(names.len()), quoted(&sources)))
}
