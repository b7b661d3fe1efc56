//! What a write takes out of a Pod's spec: the fields whose feature gates are off.

use foldhash::HashSet;
use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::lists::CONTAINER_LISTS;
use super::restarts;
use crate::kinds::common::feature_gates::{drop_gated, drop_gated_under, is_withheld, uses_under};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;

type Gated = (Gate, &'static [&'static str]);

const IN_SPEC: &[Gated] = &[
    (Gate::EvictionRequestAPI, &["evictionResponders"]),
    (Gate::GenericWorkload, &["schedulingGroup", "workloadRef"]),
    (Gate::HostnameOverride, &["hostnameOverride"]),
];

const IN_CONTAINERS: &[Gated] = &[
    (Gate::EnvFiles, &["env.valueFrom.fileKeyRef"]),
    (Gate::GRPCContainerProbeTLS, &["livenessProbe.grpc.mode", "readinessProbe.grpc.mode", "startupProbe.grpc.mode"]),
    (
        Gate::H2CContainerProbe,
        &[
            "lifecycle.postStart.httpGet.protocol",
            "lifecycle.preStop.httpGet.protocol",
            "livenessProbe.httpGet.protocol",
            "readinessProbe.httpGet.protocol",
            "startupProbe.httpGet.protocol",
        ],
    ),
    (Gate::VolumeBindMountOptions, &["volumeMounts.bindMountOptions"]),
];

const IN_VOLUMES: &[Gated] = &[
    (
        Gate::AtomicWriteVolumeUserFields,
        &[
            "configMap.defaultUser",
            "configMap.items.user",
            "downwardAPI.defaultUser",
            "downwardAPI.items.user",
            "projected.defaultUser",
            "projected.sources.clusterTrustBundle.user",
            "projected.sources.configMap.items.user",
            "projected.sources.downwardAPI.items.user",
            "projected.sources.podCertificate.user",
            "projected.sources.secret.items.user",
            "projected.sources.serviceAccountToken.user",
            "secret.defaultUser",
            "secret.items.user",
        ],
    ),
    (Gate::ClusterTrustBundleProjection, &["projected.sources.clusterTrustBundle"]),
    (Gate::EmptyDirVolumeMode, &["emptyDir.mode"]),
    (Gate::PodCertificateRequest, &["projected.sources.podCertificate"]),
];

/// Prepares a Pod, or a template of one.
pub(crate) fn prepare(pod: &mut Fields, old: Option<&Value>) {
    let Some(mut spec) = pod.existing("spec") else { return };
    let (spec, old) = (&mut spec, old.map(|old| &old["spec"]));
    IN_SPEC.iter().for_each(|(gate, paths)| drop_gated(spec, old, *gate, paths));
    IN_CONTAINERS.iter().for_each(|(gate, paths)| drop_gated_under(spec, old, *gate, &CONTAINER_LISTS, paths));
    if !spec.release().has(Gate::ContainerRestartRules) && !old.is_some_and(restarts::has_own) {
        restarts::drop_own(spec);
    }
    if is_withheld(spec, old, Gate::ContainerStopSignals, |spec| uses_under(spec, &CONTAINER_LISTS, &[STOP_SIGNAL])) {
        CONTAINER_LISTS.iter().for_each(|list| spec.each(list).for_each(drop_stop_signal));
    }
    if spec.has("volumes") {
        IN_VOLUMES.iter().for_each(|(gate, paths)| drop_gated_under(spec, old, *gate, &["volumes"], paths));
        if is_withheld(spec, old, Gate::ImageVolume, |spec| uses_under(spec, &["volumes"], &["image"])) {
            drop_image_volumes(spec);
        }
    }
}

/// Such a volume goes whole, and its mounts with it.
fn drop_image_volumes(spec: &mut Fields) {
    let (images, others): (Vec<Value>, Vec<Value>) =
        spec.get("volumes").items().iter().cloned().partition(|volume| volume.get("image").is_some());
    let names: HashSet<&str> = images.iter().map(|volume| volume["name"].text()).collect();
    spec.set("volumes", others);
    for list in CONTAINER_LISTS {
        for mut container in spec.each(list) {
            let mounts = container.get("volumeMounts").items().iter();
            let kept: Value = mounts.filter(|mount| !names.contains(mount["name"].text())).cloned().collect();
            container.set("volumeMounts", kept);
        }
    }
}

const STOP_SIGNAL: &str = "lifecycle.stopSignal";

/// A lifecycle that held nothing but the signal goes with it.
fn drop_stop_signal(mut container: Fields) {
    let had_signal = container.existing("lifecycle").is_some_and(|mut hooks| !hooks.remove("stopSignal").is_null());
    if had_signal && container.get("lifecycle").is_blank() {
        container.remove("lifecycle");
    }
}

/// Prepares a kind that has its template at `spec.template`.
pub(crate) fn prepare_workload(workload: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if let Some(mut template) = workload.object("spec").existing("template") {
        prepare(&mut template, context.old.map(|old| old.at("spec.template")));
    }
    Ok(())
}
