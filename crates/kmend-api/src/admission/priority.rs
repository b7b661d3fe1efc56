//! Priority: gives a Pod the priority of its PriorityClass, and lets only one class be the default.

use kmend_merge::tree::{Value, json};

use super::Operation::{Create, Update};
use super::{Attributes, Plugin};
use crate::object::{Fields, Read};

use crate::request::{Refusal, Status};

const CLASSES: &str = "priorityclasses.scheduling.k8s.io";

pub(super) struct Priority;

impl Plugin for Priority {
    fn name(&self) -> &str {
        "Priority"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if !attributes.is(&[Create, Update], "pods") {
            return Ok(());
        }
        attributes.edit(|pod, attributes| prioritize(&mut pod.object("spec"), attributes))
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        if attributes.is(&[Create, Update], CLASSES) { one_default(attributes.new, attributes) } else { Ok(()) }
    }
}

fn prioritize(spec: &mut Fields, attributes: &Attributes) -> Result<(), Status> {
    if let Some(old) = attributes.old {
        spec.default("priority", old.at("spec.priority").clone());
        spec.default("preemptionPolicy", old.at("spec.preemptionPolicy").clone());
        return Ok(());
    }
    let class = priority_class(spec.str("priorityClassName"), attributes)?;
    spec.set("priorityClassName", class.at("metadata.name").clone());
    let computed = [
        ("priority", "integer value of priority", json!(class["value"].int())),
        ("preemptionPolicy", "string value of PreemptionPolicy", class["preemptionPolicy"].clone()),
    ];
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    for (name, words, value) in computed {
        if spec.has(name) && *spec.get(name) != value {
            return Err(attributes.forbidden(format_args!(
                "the {words} ({}) must not be provided in pod spec; priority admission controller computed {} from the \
                 given PriorityClass name",
                plain(spec.get(name)),
                plain(&value)
            )));
        }
        spec.set(name, value);
    }
    Ok(())
}

/// The class of this name. For no name it is the default class, or else one that stands for none.
fn priority_class(name: &str, attributes: &Attributes) -> Result<Value, Status> {
    if name.is_empty() {
        let defaults = attributes.all_stored(CLASSES, "")?.into_iter().filter(|class| class["globalDefault"].flag());
        let lowest = defaults.min_by_key(|class| class["value"].int());
        return Ok(lowest.unwrap_or_else(|| json!({"preemptionPolicy": "PreemptLowerPriority"})));
    }
    let class = attributes.stored(CLASSES, "", name)?;
    class.ok_or_else(|| {
        attributes
            .forbidden(format_args!("no PriorityClass with name {name} was found"))
            .because(Refusal::PriorityClassNotFound)
    })
}

fn one_default(class: &Value, attributes: &Attributes) -> Result<(), Status> {
    if !class["globalDefault"].flag() {
        return Ok(());
    }
    let all = attributes.all_stored(CLASSES, "")?;
    let default = all.iter().filter(|other| other["globalDefault"].flag()).min_by_key(|other| other["value"].int());
    match default.map(|other| other.at("metadata.name").text()) {
        Some(other) if attributes.old.is_none() || other != attributes.name => Err(attributes
            .forbidden(format_args!("PriorityClass {other} is already marked as default. Only one default can exist"))),
        _ => Ok(()),
    }
}
