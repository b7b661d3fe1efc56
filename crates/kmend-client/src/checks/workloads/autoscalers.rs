//! A file sets `replicas`, and an autoscaler does too.

use std::collections::HashMap;

use serde_json::Value;

use crate::checks::finding::Finding;
use crate::json::text;
use crate::object::resource::split_api_version;
use crate::source::Origin;

/// Autoscalers, by the namespace, the kind and the name of what they scale.
#[derive(Default)]
pub(crate) struct Autoscalers<'a>(HashMap<[&'a str; 3], &'a Value>);

/// Whether it is a HorizontalPodAutoscaler, or a ScaledObject from which KEDA makes one.
pub(crate) fn is_autoscaler(object: &Value) -> bool {
    matches!(
        (group(object), text(&object["kind"])),
        ("autoscaling", "HorizontalPodAutoscaler") | ("keda.sh", "ScaledObject")
    )
}

fn group(typed: &Value) -> &str {
    split_api_version(text(&typed["apiVersion"])).0
}

impl<'a> Autoscalers<'a> {
    /// Takes in an object, if it is an autoscaler.
    pub(crate) fn add(&mut self, object: &'a Value, namespace: &'a str) {
        if is_autoscaler(object) {
            let target = &object["spec"]["scaleTargetRef"];
            self.0.insert([namespace, target["kind"].as_str().unwrap_or("Deployment"), text(&target["name"])], object);
        }
    }

    /// The autoscaler of an object.
    pub(crate) fn of(&self, object: &'a Value, namespace: &'a str) -> Option<&'a Value> {
        let autoscaler = *self.0.get(&[namespace, text(&object["kind"]), text(&object["metadata"]["name"])])?;
        let target = &autoscaler["spec"]["scaleTargetRef"];
        (target["apiVersion"].is_null() || group(target) == group(object)).then_some(autoscaler)
    }
}

/// The finding for a file that has this in `spec.replicas`.
pub(crate) fn contest(replicas: &Value, autoscaler: &Value, origin: Option<&Origin>) -> Option<Finding> {
    // An autoscaler leaves a workload alone that has been scaled to zero.
    let count = replicas.as_i64().filter(|&count| count > 0)?;
    let spec = &autoscaler["spec"];
    if spec["maxReplicas"] == count && spec["minReplicas"].as_i64().unwrap_or(1) == count {
        return None;
    }
    let (kind, name) = (text(&autoscaler["kind"]), text(&autoscaler["metadata"]["name"]));
    let message = format!("the {kind} {name} scales this, and each apply scales it back to {count}");
    let fix = "drop `replicas`; if it was applied before, disown that field first, or the default scales it to 1";
    let place = origin.map(|origin| origin.place_of("spec.replicas"));
    Some(Finding::warning("replicas-beside-autoscaler", message).with_fix(fix).at(place))
}
