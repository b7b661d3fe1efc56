//! What an update may change in a Job.

use std::borrow::Cow;

use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use super::settings::is_indexed;
use super::status::holds;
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
    template(spec.field("template"), old);
    for name in ["completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"] {
        go_form::immutable(spec.field(name));
    }
}

/// While a Job is suspended, its template may change in where its Pods go, and in how large they are.
fn template(template: At, job: &Value) {
    let (status, release) = (&job["status"], template.release());
    let (is_suspended, is_new) = (job.at("spec.suspend").flag(), status["startTime"].is_null());
    let is_idle = is_suspended && (is_new || holds(&status["conditions"], "Suspended")) && status["active"].int() == 0;
    let may_move =
        if release.has(Gate::MutableSchedulingDirectivesForSuspendedJobs) { is_idle } else { is_suspended && is_new };
    let mut allowed = Cow::Borrowed(job.at("spec.template"));
    if may_move {
        allowed = Cow::Owned(placed_like(&allowed, template));
    }
    if is_idle && release.has(Gate::MutablePodResourcesForSuspendedJobs) {
        let spec = template.field("spec");
        go_form::immutable(spec.holding(spec.value(), Some(&sized_like(&allowed["spec"], spec.value()))));
    } else {
        go_form::immutable(template.holding(template.value(), Some(&allowed)));
    }
}

/// The old Pod spec with the resources of the new one's containers.
fn sized_like(old: &Value, new: &Value) -> Value {
    let mut sized = old.clone();
    for list in ["containers", "initContainers"] {
        let containers = sized.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        containers
            .zip(new[list].items())
            .for_each(|(container, new)| container["resources"] = new["resources"].clone());
    }
    sized
}

/// The old template with the new one's labels, annotations and choice of nodes.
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
