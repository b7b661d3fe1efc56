//! ReplicationController, the forerunner of ReplicaSet.

use super::pod_spec;
use crate::kinds::apps::replica_set::{REPLICA_SET, validate_status};
use crate::kinds::common::repeats::twice_on_update;
use crate::kinds::common::workload;
use crate::object::{Fields, Read};
use crate::strategy::{Dependents, Strategy, Subresource, TypeDefaults};
use crate::validation::At;
use kmend_merge::tree::json;

pub(crate) const REPLICATION_CONTROLLER: Strategy = Strategy {
    rechecks_meta: true,
    validate: validate_controller,
    subresources: &[Subresource { validate: validate_status, ..Subresource::STATUS }],
    dependents: Dependents::Orphaned,
    selectable: &[("status.replicas", |controller| controller.at("status.replicas").int().to_string())],
    ..REPLICA_SET
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.core.v1.ReplicationController", default_controller)];

fn default_controller(controller: &mut Fields) {
    let labels = controller.get("spec").at("template.metadata.labels").clone();
    controller.object("metadata").default("labels", labels.clone());
    let mut spec = controller.object("spec");
    spec.default("selector", labels);
    spec.default("replicas", 1);
}

fn validate_controller(object: At) {
    let spec = object.field("spec");
    twice_on_update(spec, |spec| {
        spec.field("minReadySeconds").at_least(0);
        let selector = spec.field("selector").required();
        spec.field("replicas").at_least(0);
        spec.field("template").required().check(|template| {
            workload::selects_template(&json!({"matchLabels": selector.value()}), template);
            pod_spec::template(template);
            workload::runs_for_ever(template, "ReplicationController");
        });
    });
    workload::warn_of_name(object, workload::POD_NAMES);
    if !object.is_update() {
        workload::warn_of_template(object);
    }
}
