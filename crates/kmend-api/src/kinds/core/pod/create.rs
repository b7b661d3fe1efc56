//! What the server adds to a new Pod.

use std::collections::HashMap;

use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use super::defaults;
use crate::kinds::core::pod_spec::profiles::{APP_ARMOR_ADVICE, APP_ARMOR_PREFIX, app_armor_profile};
use crate::kinds::core::pod_spec::{self, placement, totals};
use crate::object::{Fields, Read};
use crate::strategy::Context;

pub(super) fn complete(pod: &mut Fields, context: &mut Context) {
    let release = context.release;
    if release.has(Gate::PodLevelResourcesFixDefaulting) {
        defaults::default_own_resources(pod);
    }
    // Before 1.37, the class of the status that was sent stays, unchecked (case kinds/a-new-pod-brings-a-status).
    let sent = pod.get("status")["qosClass"].as_str().filter(|_| release.minor() < 37);
    let class = sent.unwrap_or_else(|| totals::qos_class(pod.get("spec"), release));
    let mut status = json!({"phase": "Pending", "qosClass": class});
    if !pod.get("spec")["schedulingGates"].is_blank() {
        status["conditions"] = json!([{
            "type": "PodScheduled",
            "status": "False",
            "reason": "SchedulingGated",
            "message": "Scheduling is blocked due to non-empty scheduling gates",
            "lastProbeTime": null,
            "lastTransitionTime": context.sources.now_text(),
        }]);
    }
    pod.set("status", status);
    select_by_own_labels(pod);
    copy_app_armor_annotations(pod, context.warnings);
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
fn copy_app_armor_annotations(pod: &mut Fields, warnings: &mut Vec<String>) {
    let annotations = pod.get("metadata")["annotations"].entries();
    let annotated: HashMap<String, Option<Value>> = annotations
        .filter_map(|(key, value)| {
            Some((key.strip_prefix(APP_ARMOR_PREFIX)?.to_owned(), app_armor_profile(value.text())))
        })
        .collect();
    let mut spec = pod.object("spec");
    if annotated.is_empty() || spec.get("os")["name"] == "windows" {
        return;
    }
    let shared = spec.get("securityContext").get("appArmorProfile").cloned();
    for list in pod_spec::CONTAINER_LISTS {
        for mut container in
            spec.each(list).filter(|container| container.get("securityContext")["appArmorProfile"].is_null())
        {
            let name = container.str("name");
            let Some(profile) = annotated.get(name).filter(|profile| shared.is_none() || **profile != shared) else {
                continue;
            };
            warnings.push(format!("metadata.annotations[{APP_ARMOR_PREFIX}{name}]: {APP_ARMOR_ADVICE}"));
            if let Some(profile) = profile {
                container.object("securityContext").set("appArmorProfile", profile.clone());
            }
        }
    }
}
