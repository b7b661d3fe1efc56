//! What a Pod uses of a quota, and which scopes it is in.

use std::collections::HashMap;

use jiff::Timestamp;
use kmend_merge::tree::{Value, json};
use kmend_schema::Release;

use super::extended::IMPLICIT;
use crate::kinds::common::resource_names::{is_extended, is_huge_pages, is_native};
use crate::kinds::core::pod_spec::is_sidecar;
use crate::kinds::core::pod_spec::totals::{Amounts, amounts, has_own, of_containers, of_pod, qos_class, raise};
use crate::object::Read;

const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

/// Whether a resource stands for the devices of a DeviceClass. Quotas count those since 1.35.
fn is_of_device_class(name: &str, release: Release) -> bool {
    release.minor() >= 35 && name.starts_with(IMPLICIT)
}

pub(super) fn counts_towards(name: &str, release: Release) -> bool {
    match name.split_once('.') {
        Some(("requests", resource)) if is_of_device_class(resource, release) => true,
        Some(("requests", resource)) => COMPUTE.contains(&resource) || is_huge_pages(resource) || !is_native(name),
        Some(("limits", resource)) => COMPUTE.contains(&resource),
        _ => name == "pods" || COMPUTE.contains(&name) || is_huge_pages(name),
    }
}

pub(super) fn is_terminating(pod: &Value) -> bool {
    !pod["spec"]["activeDeadlineSeconds"].is_null()
}

/// Whether it is in a scope that takes no values.
pub(super) fn is_in(scope: &str, pod: &Value, release: Release) -> bool {
    let is_best_effort =
        || pod["status"]["qosClass"].as_str().unwrap_or_else(|| qos_class(&pod["spec"], release)) == "BestEffort";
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
    if has_own(spec) {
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
pub(super) fn usage(pod: &Value, now: Timestamp, release: Release) -> Amounts {
    let deleted = pod["metadata"]["deletionTimestamp"].text().parse::<Timestamp>().ok();
    let grace = pod["metadata"]["deletionGracePeriodSeconds"].as_i64();
    let is_overdue =
        deleted.zip(grace).is_some_and(|(at, grace)| now.as_second() > at.as_second().saturating_add(grace));
    if is_overdue || matches!(pod["status"]["phase"].text(), "Failed" | "Succeeded") {
        return Amounts::new();
    }
    let mut usage = Amounts::from([("pods".to_owned(), 1.into())]);
    for (name, amount) in total(pod, "requests", release) {
        let is_standard = COMPUTE.contains(&name.as_str()) || is_huge_pages(&name);
        let is_counted = is_standard || is_extended(&name) || is_of_device_class(&name, release);
        usage.extend(is_counted.then(|| (format!("requests.{name}"), amount)));
        usage.extend(is_standard.then_some((name, amount)));
    }
    let limits = total(pod, "limits", release).into_iter().filter(|(name, _)| COMPUTE.contains(&name.as_str()));
    usage.extend(limits.map(|(name, amount)| (format!("limits.{name}"), amount)));
    usage
}

/// The `requests` or the `limits` of a whole Pod. During a resize it holds the most of what it asks for, what its node
/// has set aside and what it has. One that cannot be carried out no longer counts what it asks for.
fn total(pod: &Value, side: &str, release: Release) -> Amounts {
    let conditions = pod["status"]["conditions"].items();
    let pending = conditions.iter().find(|condition| condition["type"] == "PodResizePending");
    let is_infeasible = pending.is_some_and(|pending| pending["reason"] == "Infeasible");
    let asked = |container: &Value| if is_infeasible { Amounts::new() } else { amounts(&container["resources"][side]) };
    let allocated = |status: &Value| status.get("allocatedResources").filter(|_| side == "requests").map(amounts);
    let actual = |status: &Value| status["resources"].get(side).map(amounts);

    // Before 1.37 the most is taken for each container, and since then of the three totals.
    let held = if release.minor() < 37 {
        sum(pod, side, |container, status, keeps_running| {
            if !keeps_running || status["resources"].is_null() {
                return amounts(&container["resources"][side]);
            }
            most([actual(status), allocated(status), Some(asked(container))].into_iter().flatten())
        })
    } else {
        most([
            sum(pod, side, |container, _, _| asked(container)),
            sum(pod, side, |container, status, _| allocated(status).unwrap_or_else(|| asked(container))),
            sum(pod, side, |container, status, _| {
                actual(status).or_else(|| allocated(status)).unwrap_or_else(|| asked(container))
            }),
        ])
    };
    of_pod(held, &pod["spec"], side)
}

/// The containers' total, if each holds what `share` says, given it, its status, and whether it keeps running.
fn sum(pod: &Value, side: &str, share: impl Fn(&Value, &Value, bool) -> Amounts) -> Amounts {
    let statuses = ["containerStatuses", "initContainerStatuses"].iter().flat_map(|list| pod["status"][list].items());
    let statuses: HashMap<&str, &Value> = statuses.map(|status| (status["name"].text(), status)).collect();
    let resized = |list: &'static str| {
        let containers = pod["spec"][list].items().iter().map(|container| {
            let status = statuses.get(container["name"].text()).copied().unwrap_or(&Value::Null);
            let held = share(container, status, list == "containers" || is_sidecar(container));
            let held: Value = held.into_iter().map(|(name, amount)| (name, amount.to_string())).collect();
            json!({"restartPolicy": container["restartPolicy"], "resources": {side: held}})
        });
        (list, containers.collect::<Value>())
    };
    of_containers(&["containers", "initContainers"].into_iter().map(resized).collect(), side)
}

fn most(all: impl IntoIterator<Item = Amounts>) -> Amounts {
    let mut most = Amounts::new();
    all.into_iter().for_each(|amounts| raise(&mut most, &amounts));
    most
}
