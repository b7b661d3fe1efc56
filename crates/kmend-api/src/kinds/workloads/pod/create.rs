//! What the server adds to a new Pod.

use serde_json::{Value, json};

use crate::fields::{Fields, Read};
use crate::kinds::workloads::spec::{self, placement, profiles, totals};

pub(super) fn complete(pod: &mut Fields, now: &str) {
    let mut status = json!({"phase": "Pending", "qosClass": totals::qos_class(pod.get("spec"))});
    if !pod.get("spec")["schedulingGates"].is_blank() {
        status["conditions"] = json!([{
            "type": "PodScheduled",
            "status": "False",
            "reason": "SchedulingGated",
            "message": "Scheduling is blocked due to non-empty scheduling gates",
            "lastProbeTime": null,
            "lastTransitionTime": now,
        }]);
    }
    pod.set("status", status);
    select_by_own_labels(pod);
    copy_app_armor_annotations(pod);
}

/// Writes `matchLabelKeys` and `mismatchLabelKeys` into their selectors, with this Pod's values.
fn select_by_own_labels(pod: &mut Fields) {
    const MATCH: (&str, &str) = ("matchLabelKeys", "In");
    const BOTH: &[(&str, &str)] = &[MATCH, ("mismatchLabelKeys", "NotIn")];
    let labels = pod.get("metadata")["labels"].clone();
    let mut spec = pod.object("spec");
    spec.each("topologySpreadConstraints").for_each(|mut constraint| narrow(&mut constraint, &labels, &[MATCH]));
    let Some(mut affinity) = spec.existing("affinity") else { return };
    for name in ["podAffinity", "podAntiAffinity"] {
        let Some(mut terms) = affinity.existing(name) else { continue };
        for mut term in terms.each(placement::REQUIRED) {
            narrow(&mut term, &labels, BOTH);
        }
        for mut weighted in terms.each(placement::PREFERRED) {
            narrow(&mut weighted.object("podAffinityTerm"), &labels, BOTH);
        }
    }
}

fn narrow(term: &mut Fields, labels: &Value, lists: &[(&str, &str)]) {
    for (list, operator) in lists {
        let keys = term.get(list).clone();
        let Some(mut selector) = term.existing("labelSelector") else { return };
        for (key, value) in keys.items().iter().filter_map(|key| Some((key, labels.get(key.text())?))) {
            selector.push("matchExpressions", json!({"key": key, "operator": operator, "values": [value]}));
        }
    }
}

/// A container's AppArmor annotation becomes its field, unless the Pod's own profile says the same.
fn copy_app_armor_annotations(pod: &mut Fields) {
    let annotations = &pod.get("metadata")["annotations"];
    let profiles: serde_json::Map<String, Value> = annotations
        .entries()
        .filter_map(|(key, value)| {
            Some((key.strip_prefix(profiles::APP_ARMOR_PREFIX)?.to_owned(), profiles::app_armor_profile(value.text())?))
        })
        .collect();
    let mut spec = pod.object("spec");
    if profiles.is_empty() || spec.get("os")["name"] == "windows" {
        return;
    }
    let shared = spec.get("securityContext")["appArmorProfile"].clone();
    for list in spec::CONTAINER_LISTS {
        for mut container in spec.each(list) {
            if let Some(profile) = profiles.get(container.str("name")).filter(|profile| **profile != shared) {
                container.object("securityContext").default("appArmorProfile", profile.clone());
            }
        }
    }
}
