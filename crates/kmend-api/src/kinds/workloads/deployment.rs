//! Deployment.

use super::{controller, portion, replica_set, spec};
use crate::check::{At, Fault};
use crate::fields::Fields;
use crate::kinds::common::go_form;
use crate::rules::{Generation, Part, Rules, TypeDefaults};

pub(super) const DEPLOYMENT: Rules = Rules {
    prepare: spec::prepare_workload,
    generation: Generation::On(&["spec", "metadata.annotations"]),
    rechecks_meta: false,
    validate,
    parts: &[Part {
        restored: &["spec", "metadata.labels"],
        unowned: &["spec", "metadata.labels"],
        prepare: replica_set::drop_terminating,
        validate: validate_status,
        ..Part::STATUS
    }],
    ..Rules::PLAIN
};

pub(super) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.apps.v1.DeploymentSpec", default_spec)];

fn default_spec(spec: &mut Fields) {
    spec.default("replicas", 1);
    spec.default("revisionHistoryLimit", 10);
    spec.default("progressDeadlineSeconds", 600);
    let mut strategy = spec.object("strategy");
    strategy.default("type", "RollingUpdate");
    if strategy.str("type") == "RollingUpdate" {
        let mut rolling = strategy.object("rollingUpdate");
        rolling.default("maxUnavailable", "25%");
        rolling.default("maxSurge", "25%");
    }
}

fn validate(deployment: At) {
    let spec = deployment.field("spec");
    spec.field("replicas").at_least(0);
    controller::replicated(spec);
    strategy(spec.field("strategy"));
    controller::counts(spec, &["minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds"]);
    let deadline = spec.field("progressDeadlineSeconds");
    if deadline.int() <= spec.field("minReadySeconds").int() {
        deadline.invalid("must be greater than minReadySeconds");
    }
    go_form::immutable(spec.field("selector"));
    controller::warn_of_name(deployment, controller::POD_NAMES);
    controller::warn_of_template(deployment);
}

fn strategy(strategy: At) {
    let rolling = strategy.field("rollingUpdate");
    match strategy.field("type").str() {
        "Recreate" => {
            _ = rolling.check(|rolling| rolling.forbidden("may not be specified when strategy `type` is 'Recreate'"))
        }
        "RollingUpdate" => {
            let unavailable = rolling.field("maxUnavailable").check(portion::validate);
            let surge = rolling.field("maxSurge").check(portion::validate);
            if portion::amount(unavailable) == 0 && portion::amount(surge) == 0 {
                unavailable.invalid("may not be 0 when `maxSurge` is 0");
            }
            portion::at_most_all(unavailable);
        }
        _ => go_form::fault(strategy, Fault::Unsupported, r#"supported values: "Recreate", "RollingUpdate""#),
    }
}

fn validate_status(deployment: At) {
    let status = deployment.field("status");
    controller::counts(status, &["observedGeneration", "replicas", "updatedReplicas", "readyReplicas"]);
    controller::counts(status, &["availableReplicas", "unavailableReplicas", "collisionCount"]);
    controller::within_replicas(status, &["updatedReplicas", "readyReplicas", "availableReplicas"]);
    controller::available_are_ready(status, "readyReplicas");
    controller::collisions_only_grow(status);
}
