//! What a Pod uses of a quota, and which scopes it is in.

use jiff::Timestamp;
use serde_json::Value;

use crate::kinds::common::resource_names::{is_extended, is_huge_pages, is_native, is_pod_level};
use crate::kinds::core::pod_spec::is_sidecar;
use crate::kinds::core::pod_spec::totals::{Amounts, add, amounts, of_containers, qos_class, raise};
use crate::object::Read;

const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

pub(super) fn counts_towards(name: &str) -> bool {
    match name.split_once('.') {
        Some(("requests", resource)) => COMPUTE.contains(&resource) || is_huge_pages(resource) || !is_native(name),
        Some(("limits", resource)) => COMPUTE.contains(&resource),
        _ => name == "pods" || COMPUTE.contains(&name) || is_huge_pages(name),
    }
}

pub(super) fn is_terminating(pod: &Value) -> bool {
    !pod["spec"]["activeDeadlineSeconds"].is_null()
}

/// Whether it is in a scope that takes no values.
pub(super) fn is_in(scope: &str, pod: &Value) -> bool {
    let is_best_effort =
        || pod["status"]["qosClass"].as_str().unwrap_or_else(|| qos_class(&pod["spec"])) == "BestEffort";
    match scope {
        "Terminating" => is_terminating(pod),
        "NotTerminating" => !is_terminating(pod),
        "BestEffort" => is_best_effort(),
        "NotBestEffort" => !is_best_effort(),
        "CrossNamespacePodAffinity" => ["podAffinity", "podAntiAffinity"].iter().any(|side| {
            let affinity = &pod["spec"]["affinity"][side];
            let required = affinity["requiredDuringSchedulingIgnoredDuringExecution"].items().iter();
            let preferred = affinity["preferredDuringSchedulingIgnoredDuringExecution"].items().iter();
            let mut terms = required.chain(preferred.map(|weighted| &weighted["podAffinityTerm"]));
            terms.any(|term| !term["namespaces"].items().is_empty() || !term["namespaceSelector"].is_null())
        }),
        _ => false,
    }
}

/// Where CPU or memory is limited, each container must state its share, unless the Pod has resources of its own.
pub(super) fn unstated(limited: &[&str], spec: &Value) -> Option<String> {
    let mut own = ["requests", "limits"].iter().flat_map(|side| spec["resources"][side].entries());
    if own.any(|(name, _)| is_pod_level(name)) {
        return None;
    }
    let problems = limited.iter().filter_map(|name| {
        let (side, resource) = name.split_once('.').unwrap_or(("requests", name));
        let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
        let silent = containers.filter(|container| container["resources"][side][resource].is_null());
        let mut silent: Vec<&str> = silent.map(|container| container["name"].text()).collect();
        silent.sort_unstable();
        (matches!(resource, "cpu" | "memory") && !silent.is_empty())
            .then(|| format!("{name} for: {}", silent.join(",")))
    });
    let problems: Vec<String> = problems.collect();
    (!problems.is_empty()).then(|| format!("must specify {}", problems.join("; ")))
}

/// A Pod that has ended, or has outlived its grace period, uses nothing.
pub(super) fn usage(pod: &Value, now: Timestamp) -> Amounts {
    let deleted = pod["metadata"]["deletionTimestamp"].text().parse::<Timestamp>().ok();
    let grace = pod["metadata"]["deletionGracePeriodSeconds"].as_i64();
    let is_overdue =
        deleted.zip(grace).is_some_and(|(at, grace)| now.as_second() > at.as_second().saturating_add(grace));
    if is_overdue || matches!(pod["status"]["phase"].text(), "Failed" | "Succeeded") {
        return Amounts::new();
    }
    let mut usage = Amounts::from([("pods".to_owned(), 1.into())]);
    for (name, amount) in total(pod, "requests") {
        let is_standard = COMPUTE.contains(&name.as_str()) || is_huge_pages(&name);
        usage.extend((is_standard || is_extended(&name)).then(|| (format!("requests.{name}"), amount)));
        usage.extend(is_standard.then_some((name, amount)));
    }
    let limits = total(pod, "limits").into_iter().filter(|(name, _)| COMPUTE.contains(&name.as_str()));
    usage.extend(limits.map(|(name, amount)| (format!("limits.{name}"), amount)));
    usage
}

/// The `requests` or the `limits` of a whole Pod.
fn total(pod: &Value, side: &str) -> Amounts {
    let mut spec = pod["spec"].clone();
    for list in ["containers", "initContainers"] {
        let running =
            spec[list].as_array_mut().into_iter().flatten().filter(|each| list == "containers" || is_sidecar(each));
        running.for_each(|container| hold_on(container, &pod["status"], side));
    }
    let mut total = of_containers(&spec, side);
    total.extend(amounts(&spec["resources"][side]).into_iter().filter(|(name, _)| is_pod_level(name)));
    let mut overhead = amounts(&spec["overhead"]);
    overhead.retain(|name, _| side == "requests" || total.get(name).is_some_and(|limit| limit.signum() != 0));
    add(&mut total, &overhead);
    total
}

/// During a resize, a container holds the most of what it asks for and what it has. One that cannot be carried out
/// leaves it what it has.
fn hold_on(container: &mut Value, status: &Value, side: &str) {
    let mut statuses = status["containerStatuses"].items().iter().chain(status["initContainerStatuses"].items());
    let Some(own) = statuses.rfind(|own| own["name"] == container["name"]).filter(|own| !own["resources"].is_null())
    else {
        return;
    };
    let pending = status["conditions"].items().iter().find(|condition| condition["type"] == "PodResizePending");
    let is_infeasible = pending.is_some_and(|pending| pending["reason"] == "Infeasible");
    let mut held = if is_infeasible { Amounts::new() } else { amounts(&container["resources"][side]) };
    raise(&mut held, &amounts(&own["resources"][side]));
    if side == "requests" {
        raise(&mut held, &amounts(&own["allocatedResources"]));
    }
    container["resources"][side] = held.into_iter().map(|(name, amount)| (name, amount.to_string())).collect();
}
