//! Pod Security admission: the standard that a namespace's labels hold its Pods to.

mod baseline;
mod restricted;
mod subject;

use std::collections::BTreeMap;

use serde_json::Value;

use super::pod_spec::containers_of;
use crate::kinds::common::security_labels::{Level, PREFIX, Policy};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;
use subject::{Breach, Subject};

/// Refuses a Pod, or warns of it. An update is judged only if it changes what runs.
pub(super) fn judge_pod(pod: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let (metadata, spec) = (pod.get("metadata"), pod.get("spec"));
    let images = |spec| containers_of(spec).map(|container| &container["image"]);
    if context.old.is_some_and(|old| images(&old["spec"]).eq(images(spec))) {
        return Ok(());
    }
    let labels = context.namespace_labels(PREFIX)?;
    if let Some(breaches) = verdict(Policy::enforced(&labels), metadata, spec) {
        return Err(context.forbidden(format_args!("violates {breaches}")));
    }
    warn(&labels, metadata, spec, context);
    Ok(())
}

/// Warns of a template whose Pods would be refused or warned of.
pub(crate) fn judge_template(holder: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let template = match context.kind.name {
        "PodTemplate" => holder.get("template"),
        "CronJob" => holder.get("spec").at("jobTemplate.spec.template"),
        _ => &holder.get("spec")["template"],
    };
    warn(&context.namespace_labels(PREFIX)?, &template["metadata"], &template["spec"], context);
    Ok(())
}

/// Warns of the Pods that a namespace holds already, when an update enforces a standard that may be stricter.
pub(crate) fn judge_namespace(labels: &Value, context: &mut Context) -> Result<(), Status> {
    let Some(old) = context.old.map(|old| Policy::enforced(old.at("metadata.labels"))) else { return Ok(()) };
    let new = Policy::enforced(labels);
    if new.level == Level::Privileged || new.level <= old.level && new.minor == old.minor {
        return Ok(());
    }
    let pods = context.list("pods", &context.name)?;
    let mut by_reason = BTreeMap::<String, Vec<&str>>::new();
    for pod in &pods {
        let titles = breaches(new, &pod["metadata"], &pod["spec"]).into_iter().map(|(title, _)| title);
        if let Some(reason) = titles.reduce(|all, title| format!("{all}, {title}")) {
            by_reason.entry(reason).or_default().push(pod.at("metadata.name").text());
        }
    }
    let line = |(reason, names): (String, Vec<&str>)| match names.len() - 1 {
        0 => format!("{}: {reason}", names[0]),
        more => format!("{} (and {more} other {}): {reason}", names[0], subject::plural("pod", more)),
    };
    let mut lines: Vec<String> = by_reason.into_iter().map(line).collect();
    lines.sort_unstable();
    let name = &context.name;
    let heading = format!("existing pods in namespace \"{name}\" violate the new PodSecurity enforce level \"{new}\"");
    context.warnings.extend((!lines.is_empty()).then_some(heading).into_iter().chain(lines));
    Ok(())
}

fn warn(labels: &Value, metadata: &Value, spec: &Value, context: &mut Context) {
    let breaches = verdict(Policy::warned_of(labels), metadata, spec);
    context.warnings.extend(breaches.map(|breaches| format!("would violate {breaches}")));
}

/// The policy and each way in which a Pod falls short of it, if it does.
fn verdict(policy: Policy, metadata: &Value, spec: &Value) -> Option<String> {
    let found = breaches(policy, metadata, spec).into_iter().map(|(title, detail)| format!("{title} ({detail})"));
    let found: Vec<String> = found.collect();
    (!found.is_empty()).then(|| format!("PodSecurity \"{policy}\": {}", found.join(", ")))
}

fn breaches(policy: Policy, metadata: &Value, spec: &Value) -> Vec<Breach> {
    let pod = Subject { metadata, spec, minor: policy.minor.unwrap_or(u64::MAX) };
    match policy.level {
        Level::Privileged => Vec::new(),
        Level::Baseline => baseline::breaches(&pod, false),
        Level::Restricted => [baseline::breaches(&pod, true), restricted::breaches(&pod)].concat(),
    }
}
