//! Deployment.

use super::replica_set;
use crate::kinds::common::{go_form, int_or_string, workload};
use crate::kinds::core::pod_spec;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault};

pub(crate) const DEPLOYMENT: Strategy = Strategy {
    prepare,
    generation: Generation::On(&["spec", "metadata.annotations"]),
    rechecks_meta: false,
    validate,
    subresources: &[Subresource {
        restored: &["spec", "metadata.labels"],
        unowned: &["spec", "metadata.labels"],
        prepare: replica_set::drop_terminating,
        validate: validate_status,
        ..Subresource::STATUS
    }],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.apps.v1.DeploymentSpec", default_spec)];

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

/// The revision to roll back to. It was a field once, so it must be a number.
const ROLLBACK: &str = "deprecated.deployment.rollback.to";

fn prepare(deployment: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let revision = deployment.get("metadata")["annotations"][ROLLBACK].text();
    if !revision.is_empty() {
        workload::former_field(
            revision,
            "Deployment",
            &format!("failed to parse annotation[{ROLLBACK}]={revision} as int64: "),
        )?;
    }
    pod_spec::prepare_workload(deployment, context)
}

fn validate(deployment: At) {
    let spec = deployment.field("spec");
    spec.field("replicas").at_least(0);
    workload::replicated(spec);
    strategy(spec.field("strategy"));
    workload::counts(spec, &["minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds"]);
    if let Ok(revision @ ..0) = deployment.value().at("metadata.annotations")[ROLLBACK].text().parse::<i64>() {
        spec.under("rollback.version").holding(&revision.into(), None).at_least(0);
    }
    let deadline = spec.field("progressDeadlineSeconds");
    if deadline.int() <= spec.field("minReadySeconds").int() {
        deadline.invalid("must be greater than minReadySeconds");
    }
    go_form::immutable(spec.field("selector"));
    workload::warn_of_name(deployment, workload::POD_NAMES);
    workload::warn_of_template(deployment);
}

fn strategy(strategy: At) {
    let rolling = strategy.field("rollingUpdate");
    match strategy.field("type").str() {
        "Recreate" => {
            _ = rolling.check(|rolling| rolling.forbidden("may not be specified when strategy `type` is 'Recreate'"))
        }
        "RollingUpdate" => {
            let unavailable = rolling.field("maxUnavailable").check(int_or_string::validate);
            let surge = rolling.field("maxSurge").check(int_or_string::validate);
            if int_or_string::amount(unavailable) == 0 && int_or_string::amount(surge) == 0 {
                unavailable.invalid("may not be 0 when `maxSurge` is 0");
            }
            int_or_string::at_most_all(unavailable);
        }
        _ => go_form::fault(strategy, Fault::Unsupported, r#"supported values: "Recreate", "RollingUpdate""#),
    }
}

fn validate_status(deployment: At) {
    let status = deployment.field("status");
    workload::counts(status, &["observedGeneration", "replicas", "updatedReplicas", "readyReplicas"]);
    workload::counts(status, &["availableReplicas", "unavailableReplicas", "terminatingReplicas", "collisionCount"]);
    workload::within_replicas(status, &["updatedReplicas", "readyReplicas", "availableReplicas"]);
    workload::available_are_ready(status, "readyReplicas");
    workload::collisions_only_grow(status);
}
