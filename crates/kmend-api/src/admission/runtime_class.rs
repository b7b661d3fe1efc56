//! RuntimeClass: gives a new Pod what its RuntimeClass holds, and refuses an overhead from anywhere else.

use kmend_merge::tree::Value;

use super::Operation::Create;
use super::{Attributes, Plugin};
use crate::go::Quoted;
use crate::kinds::core::pod_spec::totals;
use crate::object::{Fields, Read};
use crate::request::{Refusal, Status};

pub(super) struct RuntimeClass;

impl Plugin for RuntimeClass {
    fn name(&self) -> &str {
        "RuntimeClass"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        if !attributes.is(&[Create], "pods") {
            return Ok(());
        }
        attributes.edit(|pod, attributes| join_runtime_class(&mut pod.object("spec"), attributes))
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        if attributes.is(&[Create], "pods") { confirm_overhead(&attributes.new["spec"], attributes) } else { Ok(()) }
    }
}

/// Gives a new Pod the overhead, node selector and tolerations of its RuntimeClass.
fn join_runtime_class(spec: &mut Fields, attributes: &Attributes) -> Result<(), Status> {
    let class = runtime_class(spec.get("runtimeClassName"), attributes)?;
    if !class["overhead"].is_null() {
        let overhead = class.at("overhead.podFixed");
        if spec.has("overhead") && totals::amounts(spec.get("overhead")) != totals::amounts(overhead) {
            return Err(
                attributes.forbidden("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
            );
        }
        spec.set("overhead", overhead.clone());
    }
    for (key, value) in class.at("scheduling.nodeSelector").entries() {
        if let Some(own) = spec.get("nodeSelector").get(key).filter(|own| *own != value) {
            return Err(attributes.forbidden(format_args!(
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
fn confirm_overhead(spec: &Value, attributes: &Attributes) -> Result<(), Status> {
    if !spec["overhead"].is_null() && runtime_class(&spec["runtimeClassName"], attributes)?["overhead"].is_null() {
        return Err(
            attributes.forbidden("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")
        );
    }
    Ok(())
}

/// Null where the Pod names none.
fn runtime_class(name: &Value, attributes: &Attributes) -> Result<Value, Status> {
    let Some(name) = name.as_str() else { return Ok(Value::Null) };
    if name.is_empty() {
        return Err(Status::unexplained("resource name may not be empty"));
    }
    let class = attributes.stored("runtimeclasses.node.k8s.io", "", name)?;
    class.ok_or_else(|| {
        attributes
            .forbidden(format_args!("pod rejected: RuntimeClass {} not found", Quoted(name)))
            .because(Refusal::RuntimeClassNotFound)
    })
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
