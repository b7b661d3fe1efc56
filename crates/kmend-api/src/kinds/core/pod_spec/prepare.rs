//! What a write takes out of a Pod's spec.

use foldhash::HashSet;
use serde_json::Value;

use super::lists::CONTAINER_LISTS;
use crate::kinds::common::feature_gates::drop_gated;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;

const GATED: &[&str] = &[
    "hostnameOverride",
    "volumes.projected.sources.clusterTrustBundle",
    "volumes.projected.sources.podCertificate",
    "containers.env.valueFrom.fileKeyRef",
    "initContainers.env.valueFrom.fileKeyRef",
    "ephemeralContainers.env.valueFrom.fileKeyRef",
    "containers.restartPolicy",
    "ephemeralContainers.restartPolicy",
    "containers.restartPolicyRules",
    "initContainers.restartPolicyRules",
    "ephemeralContainers.restartPolicyRules",
];

/// Prepares a Pod, or a template of one.
pub(crate) fn prepare(pod: &mut Fields, old: Option<&Value>) {
    let Some(mut spec) = pod.existing("spec") else { return };
    let old = old.map(|old| &old["spec"]);
    drop_gated(&mut spec, old, GATED);
    for mut container in spec.each("initContainers").filter(|container| container.str("restartPolicy") != "Always") {
        container.remove("restartPolicy");
    }
    if !old.is_some_and(has_image_volume) {
        drop_image_volumes(&mut spec);
    }
    for list in CONTAINER_LISTS {
        spec.each(list).for_each(|mut container| drop_stop_signal(&mut container, old.map(|old| &old[list])));
    }
}

fn has_image_volume(spec: &Value) -> bool {
    spec["volumes"].items().iter().any(|volume| volume.get("image").is_some())
}

/// Such a volume goes whole, and its mounts with it.
fn drop_image_volumes(spec: &mut Fields) {
    let images = spec.get("volumes").items().iter().filter(|volume| volume.get("image").is_some());
    let names: HashSet<String> = images.map(|volume| volume["name"].text().to_owned()).collect();
    if names.is_empty() {
        return;
    }
    let drop_from = |holder: &mut Fields, list: &str| {
        let kept = holder.get(list).items().iter().filter(|item| !names.contains(item["name"].text()));
        holder.set(list, kept.cloned().collect::<Value>());
    };
    drop_from(spec, "volumes");
    for list in CONTAINER_LISTS {
        spec.each(list).for_each(|mut container| drop_from(&mut container, "volumeMounts"));
    }
}

/// A lifecycle that held nothing but the signal goes with it.
fn drop_stop_signal(container: &mut Fields, old_containers: Option<&Value>) {
    if container.get("lifecycle").get("stopSignal").is_some() {
        drop_gated(container, old_containers, &["lifecycle.stopSignal"]);
        if container.get("lifecycle").is_blank() {
            container.remove("lifecycle");
        }
    }
}

/// Prepares a kind that has its template at `spec.template`.
pub(crate) fn prepare_workload(workload: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if let Some(mut template) = workload.object("spec").existing("template") {
        prepare(&mut template, context.old.map(|old| old.at("spec.template")));
    }
    Ok(())
}
