//! The group `scheduling.k8s.io`: PriorityClass.

use crate::kinds::core::pod_spec::placement;
use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy, TypeDefaults};
use crate::validation::At;

pub(super) const PRIORITY_CLASS: Strategy = Strategy {
    generation: Generation::On(&[]),
    rechecks_meta: false,
    validate: validate_priority,
    before_delete: keep_system_classes,
    ..Strategy::PLAIN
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

fn keep_system_classes(_: &mut Fields, context: &mut Context) -> Result<(), Status> {
    match system_priority(&context.name) {
        Some(_) => Err(context.forbidden("this is a system priority class and cannot be deleted")),
        None => Ok(()),
    }
}
