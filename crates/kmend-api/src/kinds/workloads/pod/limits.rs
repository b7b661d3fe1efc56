//! What a namespace's LimitRanges do to a Pod.

use serde_json::{Map, Value};

use crate::fields::{Fields, Read};

/// Gives containers the requests and limits that they lack, and says so in an annotation.
pub(super) fn fill_in(pod: &mut Fields, range: &Value) {
    let for_containers = || range.at("spec.limits").items().iter().filter(|item| item["type"] == "Container");
    let gather = |name: &str| -> Map<String, Value> {
        let entries = for_containers().flat_map(|item| item[name].entries());
        entries.map(|(resource, amount)| (resource.clone(), amount.clone())).collect()
    };
    let sides = [("requests", "request", gather("defaultRequest")), ("limits", "limit", gather("default"))];
    let mut notes = Vec::new();
    for (list, noun) in [("containers", "container"), ("initContainers", "init container")] {
        for mut container in pod.object("spec").each(list) {
            for (side, word, defaults) in &sides {
                let mut resources = container.object("resources");
                let mut lacking: Vec<&str> = defaults.keys().map(String::as_str).collect();
                lacking.retain(|name| resources.get(side)[name].is_null());
                lacking.sort_unstable();
                lacking.iter().for_each(|name| resources.object(side).set(name, defaults[*name].clone()));
                if !lacking.is_empty() {
                    notes.push(format!("{} {word} for {noun} {}", lacking.join(", "), container.str("name")));
                }
            }
        }
    }
    if !notes.is_empty() {
        let note = format!("LimitRanger plugin set: {}", notes.join("; "));
        pod.object("metadata").object("annotations").set("kubernetes.io/limit-ranger", note);
    }
}
