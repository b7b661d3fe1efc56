//! ReplicaSet, and ReplicationController before it.

use serde_json::json;

use super::gates::drop_gated;
use super::{controller, spec, standards};
use crate::check::At;
use crate::context::Context;
use crate::fields::{Fields, Read};
use crate::kinds::common::go_form;
use crate::kinds::common::repeats::twice_on_update;
use crate::message::Status;
use crate::rules::{Dependents, Generation, Part, Rules, TypeDefaults};

pub(super) const REPLICA_SET: Rules = Rules {
    prepare: spec::prepare_workload,
    generation: Generation::ON_SPEC,
    rechecks_meta: false,
    validate: validate_set,
    confirm: standards::judge_template,
    parts: &[Part { prepare: drop_terminating, validate: validate_status, ..Part::STATUS }],
    ..Rules::PLAIN
};

pub(super) const REPLICATION_CONTROLLER: Rules = Rules {
    rechecks_meta: true,
    validate: validate_controller,
    parts: &[Part { validate: validate_status, ..Part::STATUS }],
    dependents: Dependents::Orphaned,
    selectable: &[("status.replicas", |controller| controller.at("status.replicas").int().to_string())],
    ..REPLICA_SET
};

pub(super) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.apps.v1.ReplicaSetSpec", |spec| spec.default("replicas", 1)),
    ("io.k8s.api.core.v1.ReplicationController", default_controller),
];

fn default_controller(controller: &mut Fields) {
    let labels = controller.get("spec").at("template.metadata.labels").clone();
    controller.object("metadata").default("labels", labels.clone());
    let mut spec = controller.object("spec");
    spec.default("selector", labels);
    spec.default("replicas", 1);
}

pub(super) fn drop_terminating(workload: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(workload, context.old, &["status.terminatingReplicas"]);
    Ok(())
}

fn validate_set(set: At) {
    let spec = set.field("spec");
    controller::counts(spec, &["replicas", "minReadySeconds"]);
    controller::replicated(spec);
    go_form::immutable(spec.field("selector"));
    controller::warn_of_name(set, controller::POD_NAMES);
    controller::warn_of_template(set);
}

fn validate_controller(object: At) {
    let spec = object.field("spec");
    twice_on_update(spec, |spec| {
        spec.field("minReadySeconds").at_least(0);
        let selector = spec.field("selector").required();
        spec.field("replicas").at_least(0);
        spec.field("template").required().check(|template| {
            controller::selects_template(&json!({"matchLabels": selector.value()}), template);
            spec::template(template);
            controller::runs_for_ever(template, "ReplicationController");
        });
    });
    controller::warn_of_name(object, controller::POD_NAMES);
    if !object.is_update() {
        controller::warn_of_template(object);
    }
}

fn validate_status(object: At) {
    const PARTS: [&str; 3] = ["fullyLabeledReplicas", "readyReplicas", "availableReplicas"];
    let status = object.field("status");
    status.field("replicas").at_least(0);
    controller::counts(status, &PARTS);
    status.field("observedGeneration").at_least(0);
    controller::within_replicas(status, &PARTS);
    controller::available_are_ready(status, "readyReplicas");
}
