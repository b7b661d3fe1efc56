//! What a Pod's status says of its devices: the claims that were made for it, and the health of what they gave.

use std::collections::{HashMap, HashSet};

use kmend_merge::tree::Value;

use crate::kinds::common::forms;
use crate::object::Read;
use crate::validation::{At, names};

pub(super) fn claims(statuses: At, spec: At) {
    let asked: HashSet<&str> =
        spec.value()["resourceClaims"].items().iter().map(|claim| claim["name"].text()).collect();
    let shown = if spec.release().minor() >= 36 { "resourceClaimName" } else { "name" };
    let mut seen = HashSet::new();
    for status in statuses.items() {
        let name = status.field("name");
        if !asked.contains(name.str()) {
            name.invalid("must match the name of an entry in `spec.resourceClaims`");
        }
        if !seen.insert(name.str()) {
            name.duplicate();
        }
        status.field_as("resourceClaimName", shown).format(names::dns_subdomain);
    }
}

/// The containers of these lists, by name.
pub(super) fn by_name<'a>(spec: At<'a>, lists: &[&str]) -> HashMap<&'a str, &'a Value> {
    let containers = lists.iter().flat_map(|list| spec.value()[list].items());
    containers.map(|container| (container["name"].text(), container)).collect()
}

fn requests(container: &Value, resource: &str) -> bool {
    container["resources"]["requests"].get(resource).is_some()
}

/// The claim that the scheduler has made for the extended resources that the containers request.
pub(super) fn extended_claim(claim: At, spec: At) {
    let containers = by_name(spec, &["initContainers", "containers"]);
    // Since 1.35, several requests may serve one resource.
    let key = &["containerName", "resourceName", "requestName"][..if spec.release().minor() >= 35 { 3 } else { 2 }];
    let mut seen = HashSet::new();
    for mapping in forms::needed(claim.field("requestMappings"), "at least one request mapping is required").items() {
        let (container, resource) = (mapping.field("containerName"), mapping.field("resourceName"));
        match containers.get(container.str()) {
            None => {
                container.invalid("must match the name of an entry in spec.initContainers.name or spec.containers.name")
            }
            Some(found) if !requests(found, resource.str()) => resource.invalid(
                "must match the extended resource name of an entry in spec.initContainers.resources.requests or \
                 spec.containers.resources.requests",
            ),
            Some(_) => {}
        }
        forms::even_if_empty(mapping.reported_at(claim).field("requestName"), names::dns_label);
        if !seen.insert(key.iter().map(|name| mapping.field(name).str()).collect::<Vec<_>>()) {
            key.iter().for_each(|name| mapping.field(name).duplicate());
        }
    }
    claim.field("resourceClaimName").required().format(names::dns_subdomain);
}

/// Each container's `allocatedResourcesStatus`.
pub(super) fn health(status: At, spec: At) {
    const ALLOCATED: &str = "allocatedResourcesStatus";
    let extended = extended_requests(status);
    for (statuses, list) in [("containerStatuses", "containers"), ("initContainerStatuses", "initContainers")] {
        let containers = by_name(spec, &[list]).into_iter();
        let held: HashMap<_, _> =
            containers.map(|(name, container)| (name, (container, claims_of(container)))).collect();
        for own in status.field(statuses).items() {
            let container = own.field("name").str();
            for resource in own.field(ALLOCATED).items() {
                let name = resource.field("name");
                match (held.get(container), name.str().strip_prefix("claim:")) {
                    (Some((found, _)), None) if !requests(found, name.str()) => {
                        name.invalid("must match one of the container's resource requests");
                    }
                    (Some((_, claims)), Some(claim))
                        if !claims.contains(claim) && !extended.contains(&(container, claim.to_owned())) =>
                    {
                        name.invalid(
                            "must match one of the container's resource claims in a format \
                             'claim:<claimName>/<request>' or 'claim:<claimName>' if request is empty",
                        );
                    }
                    _ => {}
                }
                devices(resource.field("resources"));
            }
        }
    }
    for own in status.field("ephemeralContainerStatuses").items() {
        own.field(ALLOCATED).check(|list| list.forbidden("must not be specified in container status"));
    }
}

/// A container's claims, each as `claim` or `claim/request`.
fn claims_of(container: &Value) -> HashSet<String> {
    let spelt = |claim: &Value| match claim["request"].text() {
        "" => claim["name"].text().to_owned(),
        request => format!("{}/{request}", claim["name"].text()),
    };
    container["resources"]["claims"].items().iter().map(spelt).collect()
}

/// Since 1.37, a container may also name its requests in the claim for extended resources.
fn extended_requests(status: At<'_>) -> HashSet<(&str, String)> {
    let claim = &status.value()["extendedResourceClaimStatus"];
    let mappings = claim["requestMappings"].items().iter().filter(|_| status.release().minor() >= 37);
    let spelt = |mapping: &Value| format!("{}/{}", claim["resourceClaimName"].text(), mapping["requestName"].text());
    mappings.map(|mapping| (mapping["containerName"].text(), spelt(mapping))).collect()
}

fn devices(devices: At) {
    let mut seen = HashSet::new();
    for device in devices.items() {
        forms::word(device.field("health"), &["Healthy", "Unhealthy", "Unknown"]);
        if device.value().get("message").is_some() {
            forms::needed(device.field("message"), "must be non-empty if specified").max_bytes(1024);
        }
        if !seen.insert(device.field("resourceID").str()) {
            device.field("resourceID").duplicate();
        }
    }
}
