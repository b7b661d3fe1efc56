//! What a namespace's LimitRanges do to a Pod.

use serde_json::{Map, Value, json};

use crate::kinds::common::limit_ranges;
use crate::kinds::core::pod_spec::totals;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;

/// Gives containers the requests and limits that they lack, and says so in an annotation.
pub(super) fn fill_in(pod: &mut Fields, context: &Context) -> Result<(), Status> {
    context.list("limitranges", context.namespace)?.iter().for_each(|range| fill_in_from(pod, range));
    Ok(())
}

fn fill_in_from(pod: &mut Fields, range: &Value) {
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

pub(super) fn enforce(spec: &Value, context: &Context) -> Result<(), Status> {
    limit_ranges::enforce(context, |entry| match entry["type"].text() {
        "Container" => {
            let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
            containers.flat_map(|container| limit_ranges::breaches(entry, &container["resources"])).collect()
        }
        "Pod" => limit_ranges::breaches(
            entry,
            &json!({"requests": total(spec, "requests"), "limits": total(spec, "limits")}),
        ),
        _ => Vec::new(),
    })
}

/// The containers' total, but where the Pod states its own.
fn total(spec: &Value, side: &str) -> Map<String, Value> {
    let of_containers = totals::of_containers(spec, side).into_iter().map(|(name, sum)| (name, sum.to_string().into()));
    let own = spec["resources"][side].entries().filter(|(name, _)| matches!(name.as_str(), "cpu" | "memory"));
    of_containers.chain(own.map(|(name, amount)| (name.clone(), amount.clone()))).collect()
}
