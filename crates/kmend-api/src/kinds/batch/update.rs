//! What an update may change in a Job.

use serde_json::{Value, json};

use super::settings::is_indexed;
use crate::kinds::common::go_form;
use crate::object::{Fields, Read};
use crate::validation::At;

pub(super) fn validate(job: At) {
    let (spec, old) = (job.field("spec"), job.old().unwrap_or(&Value::Null));
    let completions = spec.field("completions");
    if !is_indexed(spec) {
        go_form::immutable(completions);
    } else if completions.changed() && completions.exists() && completions.int() != spec.field("parallelism").int() {
        completions.invalid("can only be modified in tandem with spec.parallelism");
    }
    go_form::immutable(spec.field("selector"));
    let template = spec.field("template");
    if old.at("spec.suspend").flag() && old.at("status.startTime").is_null() {
        go_form::immutable(template.holding(template.value(), Some(&placed_like(old.at("spec.template"), template))));
    } else {
        go_form::immutable(template);
    }
    for name in ["completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"] {
        go_form::immutable(spec.field(name));
    }
}

/// The old template with the new one's labels, annotations and choice of nodes: these may change until the Job starts.
fn placed_like(old: &Value, new: At) -> Value {
    let mut moved = old.clone();
    let mut template = Fields::of(&mut moved, new.ty());
    for name in ["labels", "annotations"] {
        template.object("metadata").set(name, new.value()["metadata"][name].clone());
    }
    let (mut spec, new) = (template.object("spec"), &new.value()["spec"]);
    for name in ["nodeSelector", "tolerations", "schedulingGates"] {
        spec.set(name, new[name].clone());
    }
    spec.object("affinity").set("nodeAffinity", new["affinity"]["nodeAffinity"].clone());
    if new["affinity"].is_null() && *spec.get("affinity") == json!({}) {
        spec.remove("affinity");
    }
    moved
}
