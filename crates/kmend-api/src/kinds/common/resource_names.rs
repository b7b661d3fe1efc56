//! The names of resources, and the amounts that each may have.

use super::{amounts, forms};
use crate::object::Quantity;
use crate::validation::{At, names};

/// What a quota counts one by one.
const COUNTS: &[&str] = &[
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

pub(crate) fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_of_containers(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage") || is_huge_pages(name)
}

/// Whether a Pod as a whole may ask for this resource.
pub(crate) fn is_pod_level(name: &str) -> bool {
    matches!(name, "cpu" | "memory") || is_huge_pages(name)
}

/// Whether a quota knows this name, which has no domain.
pub(crate) fn is_of_quotas(name: &str) -> bool {
    match name.split_once('.') {
        Some(("requests", name)) => name == "storage" || is_of_containers(name),
        Some(("limits", name)) => is_of_containers(name) && !is_huge_pages(name),
        _ => is_of_containers(name) || COUNTS.contains(&name),
    }
}

pub(crate) fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// Whether a device plug-in or the like may offer a resource of this name.
pub(crate) fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.") && names::qualified(&format!("requests.{name}")).is_empty()
}

/// Whether a request may be below the limit.
pub(crate) fn can_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// The problems of any resource's name.
pub(crate) fn any(name: &str) -> Vec<String> {
    let mut problems = names::qualified(name);
    if problems.is_empty() && !name.contains('/') && name != "storage" && !is_of_quotas(name) {
        problems.push("must be a standard resource type or fully qualified".to_owned());
    }
    problems
}

pub(crate) fn of_container(name: &str) -> Vec<String> {
    let mut problems = any(name);
    if !name.contains('/') && !is_of_containers(name) {
        problems.push("must be a standard resource for containers".to_owned());
    } else if !is_native(name) && !is_extended(name) {
        problems.push("doesn't follow extended resource name standard".to_owned());
    }
    problems
}

pub(crate) fn of_quota(name: &str) -> Vec<String> {
    let mut problems = any(name);
    if !name.contains('/') && !is_of_quotas(name) {
        problems.push("must be a standard resource for quota".to_owned());
    }
    problems
}

/// An entry of a map of resources.
pub(crate) fn entry(name: &str, amount: At, rule: names::Rule) {
    forms::part(amount, name, rule);
    amount_of(name, amount);
}

pub(crate) fn amount_of(name: &str, amount: At) {
    amounts::not_negative(amount);
    if (COUNTS.contains(&name) || is_extended(name)) && !Quantity::of(amount.value()).rounded_up(-3).is_whole() {
        amount.invalid("must be an integer");
    }
}
