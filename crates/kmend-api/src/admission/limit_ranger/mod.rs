//! LimitRanger: gives containers the defaults of their namespace's LimitRanges, and holds Pods and claims to their
//! bounds.

mod bounds;

use kmend_merge::tree::{Map, Name, Value, json};

use super::Operation::{Create, Update};
use super::{Attributes, Plugin};
use crate::kinds::core::pod_spec::totals;
use crate::object::{Fields, Read};
use crate::request::Status;

pub(super) struct LimitRanger;

impl Plugin for LimitRanger {
    fn name(&self) -> &str {
        "LimitRanger"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if sizes_a_pod(attributes) && !is_going(attributes) { attributes.edit(fill_in) } else { Ok(()) }
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let spec = &attributes.new["spec"];
        if sizes_a_pod(attributes) && !is_going(attributes) {
            enforce_on_pod(spec, attributes)
        } else if attributes.is(&[Create, Update], "persistentvolumeclaims") && !is_going(attributes) {
            bounds::enforce(attributes, |entry| match entry["type"].text() {
                "PersistentVolumeClaim" => bounds::breaches_of_claim(entry, &spec["resources"]),
                _ => Vec::new(),
            })
        } else {
            Ok(())
        }
    }
}

fn sizes_a_pod(attributes: &Attributes) -> bool {
    attributes.is(&[Create], "pods") || attributes.subresource() == "resize"
}

fn is_going(attributes: &Attributes) -> bool {
    attributes.old.is_some_and(|old| !old.at("metadata.deletionTimestamp").is_null())
}

/// Gives containers the requests and limits that they lack, and says so in an annotation.
fn fill_in(pod: &mut Fields, attributes: &Attributes) -> Result<(), Status> {
    attributes.all_stored("limitranges", attributes.namespace())?.iter().for_each(|range| fill_in_from(pod, range));
    Ok(())
}

fn fill_in_from(pod: &mut Fields, range: &Value) {
    let for_containers = || range.at("spec.limits").items().iter().filter(|item| item["type"] == "Container");
    let gather = |name: &str| -> Map {
        let entries = for_containers().flat_map(|item| item[name].entries());
        entries.map(|(resource, amount)| (resource.clone(), amount.clone())).collect()
    };
    let sides = [("requests", "request", gather("defaultRequest")), ("limits", "limit", gather("default"))];
    let mut notes = Vec::new();
    for (list, noun) in [("containers", "container"), ("initContainers", "init container")] {
        for mut container in pod.object("spec").each(list) {
            for (side, word, defaults) in &sides {
                let mut resources = container.object("resources");
                let mut lacking: Vec<&str> = defaults.keys().map(Name::as_str).collect();
                lacking.retain(|name| resources.get(side)[name].is_null());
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

fn enforce_on_pod(spec: &Value, attributes: &Attributes) -> Result<(), Status> {
    bounds::enforce(attributes, |entry| match entry["type"].text() {
        "Container" => {
            let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
            containers.flat_map(|container| bounds::breaches(entry, &container["resources"])).collect()
        }
        "Pod" => {
            bounds::breaches(entry, &json!({"requests": total(spec, "requests"), "limits": total(spec, "limits")}))
        }
        _ => Vec::new(),
    })
}

/// The containers' total, but where the Pod states its own.
fn total(spec: &Value, side: &str) -> Map {
    let of_containers = totals::of_containers(spec, side).into_iter().map(|(name, sum)| (name, sum.to_string().into()));
    let own = spec["resources"][side].entries().filter(|(name, _)| matches!(name.as_str(), "cpu" | "memory"));
    of_containers.chain(own.map(|(name, amount)| (name.to_string(), amount.clone()))).collect()
}
