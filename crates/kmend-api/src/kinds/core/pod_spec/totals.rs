//! What a Pod's containers need together.

use std::collections::BTreeMap;

use kmend_merge::tree::Value;
use kmend_schema::{Gate, Release};

use super::lists::is_sidecar;
use crate::kinds::common::resource_names::is_pod_level;
use crate::object::{Quantity, Read};

/// Amounts by the resource's name.
pub(crate) type Amounts = BTreeMap<String, Quantity>;

pub(crate) fn amounts(list: &Value) -> Amounts {
    list.entries().map(|(name, amount)| (name.to_string(), Quantity::of(amount))).collect()
}

pub(crate) fn add(sum: &mut Amounts, more: &Amounts) {
    for (name, amount) in more {
        sum.entry(name.clone()).and_modify(|sum| *sum = *sum + *amount).or_insert(*amount);
    }
}

pub(crate) fn raise(most: &mut Amounts, other: &Amounts) {
    for (name, amount) in other {
        most.entry(name.clone()).and_modify(|most| *most = (*amount).max(*most)).or_insert(*amount);
    }
}

/// The most that the containers hold at one time, of their `requests` or their `limits`. Init containers run one by
/// one, each beside the sidecars before it.
pub(crate) fn of_containers(spec: &Value, side: &str) -> Amounts {
    let (mut running, mut sidecars, mut starting) = (Amounts::new(), Amounts::new(), Amounts::new());
    spec["containers"].items().iter().for_each(|container| add(&mut running, &amounts(&container["resources"][side])));
    for container in spec["initContainers"].items() {
        let mut own = amounts(&container["resources"][side]);
        if is_sidecar(container) {
            add(&mut running, &own);
            add(&mut sidecars, &own);
            raise(&mut starting, &sidecars);
        } else {
            add(&mut own, &sidecars);
            raise(&mut starting, &own);
        }
    }
    raise(&mut running, &starting);
    running
}

/// The `requests` or the `limits` of a whole Pod, from its containers' `total`: its own win, and its overhead is added.
pub(crate) fn of_pod(mut total: Amounts, spec: &Value, side: &str) -> Amounts {
    total.extend(amounts(&spec["resources"][side]).into_iter().filter(|(name, _)| is_pod_level(name)));
    let mut overhead = amounts(&spec["overhead"]);
    overhead.retain(|name, _| side == "requests" || total.get(name).is_some_and(|limit| limit.signum() != 0));
    add(&mut total, &overhead);
    total
}

/// Whether a Pod states a request or a limit of its own.
pub(crate) fn has_own(spec: &Value) -> bool {
    ["requests", "limits"].iter().flat_map(|side| spec["resources"][side].entries()).any(|(name, _)| is_pod_level(name))
}

/// The quality of service that a Pod with this spec gets.
pub(crate) fn qos_class(spec: &Value, release: Release) -> &'static str {
    let decides = if release.has(Gate::PodLevelResourcesFixKubeletQOSClass) {
        has_own(spec)
    } else {
        !spec["resources"].is_null()
    };
    let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
    let askers: Vec<&Value> = if decides { vec![spec] } else { containers.collect() };
    let (mut requests, mut limits, mut all_limited) = (Amounts::new(), Amounts::new(), true);
    for resources in askers.iter().map(|asker| &asker["resources"]) {
        let counted = |side: &str| {
            let mut counted = amounts(&resources[side]);
            counted.retain(|name, amount| matches!(name.as_str(), "cpu" | "memory") && amount.signum() > 0);
            counted
        };
        let own_limits = counted("limits");
        all_limited &= own_limits.len() == 2;
        add(&mut limits, &own_limits);
        add(&mut requests, &counted("requests"));
    }
    if requests.is_empty() && limits.is_empty() {
        "BestEffort"
    } else if all_limited && requests == limits {
        "Guaranteed"
    } else {
        "Burstable"
    }
}
