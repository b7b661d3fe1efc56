//! The defaults of every type in a Pod's spec.

use kmend_merge::tree::json;
use kmend_schema::Gate;

use crate::kinds::common::amounts;
use crate::object::Fields;
use crate::object::ImageReference;
use crate::strategy::TypeDefaults;

const FILE_MODE: i64 = 0o644;

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.PodTemplateSpec", drop_init_annotations),
    ("io.k8s.api.core.v1.PodSpec", default_spec),
    ("io.k8s.api.core.v1.Container", default_container),
    ("io.k8s.api.core.v1.EphemeralContainer", default_container),
    ("io.k8s.api.core.v1.ContainerPort", |port| port.default("protocol", "TCP")),
    ("io.k8s.api.core.v1.ResourceRequirements", |resources| amounts::round_up(resources, &["limits", "requests"])),
    ("io.k8s.api.core.v1.ObjectFieldSelector", |selector| selector.default("apiVersion", "v1")),
    ("io.k8s.api.core.v1.FileKeySelector", |selector| selector.default("optional", false)),
    ("io.k8s.api.core.v1.Probe", default_probe),
    ("io.k8s.api.core.v1.HTTPGetAction", default_http_get),
    ("io.k8s.api.core.v1.GRPCAction", |action| action.default("service", "")),
    ("io.k8s.api.core.v1.Volume", default_volume),
    ("io.k8s.api.core.v1.ConfigMapVolumeSource", default_mode),
    ("io.k8s.api.core.v1.DownwardAPIVolumeSource", default_mode),
    ("io.k8s.api.core.v1.ImageVolumeSource", default_image_volume),
    ("io.k8s.api.core.v1.ProjectedVolumeSource", default_mode),
    ("io.k8s.api.core.v1.SecretVolumeSource", default_mode),
    ("io.k8s.api.core.v1.ServiceAccountTokenProjection", |token| token.default("expirationSeconds", 3600)),
];

/// Init containers were once annotations, which the server still throws away.
pub(crate) fn drop_init_annotations(pod: &mut Fields) {
    let Some(mut meta) = pod.existing("metadata") else { return };
    let Some(mut annotations) = meta.existing("annotations") else { return };
    annotations.retain(|key| {
        let name = key.strip_prefix("pod.beta.kubernetes.io/").or_else(|| key.strip_prefix("pod.alpha.kubernetes.io/"));
        !matches!(name, Some("init-containers" | "init-container-statuses"))
    });
    if annotations.all().is_empty() {
        meta.remove("annotations");
    }
}

fn default_spec(spec: &mut Fields) {
    spec.default("serviceAccountName", spec.get("serviceAccount").clone());
    spec.set("serviceAccount", spec.get("serviceAccountName").clone());
    spec.default("dnsPolicy", "ClusterFirst");
    spec.default("restartPolicy", "Always");
    spec.default("securityContext", json!({}));
    spec.default("terminationGracePeriodSeconds", 30);
    spec.default("schedulerName", "default-scheduler");
    amounts::round_up(spec, &["overhead"]);
}

fn default_container(container: &mut Fields) {
    if !container.has("imagePullPolicy") {
        container.set("imagePullPolicy", pull_policy(container.str("image")));
    }
    container.default("terminationMessagePath", "/dev/termination-log");
    container.default("terminationMessagePolicy", "File");
}

fn default_probe(probe: &mut Fields) {
    probe.default("timeoutSeconds", 1);
    probe.default("periodSeconds", 10);
    probe.default("successThreshold", 1);
    probe.default("failureThreshold", 3);
}

fn default_http_get(action: &mut Fields) {
    action.default("path", "/");
    action.default("scheme", "HTTP");
}

fn default_volume(volume: &mut Fields) {
    if volume.all().keys().all(|key| key == "name") {
        volume.set("emptyDir", json!({}));
    }
}

fn default_image_volume(source: &mut Fields) {
    if source.release().has(Gate::ImageVolume) {
        source.default("pullPolicy", pull_policy(source.str("reference")));
    }
}

fn default_mode(source: &mut Fields) {
    source.default("defaultMode", FILE_MODE);
}

/// The pull policy that an image gets by default. A reference that cannot be read is never taken for `latest`.
fn pull_policy(image: &str) -> &'static str {
    if ImageReference::parse(image).is_some_and(|image| image.means_latest()) { "Always" } else { "IfNotPresent" }
}
