//! Pod Security admission: the standard that a namespace's labels hold its Pods to.

mod baseline;
mod restricted;
mod subject;

use serde_json::Value;

use super::spec::containers_of;
use crate::context::Context;
use crate::fields::{Fields, Read};
use crate::kinds::common::security_labels::{Level, PREFIX, Policy};
use crate::message::Status;
use subject::Subject;

/// Refuses a Pod, or warns of it. An update is judged only if it changes what runs.
pub(super) fn judge_pod(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let (metadata, spec) = (pod.get("metadata"), pod.get("spec"));
    let images = |spec| containers_of(spec).map(|container| &container["image"]);
    if context.old.is_some_and(|old| images(&old["spec"]).eq(images(spec))) {
        return Ok(());
    }
    let labels = context.namespace_labels(PREFIX)?;
    if let Some(breaches) = breaches(Policy::enforced(&labels), metadata, spec) {
        return Err(context.forbidden(format_args!("violates {breaches}")));
    }
    warn(&labels, metadata, spec, context);
    Ok(())
}

/// Warns of a template whose Pods would be refused or warned of.
pub(super) fn judge_template(holder: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let template = match context.kind.name {
        "PodTemplate" => holder.get("template"),
        "CronJob" => holder.get("spec").at("jobTemplate.spec.template"),
        _ => &holder.get("spec")["template"],
    };
    warn(&context.namespace_labels(PREFIX)?, &template["metadata"], &template["spec"], context);
    Ok(())
}

fn warn(labels: &Value, metadata: &Value, spec: &Value, context: &mut Context) {
    let breaches = breaches(Policy::warned_of(labels), metadata, spec);
    context.warnings.extend(breaches.map(|breaches| format!("would violate {breaches}")));
}

/// The policy and each way in which a Pod falls short of it, if it does.
fn breaches(policy: Policy, metadata: &Value, spec: &Value) -> Option<String> {
    let pod = Subject { metadata, spec, minor: policy.minor.unwrap_or(u64::MAX) };
    let found: Vec<String> = match policy.level {
        Level::Privileged => return None,
        Level::Baseline => baseline::breaches(&pod, false),
        Level::Restricted => [baseline::breaches(&pod, true), restricted::breaches(&pod)].concat(),
    };
    (!found.is_empty()).then(|| format!("PodSecurity \"{policy}\": {}", found.join(", ")))
}
