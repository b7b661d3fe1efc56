//! ReplicaSet.

use kmend_schema::Gate;

use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::{go_form, workload};
use crate::kinds::core::pod_spec;
use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::At;

pub(crate) const REPLICA_SET: Strategy = Strategy {
    prepare: pod_spec::prepare_workload,
    generation: Generation::ON_SPEC,
    rechecks_meta: false,
    validate: validate_set,
    subresources: &[Subresource { prepare: drop_terminating, validate: validate_status, ..Subresource::STATUS }],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.apps.v1.ReplicaSetSpec", |spec| spec.default("replicas", 1))];

pub(super) fn drop_terminating(workload: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(workload, context.old, Gate::DeploymentReplicaSetTerminatingReplicas, &["status.terminatingReplicas"]);
    Ok(())
}

fn validate_set(set: At) {
    let spec = set.field("spec");
    workload::counts(spec, &["replicas", "minReadySeconds"]);
    workload::replicated(spec);
    go_form::immutable(spec.field("selector"));
    workload::warn_of_name(set, workload::POD_NAMES);
    workload::warn_of_template(set);
}

pub(crate) fn validate_status(object: At) {
    const PARTS: [&str; 3] = ["fullyLabeledReplicas", "readyReplicas", "availableReplicas"];
    let status = object.field("status");
    status.field("replicas").at_least(0);
    workload::counts(status, &PARTS);
    status.field("observedGeneration").at_least(0);
    // A ReplicationController has no such field.
    if status.value().get("terminatingReplicas").is_some() {
        status.field("terminatingReplicas").at_least(0);
    }
    workload::within_replicas(status, &PARTS);
    workload::available_are_ready(status, "readyReplicas");
}
