//! What a write takes out of a Pod's spec.

use serde_json::Value;

use super::lists::CONTAINER_LISTS;
use crate::context::Context;
use crate::fields::{Fields, Read};
use crate::kinds::workloads::gates::drop_gated;
use crate::message::Status;

const GATED: &[&str] = &[
    "hostnameOverride",
    "volumes.image",
    "volumes.projected.sources.clusterTrustBundle",
    "volumes.projected.sources.podCertificate",
    "containers.env.valueFrom.fileKeyRef",
    "initContainers.env.valueFrom.fileKeyRef",
    "ephemeralContainers.env.valueFrom.fileKeyRef",
    "containers.restartPolicyRules",
    "initContainers.restartPolicyRules",
    "ephemeralContainers.restartPolicyRules",
];

/// Prepares a Pod, or a template of one.
pub(crate) fn prepare(pod: &mut Fields, old: Option<&Value>) {
    let Some(mut spec) = pod.existing("spec") else { return };
    let old = old.map(|old| &old["spec"]);
    drop_gated(&mut spec, old, GATED);
    for list in CONTAINER_LISTS {
        spec.each(list).for_each(|mut container| drop_stop_signal(&mut container, old.map(|old| &old[list])));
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
