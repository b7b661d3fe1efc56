//! The subresources that change a running Pod's spec: `ephemeralcontainers` and `resize`.

use std::collections::HashMap;

use serde_json::Value;

use super::validate;
use crate::go::Quoted;
use crate::kinds::common::go_form;
use crate::kinds::core::pod_spec::annotations::{is_static, refuse_pod};
use crate::kinds::core::pod_spec::{self, is_sidecar, totals};
use crate::object::equality::same;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Subresource};
use crate::validation::{At, Fault};

const RESTORED: &[&str] =
    &["status", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"];

const RESIZED_LISTS: [&str; 2] = ["initContainers", "containers"];

pub(super) const EPHEMERAL_CONTAINERS: Subresource = Subresource {
    name: "ephemeralcontainers",
    restored: RESTORED,
    unowned: &[],
    prepare: keep_ephemeral_containers,
    validate: validate_ephemeral_containers,
};

pub(super) const RESIZE: Subresource =
    Subresource { name: "resize", prepare: keep_sizes, validate: validate_resize, ..EPHEMERAL_CONTAINERS };

/// Puts the stored spec back, and gives the one that was sent.
fn take_spec(pod: &mut Fields, context: &Context) -> Value {
    let sent = pod.remove("spec");
    pod.set("spec", context.old.map(|old| old["spec"].clone()));
    sent
}

fn keep_ephemeral_containers(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let mut sent = take_spec(pod, context);
    pod.object("spec").set("ephemeralContainers", sent["ephemeralContainers"].take());
    pod_spec::prepare(pod, context.old);
    Ok(())
}

fn validate_ephemeral_containers(pod: At) {
    if is_static(pod.field("metadata")) {
        return refuse_pod(pod, "static pods do not support ephemeral containers");
    }
    validate::whole(pod);
    let list = pod.field("spec").field("ephemeralContainers");
    let now: HashMap<&str, &Value> = list.value().items().iter().map(|new| (new["name"].text(), new)).collect();
    let item = list.index(0);
    for old in list.old().map_or(&[][..], Read::items) {
        let name = Quoted(old["name"].text());
        match now.get(name.0) {
            None => list.forbidden(format_args!("existing ephemeral containers {name} may not be removed\n")),
            Some(new) if !same(old, new, item.ty()) => {
                let diff = go_form::diff(item.holding(new, Some(old)));
                list.forbidden(format_args!("existing ephemeral containers {name} may not be changed\n{diff}"));
            }
            Some(_) => {}
        }
    }
}

/// Containers that were added, removed, renamed or reordered stay so, for validation to refuse.
fn keep_sizes(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let mut sent = take_spec(pod, context);
    let mut spec = pod.object("spec");
    for list in RESIZED_LISTS {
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
    Ok(())
}

fn validate_resize(pod: At) {
    let (spec, old) = (pod.field("spec"), pod.old().unwrap_or(&Value::Null));
    if !spec.value()["resources"].is_blank() {
        return refuse_pod(pod, "pods with pod-level resources cannot be resized");
    } else if is_static(pod.field("metadata")) {
        return refuse_pod(pod, "static pods cannot be resized");
    } else if spec.value()["os"]["name"] == "windows" {
        return refuse_pod(pod, "windows pods cannot be resized");
    }
    validate::whole(pod);
    let class = old.at("status.qosClass").as_str().unwrap_or(totals::qos_class(&old["spec"]));
    if totals::qos_class(spec.value()) != class {
        spec.fault_showing(Fault::Invalid, class, "Pod QOS Class may not change as a result of resizing");
    }
    let running =
        old.at("status.containerStatuses").items().iter().find(|status| !status["state"]["running"].is_null());
    if running.is_some_and(|status| status["resources"].is_null()) {
        spec.forbidden("Pod running on node without support for resize");
    }
    let faults = pod.faults();
    for list in ["containers", "initContainers"] {
        same_order(spec.field(list), list);
    }
    if pod.faults() == faults {
        sizes(spec);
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

fn sizes(spec: At) {
    let is_resizable = |list: &str, container: At| list == "containers" || is_sidecar(container.value());
    for list in RESIZED_LISTS {
        for container in spec.field(list).items().filter(|container| is_resizable(list, *container)) {
            for side in ["requests", "limits"] {
                let amounts = container.field("resources").field(side);
                if amounts.old().is_some_and(|old| old.entries().any(|(name, _)| amounts.value()[name].is_null())) {
                    amounts.forbidden(format_args!("resource {side} cannot be removed"));
                }
            }
        }
    }
    for list in ["containers", "initContainers"] {
        for container in spec.field(list).items() {
            let (resources, policy) = (container.field("resources"), container.field("resizePolicy"));
            if !is_resizable(list, container) && (resources.changed() || policy.changed()) {
                spec.forbidden("resources for non-sidecar init containers are immutable");
            } else if policy.changed() || changes_more_than_size(resources) {
                let whose = if list == "containers" { "" } else { " for sidecar containers" };
                spec.forbidden(format_args!("only cpu and memory resources{whose} are mutable"));
            }
        }
    }
}

fn changes_more_than_size(resources: At) -> bool {
    let changes_other = |amounts: At| {
        let names = amounts.value().entries().chain(amounts.old().into_iter().flat_map(Read::entries));
        names
            .map(|(name, _)| name.as_str())
            .any(|name| !matches!(name, "cpu" | "memory") && amounts.key(name).changed())
    };
    resources.field("claims").changed()
        || changes_other(resources.field("requests"))
        || changes_other(resources.field("limits"))
}
