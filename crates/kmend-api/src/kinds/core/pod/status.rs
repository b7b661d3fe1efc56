//! What a kubelet may report of a Pod.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::{forms, go_form, ip};
use crate::kinds::core::pod_spec::{annotations, is_sidecar};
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

const GATED: &[&str] = &[
    "extendedResourceClaimStatus",
    "containerStatuses.allocatedResourcesStatus",
    "initContainerStatuses.allocatedResourcesStatus",
    "ephemeralContainerStatuses.allocatedResourcesStatus",
];

/// What an older kubelet does not know of keeps its value.
fn prepare(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let old = context.old.map_or(&Value::Null, |old| &old["status"]);
    let mut status = pod.object("status");
    drop_gated(&mut status, Some(old), GATED);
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
    }
    status.field("observedGeneration").check(generation);
    status.field("qosClass").immutable();

    let policy = spec.field("restartPolicy").str();
    let sidecars: HashSet<&str> = spec.value()["initContainers"]
        .items()
        .iter()
        .filter(|init| is_sidecar(init))
        .map(|init| init["name"].text())
        .collect();
    stay_ended(status.field("containerStatuses"), |_| policy);
    stay_ended(status.field("initContainerStatuses"), |name| if sidecars.contains(name) { "Always" } else { policy });
    stay_ended(status.field("ephemeralContainerStatuses"), |_| "Never");
    claims(status.field("resourceClaimStatuses"), spec);
    addresses(status.field("podIPs"));
    host_addresses(status);
    for list in ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] {
        status
            .field(list)
            .each(|container| _ = container.field("user").field("linux").check(|user| linux_user(user, spec)));
    }
}

fn generation(generation: At) {
    if generation.int() < 0 {
        generation.invalid("must be a non-negative integer");
    }
}

/// A container that will not be restarted cannot leave the state `terminated`.
fn stay_ended<'a>(statuses: At, restart_policy: impl Fn(&str) -> &'a str) {
    let ended: HashMap<&str, usize> = (statuses.old().map_or(&[][..], Read::items).iter().zip(0..))
        .filter(|(old, _)| match (&old["state"]["terminated"], restart_policy(old["name"].text())) {
            (Value::Null, _) | (_, "Always") => false,
            (end, policy) => policy == "Never" || end["exitCode"] == 0,
        })
        .map(|(old, index)| (old["name"].text(), index))
        .collect();
    for status in statuses.value().items().iter().filter(|status| status["state"]["terminated"].is_null()) {
        if let Some(index) = ended.get(status["name"].text()) {
            statuses.index(*index).field("state").forbidden("may not be transitioned to non-terminated state");
        }
    }
}

fn claims(statuses: At, spec: At) {
    let asked: HashSet<&str> =
        spec.value()["resourceClaims"].items().iter().map(|claim| claim["name"].text()).collect();
    let mut seen = HashSet::new();
    for status in statuses.items() {
        let name = status.field("name");
        if !asked.contains(name.str()) {
            name.invalid("must match the name of an entry in `spec.resourceClaims`");
        }
        if !seen.insert(name.str()) {
            name.duplicate();
        }
        status.field_as("resourceClaimName", "name").format(names::dns_subdomain);
    }
}

fn addresses(list: At) {
    for entry in list.items() {
        forms::part(entry, entry.field("ip").str(), names::ip);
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
    for id in [user.field("uid"), user.field("gid")].into_iter().chain(user.field("supplementalGroups").items()) {
        id.between(0, i32::MAX.into());
    }
}
