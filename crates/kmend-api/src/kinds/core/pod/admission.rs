//! The admission plug-ins that give a Pod its priority, its tolerations and what its RuntimeClass holds.

use serde_json::{Value, json};

use crate::go::Quoted;
use crate::kinds::core::pod_spec::totals;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;

pub(super) fn prioritize(spec: &mut Fields, context: &Context) -> Result<(), Status> {
    if let Some(old) = context.old {
        spec.default("priority", old.at("spec.priority").clone());
        spec.default("preemptionPolicy", old.at("spec.preemptionPolicy").clone());
        return Ok(());
    }
    let class = priority_class(spec.str("priorityClassName"), context)?;
    spec.set("priorityClassName", class.at("metadata.name").clone());
    let computed = [
        ("priority", "integer value of priority", json!(class["value"].int())),
        ("preemptionPolicy", "string value of PreemptionPolicy", class["preemptionPolicy"].clone()),
    ];
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    for (name, words, value) in computed {
        if spec.has(name) && *spec.get(name) != value {
            return Err(context.forbidden(format_args!(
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
fn priority_class(name: &str, context: &Context) -> Result<Value, Status> {
    const CLASSES: &str = "priorityclasses.scheduling.k8s.io";
    if name.is_empty() {
        let defaults = context.list(CLASSES, "")?.into_iter().filter(|class| class["globalDefault"].flag());
        let lowest = defaults.min_by_key(|class| class["value"].int());
        return Ok(lowest.unwrap_or_else(|| json!({"preemptionPolicy": "PreemptLowerPriority"})));
    }
    let class = context.get(CLASSES, "", name)?;
    class.ok_or_else(|| context.forbidden(format_args!("no PriorityClass with name {name} was found")))
}

/// A Pod waits five minutes for a node that is lost, unless it says otherwise.
pub(super) fn tolerate_outages(spec: &mut Fields) {
    for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let covers = |toleration: &Value| {
            ["", key].contains(&toleration["key"].text()) && ["", "NoExecute"].contains(&toleration["effect"].text())
        };
        if !spec.get("tolerations").items().iter().any(covers) {
            let toleration = json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
            spec.push("tolerations", toleration);
        }
    }
}

/// Gives a new Pod the overhead, node selector and tolerations of its RuntimeClass.
pub(super) fn join_runtime_class(spec: &mut Fields, context: &Context) -> Result<(), Status> {
    let class = runtime_class(spec.get("runtimeClassName"), context)?;
    if !class["overhead"].is_null() {
        let overhead = class.at("overhead.podFixed");
        if spec.has("overhead") && totals::amounts(spec.get("overhead")) != totals::amounts(overhead) {
            return Err(context.forbidden("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead"));
        }
        spec.set("overhead", overhead.clone());
    }
    for (key, value) in class.at("scheduling.nodeSelector").entries() {
        if let Some(own) = spec.get("nodeSelector").get(key).filter(|own| *own != value) {
            return Err(context.forbidden(format_args!(
                "conflict: runtimeClass.scheduling.nodeSelector[{key}] = {}; pod.spec.nodeSelector[{key}] = {}",
                value.text(),
                own.text()
            )));
        }
        spec.object("nodeSelector").set(key, value.clone());
    }
    if !class["scheduling"].is_null() {
        let all = [spec.get("tolerations").items(), class.at("scheduling.tolerations").items()].concat();
        spec.set("tolerations", widest(&all));
    }
    Ok(())
}

/// Only a RuntimeClass may give a Pod an overhead.
pub(super) fn confirm_overhead(spec: &Value, context: &Context) -> Result<(), Status> {
    if !spec["overhead"].is_null() && runtime_class(&spec["runtimeClassName"], context)?["overhead"].is_null() {
        return Err(
            context.forbidden("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")
        );
    }
    Ok(())
}

/// Null where the Pod names none.
fn runtime_class(name: &Value, context: &Context) -> Result<Value, Status> {
    let Some(name) = name.as_str() else { return Ok(Value::Null) };
    if name.is_empty() {
        return Err(Status::unexplained("resource name may not be empty"));
    }
    let class = context.get("runtimeclasses.node.k8s.io", "", name)?;
    class.ok_or_else(|| context.forbidden(format_args!("pod rejected: RuntimeClass {} not found", Quoted(name))))
}

/// The tolerations that no other covers; of equal ones, the first.
fn widest(all: &[Value]) -> Vec<Value> {
    let mut kept: Vec<Value> = Vec::new();
    for (index, toleration) in all.iter().enumerate() {
        let later = all[index + 1..].iter().filter(|other| *other != toleration);
        if !kept.iter().chain(later).any(|other| covers(other, toleration)) {
            kept.push(toleration.clone());
        }
    }
    kept
}

fn covers(wide: &Value, narrow: &Value) -> bool {
    let agree = |name: &str| wide[name] == narrow[name];
    let any_value = wide["operator"] == "Exists";
    let lasts = match wide["tolerationSeconds"].as_i64().filter(|_| wide["effect"] == "NoExecute") {
        Some(seconds) => narrow["tolerationSeconds"].as_i64().is_some_and(|narrow| narrow <= seconds),
        None => true,
    };
    let same_value = matches!(wide["operator"].text(), "" | "Equal") && narrow["operator"] == "Equal" && agree("value");
    wide == narrow
        || (agree("key") || wide["key"].is_null() && any_value)
            && (agree("effect") || wide["effect"].is_null())
            && lasts
            && (any_value || same_value)
}
