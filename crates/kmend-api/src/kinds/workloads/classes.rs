//! PriorityClass and RuntimeClass.

use super::spec::{self, placement};
use crate::check::{At, Fault, meta, names};
use crate::context::Context;
use crate::fields::{Fields, Read};
use crate::kinds::common::{go_form, node_labels, repeats};
use crate::message::Status;
use crate::rules::{Generation, Rules, TypeDefaults};

pub(super) const PRIORITY_CLASS: Rules = Rules {
    generation: Generation::On(&[]),
    rechecks_meta: false,
    validate: validate_priority,
    confirm: one_default,
    before_delete: keep_system_classes,
    ..Rules::PLAIN
};

pub(super) const RUNTIME_CLASS: Rules = Rules {
    strict_finalizers: false,
    validate: validate_runtime,
    put_creates: true,
    put_needs_version: true,
    ..Rules::PLAIN
};

pub(super) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.scheduling.v1.PriorityClass", |class| class.default("preemptionPolicy", "PreemptLowerPriority"))];

fn system_priority(name: &str) -> Option<i64> {
    match name {
        "system-node-critical" => Some(2_000_001_000),
        "system-cluster-critical" => Some(2_000_000_000),
        _ => None,
    }
}

fn validate_priority(class: At) {
    const HIGHEST: i64 = 1_000_000_000;
    let (name, value, policy) =
        (class.field("metadata").field("name"), class.field("value"), class.field("preemptionPolicy"));
    if class.is_update() {
        if value.changed() {
            value.forbidden("may not be changed in an update.");
        }
        policy.immutable();
        return;
    }
    if name.str().starts_with("system-") {
        let problem = match system_priority(name.str()) {
            None => Some(format!("{} is not a known system priority class", name.str())),
            Some(fixed) if fixed != value.int() => {
                Some(format!("value of {} PriorityClass must be {fixed}", name.str()))
            }
            Some(_) => class
                .field("globalDefault")
                .flag()
                .then(|| format!("globalDefault of {} PriorityClass must be false", name.str())),
        };
        if let Some(problem) = problem {
            name.forbidden(format_args!(
                "priority class names with 'system-' prefix are reserved for system use only. error: {problem}"
            ));
        }
    } else if value.int() > HIGHEST {
        value.forbidden(format_args!("maximum allowed value of a user defined priority is {HIGHEST}"));
    }
    placement::preemption_policy(policy);
}

fn one_default(class: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if !class.get("globalDefault").flag() {
        return Ok(());
    }
    let all = context.list("priorityclasses.scheduling.k8s.io", "")?;
    let default = all.iter().filter(|other| other["globalDefault"].flag()).min_by_key(|other| other["value"].int());
    match default.map(|other| other.at("metadata.name").text()) {
        Some(other) if context.old.is_none() || other != context.name => Err(context
            .forbidden(format_args!("PriorityClass {other} is already marked as default. Only one default can exist"))),
        _ => Ok(()),
    }
}

fn keep_system_classes(_: &mut Fields, context: &mut Context) -> Result<(), Status> {
    match system_priority(&context.name) {
        Some(_) => Err(context.forbidden("this is a system priority class and cannot be deleted")),
        None => Ok(()),
    }
}

fn validate_runtime(class: At) {
    let handler = class.field("handler").format(names::dns_label);
    spec::overhead(class.field("overhead").field_as("podFixed", ""));
    let scheduling = class.field("scheduling");
    let selector = scheduling.field("nodeSelector").check(meta::labels);
    let tolerations = scheduling.field("tolerations");
    tolerations.under("tolerations").each(placement::toleration);
    repeats::repeats(tolerations, |toleration| placement::toleration_identity(toleration.value()))
        .for_each(|toleration| go_form::fault(toleration, Fault::Duplicate, ""));
    handler.immutable();
    selector.value().entries().filter_map(|(key, _)| node_labels::advice(key)).for_each(|advice| selector.warn(advice));
}
