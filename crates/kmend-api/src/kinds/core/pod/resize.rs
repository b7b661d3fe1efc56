//! The subresource `resize`, which changes the CPU and memory of a running Pod.

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::ephemeral::{EPHEMERAL_CONTAINERS, take_spec};
use super::{defaults, validate};
use crate::kinds::core::pod_spec::annotations::{is_static, refuse_pod};
use crate::kinds::core::pod_spec::{is_sidecar, totals};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Subresource};
use crate::validation::{At, Fault};

pub(super) const RESIZE: Subresource =
    Subresource { name: "resize", prepare: keep_sizes, validate, ..EPHEMERAL_CONTAINERS };

const SIDES: [&str; 2] = ["requests", "limits"];
const ONLY_SIZES: &str = "only cpu and memory resources are mutable";

/// Containers that were added, removed, renamed or reordered stay so, for validation to refuse.
fn keep_sizes(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let mut sent = take_spec(pod, context);
    let mut spec = pod.object("spec");
    for list in ["initContainers", "containers"] {
        let sent = sent[list].take();
        if sent.items().len() != spec.get(list).items().len() {
            spec.set(list, sent);
            continue;
        }
        for (mut container, sent) in spec.each(list).zip(sent.items()) {
            for name in ["name", "resources", "resizePolicy"] {
                container.set(name, sent[name].clone());
            }
        }
    }
    if context.release.has(Gate::InPlacePodLevelResourcesVerticalScaling) {
        spec.set("resources", sent["resources"].take());
    }
    if context.release.has(Gate::PodLevelResourcesFixDefaulting) {
        defaults::keep_own_resources(pod, context.old);
        defaults::default_own_resources(pod);
    }
    Ok(())
}

fn validate(pod: At) {
    let (spec, old, release) = (pod.field("spec"), pod.old().unwrap_or(&Value::Null), pod.release());
    let own = spec.field("resources");
    let has_own = [own.value(), &old["spec"]["resources"]].iter().any(|own| !own.is_blank());
    if has_own && release.minor() < 35 {
        return refuse_pod(pod, "pods with pod-level resources cannot be resized");
    } else if is_static(pod.field("metadata")) {
        return refuse_pod(pod, "static pods cannot be resized");
    } else if spec.value()["os"]["name"] == "windows" {
        return refuse_pod(pod, "windows pods cannot be resized");
    }
    validate::whole(pod);
    let class = old.at("status.qosClass").as_str().unwrap_or(totals::qos_class(&old["spec"], release));
    if totals::qos_class(spec.value(), release) != class {
        spec.fault_showing(Fault::Invalid, class, "Pod QOS Class may not change as a result of resizing");
    }
    let running =
        old.at("status.containerStatuses").items().iter().find(|status| !status["state"]["running"].is_null());
    if running.is_some_and(|status| status["resources"].is_null()) {
        spec.forbidden("Pod running on node without support for resize");
    }
    if has_own && !release.has(Gate::InPlacePodLevelResourcesVerticalScaling) {
        let detail = "resize of pods with pod-level resources is forbidden when \
            InPlacePodLevelResourcesVerticalScalingEnabled feature gate is disabled";
        return refuse_pod(pod, detail);
    } else if has_own {
        own_sizes(spec);
    }
    let faults = pod.faults();
    for list in ["containers", "initContainers"] {
        same_order(spec.field(list), list);
    }
    if pod.faults() == faults {
        container_sizes(spec);
    }
    // An empty `resources` may neither come nor go.
    if pod.faults() == 0 && !has_own && own.changed() {
        spec.forbidden(ONLY_SIZES);
    }
}

fn own_sizes(spec: At) {
    let own = spec.field("resources");
    if !own.exists() {
        return own.forbidden("pod-level resources cannot be removed");
    }
    none_removed(own, "pod-level resource");
    if changes_more_than_size(own) {
        spec.forbidden(format_args!("{ONLY_SIZES} at pod-level"));
    }
}

fn same_order(containers: At, list: &str) {
    if containers.len() != containers.old().map_or(0, |old| old.items().len()) {
        return containers.forbidden(format_args!("{list} may not be added or removed on resize"));
    }
    for name in containers.items().map(|container| container.field("name")).filter(|name| name.changed()) {
        name.forbidden(format_args!("{list} may not be renamed or reordered on resize"));
    }
}

fn container_sizes(spec: At) {
    let (regular, init, release) = (spec.field("containers"), spec.field("initContainers"), spec.release());
    let is_resizable =
        |init: &At| is_sidecar(init.value()) || release.has(Gate::InPlacePodVerticalScalingInitContainers);
    let overreaches = |container: At| {
        container.field("resizePolicy").changed() || changes_more_than_size(container.field("resources"))
    };
    for container in init.items().filter(is_resizable).chain(regular.items()) {
        none_removed(container.field("resources"), "resource");
    }
    regular.items().filter(|container| overreaches(*container)).for_each(|_| spec.forbidden(ONLY_SIZES));
    for container in init.items().filter(|container| container.changed()) {
        if !is_resizable(&container) {
            spec.forbidden("resources for non-sidecar init containers are immutable");
            continue;
        } else if overreaches(container) && release.minor() >= 36 {
            container.forbidden("only cpu and memory resources for init or sidecar containers are mutable");
        } else if overreaches(container) {
            spec.forbidden("only cpu and memory resources for sidecar containers are mutable");
        }
        let policies = container.value()["resizePolicy"].items().iter().filter(|_| !is_sidecar(container.value()));
        for _ in policies.filter(|policy| policy["restartPolicy"] == "RestartContainer") {
            container
                .forbidden("non-sidecar init containers with a resize policy of RestartContainer cannot be resized");
        }
    }
}

fn none_removed(resources: At, noun: &str) {
    for side in SIDES {
        let amounts = resources.field(side);
        if amounts.old().is_some_and(|old| old.entries().any(|(name, _)| amounts.value()[name].is_null())) {
            amounts.forbidden(format_args!("{noun} {side} cannot be removed"));
        }
    }
}

/// Before 1.35, a container with no requests, or no limits, could get them for any resource.
fn changes_more_than_size(resources: At) -> bool {
    let changes_other = |amounts: At| {
        let old = amounts.old().unwrap_or(&Value::Null);
        let mut names = amounts.value().entries().chain(old.entries()).map(|(name, _)| name.as_str());
        (!old.is_null() || amounts.release().minor() >= 35)
            && names.any(|name| !matches!(name, "cpu" | "memory") && amounts.key(name).changed())
    };
    resources.field("claims").changed() || SIDES.iter().any(|side| changes_other(resources.field(side)))
}
