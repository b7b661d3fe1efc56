//! HorizontalPodAutoscaler.

mod first_version;
mod validate;

use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use crate::kinds::common::feature_gates::drop_gated;
use crate::object::equality::same;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource, TypeDefaults, View};

pub(super) const AUTOSCALER: Strategy = Strategy {
    prepare,
    rechecks_meta: false,
    validate: validate::autoscaler,
    subresources: &[Subresource { validate: validate::status, ..Subresource::STATUS }],
    ..Strategy::PLAIN
};

pub(super) const FIRST_VERSION: Strategy = Strategy {
    view: Some(View { stored_as: "autoscaling/v2", to_stored: first_version::read, from_stored: first_version::write }),
    ..AUTOSCALER
};

pub(super) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.autoscaling.v1.HorizontalPodAutoscaler", first_version::default_autoscaler),
    ("io.k8s.api.autoscaling.v2.HorizontalPodAutoscaler", first_version::drop_annotations),
    ("io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerSpec", default_spec),
    ("io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerBehavior", default_behavior),
];

fn default_spec(spec: &mut Fields) {
    spec.default("minReplicas", 1);
    spec.default("metrics", vec![first_version::cpu_target(&Value::Null)]);
}

fn default_behavior(behavior: &mut Fields) {
    let double = json!({"type": "Percent", "value": 100, "periodSeconds": 15});
    let mut up = behavior.object("scaleUp");
    up.default("stabilizationWindowSeconds", 0);
    up.default("selectPolicy", "Max");
    up.default("policies", json!([{"type": "Pods", "value": 4, "periodSeconds": 15}, double]));
    let mut down = behavior.object("scaleDown");
    down.default("selectPolicy", "Max");
    down.default("policies", vec![double]);
}

fn prepare(autoscaler: &mut Fields, context: &mut Context) -> Result<(), Status> {
    const TOLERANCES: &[&str] = &["spec.behavior.scaleUp.tolerance", "spec.behavior.scaleDown.tolerance"];
    drop_gated(autoscaler, context.old, Gate::HPAConfigurableTolerance, TOLERANCES);
    // An empty list of policies gets no default, and is refused.
    let is_empty = |direction: &&str| context.erased.has_empty(&format!("spec.behavior.{direction}.policies"));
    for direction in ["scaleUp", "scaleDown"].into_iter().filter(is_empty) {
        autoscaler.object("spec").object("behavior").object(direction).remove("policies");
    }
    if context.release.has(Gate::HPAGeneration) {
        count_generation(autoscaler, context.old);
    }
    Ok(())
}

fn count_generation(autoscaler: &mut Fields, old: Option<&Value>) {
    if !old.is_some_and(|old| same(autoscaler.get("spec"), &old["spec"], autoscaler.type_of("spec"))) {
        let before = old.map_or(0, |old| old.at("metadata.generation").int());
        autoscaler.object("metadata").set("generation", before.saturating_add(1));
    }
}
