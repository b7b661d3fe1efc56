//! The defaults that a Pod has and a template lacks.

use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use crate::kinds::common::{amounts, resource_names};
use crate::kinds::core::pod_spec::{self, totals};
use crate::object::{Fields, Quantity, Read};
use crate::strategy::TypeDefaults;

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.Pod", default_pod),
    ("io.k8s.api.core.v1.PodStatus", pair_addresses),
    ("io.k8s.api.core.v1.ContainerStatus", |status| amounts::round_up(status, &["allocatedResources"])),
];

pub(super) fn default_pod(pod: &mut Fields) {
    pod_spec::drop_init_annotations(pod);
    let mut spec = pod.object("spec");
    spec.default("enableServiceLinks", true);
    if spec.get("terminationGracePeriodSeconds").int() < 0 {
        spec.set("terminationGracePeriodSeconds", 1);
    }
    let on_host_network = spec.get("hostNetwork").flag();
    for list in ["containers", "initContainers"] {
        for mut container in spec.each(list) {
            request_the_limits(&mut container.object("resources"), |_| true);
            for mut port in container.each("ports").filter(|_| on_host_network) {
                port.default("hostPort", port.get("containerPort").clone());
            }
        }
    }
    if !spec.release().has(Gate::PodLevelResourcesFixDefaulting) {
        default_own_resources(pod);
    }
}

fn request_the_limits(resources: &mut Fields, applies: fn(&str) -> bool) {
    let limits = resources.get("limits").clone();
    for (name, limit) in limits.entries().filter(|(name, _)| applies(name)) {
        resources.object("requests").default(name, limit.clone());
    }
}

/// What a Pod leaves out of its own resources follows from its containers'. With PodLevelResourcesFixDefaulting this
/// waits for admission, which may add containers, and fills in more.
pub(super) fn default_own_resources(pod: &mut Fields) {
    let own = &pod.get("spec")["resources"];
    if own["limits"].is_null() && own["requests"].is_null() {
        return;
    }
    let is_thorough = pod.release().has(Gate::PodLevelResourcesFixDefaulting);
    let [limits, requests] = ["limits", "requests"].map(|side| totals::of_containers(pod.get("spec"), side));
    let mut shared_limits = limits.clone();
    shared_limits.retain(|name, _| {
        let has_limit = |container: &Value| container["resources"]["limits"].get(name).is_some();
        is_thorough && resource_names::is_pod_level(name) && pod_spec::containers_of(pod.get("spec")).all(has_limit)
    });

    let mut spec = pod.object("spec");
    let mut resources = spec.object("resources");
    for (name, limit) in limits.iter().filter(|(name, _)| resource_names::is_huge_pages(name)) {
        if resources.get("requests")[name].is_null() {
            resources.object("limits").default(name, limit.to_string());
        }
    }
    if resources.has("limits") || is_thorough {
        for (name, request) in requests.iter().filter(|(name, _)| matches!(name.as_str(), "cpu" | "memory")) {
            resources.object("requests").default(name, request.to_string());
        }
        request_the_limits(&mut resources, resource_names::is_pod_level);
    }
    for (name, limit) in shared_limits {
        if let Some(request) = resources.get("requests").get(&name).map(Quantity::of) {
            resources.object("limits").default(&name, request.max(limit).to_string());
        }
    }
}

/// A client that knows nothing of a Pod's own resources does not take them away.
pub(super) fn keep_own_resources(pod: &mut Fields, old: Option<&Value>) {
    pod.object("spec").default("resources", old.map(|old| old["spec"]["resources"].clone()));
}

/// `podIP` is the first of `podIPs`, and wins where they differ.
fn pair_addresses(status: &mut Fields) {
    let first: Value = status.get("podIPs")[0]["ip"].clone();
    if !status.has("podIP") {
        status.set("podIP", first);
    } else if *status.get("podIP") != first {
        status.set("podIPs", json!([{"ip": status.get("podIP")}]));
    }
}
