//! What a kubelet may report of a Pod.

use std::collections::{HashMap, HashSet};

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::devices;
use crate::kinds::common::feature_gates::{drop_gated, drop_gated_under};
use crate::kinds::common::{forms, go_form, ip};
use crate::kinds::core::pod_spec::{annotations, is_sidecar, restarts};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Subresource};
use crate::validation::{At, Fault, names};

pub(super) const STATUS: Subresource = Subresource {
    restored: &["spec", "metadata.ownerReferences"],
    unowned: &["spec", "metadata.deletionTimestamp", "metadata.ownerReferences"],
    prepare,
    validate,
    ..Subresource::STATUS
};

const CONTAINER_STATUSES: [&str; 3] = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"];

const GATED: &[(Gate, &[&str])] = &[
    (Gate::CSIVolumeHealth, &["volumeHealth"]),
    (Gate::DRAExtendedResource, &["extendedResourceClaimStatus"]),
    (Gate::DRANodeAllocatableResources, &["nodeAllocatableResourceClaimStatuses"]),
    (Gate::InPlacePodLevelResourcesVerticalScaling, &["allocatedResources", "resources"]),
];

const GATED_IN_CONTAINERS: &[(Gate, &str)] = &[
    (Gate::ImageVolumeWithDigest, "volumeMounts.volumeStatus"),
    (Gate::ResourceHealthStatus, "allocatedResourcesStatus"),
    (Gate::ResourceHealthStatusMessage, "allocatedResourcesStatus.resources.message"),
];

/// What an older kubelet does not know of keeps its value.
fn prepare(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let old = context.old.map_or(&Value::Null, |old| &old["status"]);
    let mut status = pod.object("status");
    if context.release.minor() >= 37 {
        for name in ["resourceClaimStatuses", "extendedResourceClaimStatus", "nodeAllocatableResourceClaimStatuses"] {
            // A list that is sent empty is cleared.
            if !status.has(name) && !context.erased.has_empty(&format!("status.{name}")) {
                status.set(name, old[name].clone());
            }
        }
    }
    GATED.iter().for_each(|(gate, paths)| drop_gated(&mut status, Some(old), *gate, paths));
    for (gate, path) in GATED_IN_CONTAINERS {
        drop_gated_under(&mut status, Some(old), *gate, &CONTAINER_STATUSES, &[path]);
    }
    status.default("qosClass", old["qosClass"].clone());
    status.default("observedGeneration", old["observedGeneration"].clone());
    let mut observed = HashMap::<&str, Vec<&Value>>::new();
    for condition in old["conditions"].items().iter().rev() {
        observed.entry(condition["type"].text()).or_default().push(&condition["observedGeneration"]);
    }
    for mut condition in status.each("conditions") {
        let generation = observed.get_mut(condition.str("type")).and_then(Vec::pop);
        condition.default("observedGeneration", generation.cloned());
    }
    Ok(())
}

fn validate(pod: At) {
    let (metadata, spec, status) = (pod.field("metadata"), pod.field("spec"), pod.field("status"));
    annotations::validate_update(metadata.field("annotations"));
    annotations::validate(metadata.field("annotations"), spec);
    for condition in status.field("conditions").items() {
        condition.field("observedGeneration").check(generation);
        condition.field_as("type", "Type").format(names::qualified);
    }
    let nominated = status.field("nominatedNodeName");
    if nominated.changed() {
        nominated.format(names::dns_subdomain);
        if spec.field("nodeName").exists() && pod.release().has(Gate::ClearingNominatedNodeNameAfterBinding) {
            nominated.check(|name| name.forbidden("may not be set on pods that are already bound to a node"));
        }
    }
    status.field("observedGeneration").check(generation);
    status.field("qosClass").immutable();

    transitions(status, spec);
    devices::claims(status.field("resourceClaimStatuses"), spec);
    status.field("extendedResourceClaimStatus").check(|claim| devices::extended_claim(claim, spec));
    addresses(status.field("podIPs"));
    host_addresses(status);
    for list in CONTAINER_STATUSES {
        status
            .field(list)
            .each(|container| _ = container.field("user").field("linux").check(|user| linux_user(user, spec)));
    }
    devices::health(status, spec);
}

fn generation(generation: At) {
    if generation.int() < 0 {
        generation.invalid("must be a non-negative integer");
    }
}

/// A container that will not be restarted cannot leave the state `terminated`.
fn transitions(status: At, spec: At) {
    let (policy, is_later) = (spec.field("restartPolicy").str(), spec.release().minor() >= 35);
    let has_rules = spec.release().has(Gate::ContainerRestartRules) || is_later && restarts::has_own(spec.value());
    if !(has_rules && is_later && restarts::may_restart_all(spec.value())) {
        // In 1.34, the rules of init containers do not count here.
        for (statuses, list, by_rules) in [
            ("containerStatuses", "containers", has_rules),
            ("initContainerStatuses", "initContainers", has_rules && is_later),
        ] {
            let containers = devices::by_name(spec, &[list]);
            stay_ended(status.field(statuses), |name, code| match containers.get(name) {
                found if by_rules => found.is_some_and(|container| restarts::runs_again(container, policy, code)),
                Some(container) if list == "initContainers" && is_sidecar(container) => true,
                _ => restarts::policy_restarts(policy, code),
            });
        }
    }
    stay_ended(status.field("ephemeralContainerStatuses"), |_, _| false);
}

/// `runs_again` is given a container's name and its exit code.
fn stay_ended(statuses: At, runs_again: impl Fn(&str, i64) -> bool) {
    let unended = statuses.value().items().iter().filter(|status| status["state"]["terminated"].is_null());
    let unended: HashSet<&str> = unended.map(|status| status["name"].text()).collect();
    for (index, old) in statuses.old().map_or(&[][..], Read::items).iter().enumerate() {
        let (name, end) = (old["name"].text(), &old["state"]["terminated"]);
        if !end.is_null() && unended.contains(name) && !runs_again(name, end["exitCode"].int()) {
            statuses.index(index).field("state").forbidden("may not be transitioned to non-terminated state");
        }
    }
}

fn addresses(list: At) {
    let stored = ip::Stored::of(list);
    for entry in list.items() {
        forms::part(entry, entry.field("ip").str(), stored.or(ip::legacy_address(list)));
        ip::warn(entry.field("ip"));
    }
    if list.len() < 2 {
        return;
    }
    let texts = || list.items().map(|entry| entry.field("ip").str());
    let unreadable = texts().enumerate().find(|(_, text)| ip::parse(text).is_none());
    if let Some((index, text)) = unreadable {
        list.fault(
            Fault::Internal,
            format_args!("failed to check for dual stack with error:invalid IP[{index}]: {text}"),
        );
    }
    let families: HashSet<bool> = texts().filter_map(ip::parse).map(|address| address.is_ipv4()).collect();
    if list.len() > 2 || families.len() < 2 {
        go_form::invalid(list, "may specify no more than one IP for each IP family");
    }
}

fn host_addresses(status: At) {
    let list = status.field("hostIPs");
    let first = list.index(0).field("ip");
    if list.exists() && first.str() != status.field("hostIP").str() {
        first.fault(Fault::Invalid, "must be equal to `hostIP`");
    }
    addresses(list);
}

fn linux_user(user: At, spec: At) {
    if spec.value()["os"]["name"] == "windows" {
        return user.forbidden("cannot be set for a windows pod");
    }
    user.field("uid").between(0, if spec.release().minor() >= 37 { u32::MAX.into() } else { i32::MAX.into() });
    for id in [user.field("gid")].into_iter().chain(user.field("supplementalGroups").items()) {
        id.between(0, i32::MAX.into());
    }
}
