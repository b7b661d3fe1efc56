//! PersistentVolumeClaim.

use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use super::lifecycle::{self, CLASS_ANNOTATION};
use super::volume::amount;
use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::repeats::twice_on_update;
use crate::kinds::common::{claims, forms, go_form};
use crate::object::{Fields, Quantity, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource};
use crate::validation::{At, names};

pub(crate) const CLAIM: Strategy = Strategy {
    prepare,
    validate,
    subresources: &[Subresource { prepare: prepare_status, validate: validate_status, ..Subresource::STATUS }],
    delete_returns_object: true,
    ..Strategy::PLAIN
};

const SIZE: &str = "resources.requests.storage";

/// The StorageClass that a claim names, by its annotation or else by its field.
pub(crate) fn class_of(claim: &Value) -> Option<&str> {
    claim["metadata"]["annotations"][CLASS_ANNOTATION].as_str().or(claim["spec"]["storageClassName"].as_str())
}

/// `dataSource` and `dataSourceRef` fill each other in. A new one is dropped if it could not work.
fn prepare(claim: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if context.old.is_none() {
        claim.set("status", json!({"phase": "Pending"}));
    }
    let had = |name: &str| context.old.is_some_and(|old| !old["spec"][name].is_null());
    let mut spec = claim.object("spec");
    if !had("dataSourceRef") && !spec.get("dataSourceRef")["namespace"].is_blank() {
        spec.remove("dataSourceRef");
    }
    let source = spec.get("dataSource");
    let is_known = matches!(
        (source["apiGroup"].text(), source["kind"].text()),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if !is_known && !had("dataSource") && !spec.has("dataSourceRef") {
        spec.remove("dataSource");
    }
    let reference = spec.get("dataSourceRef").clone();
    if reference.is_null() {
        spec.set("dataSourceRef", spec.get("dataSource").clone());
    } else if reference["namespace"].is_blank() {
        spec.default(
            "dataSource",
            json!({"apiGroup": reference["apiGroup"], "kind": reference["kind"], "name": reference["name"]}),
        );
    }
    Ok(())
}

fn prepare_status(claim: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(claim, context.old, Gate::CSIVolumeHealth, &["status.healthStatus"]);
    Ok(())
}

fn validate(claim: At) {
    let spec = claim.field("spec");
    twice_on_update(spec, claims::claim_spec);
    if let Some(old) = spec.old() {
        validate_update(claim, old);
    }
    lifecycle::warn_of_class_annotation(claim);
    claims::warn_of_fractions(spec);
}

fn validate_update(claim: At, old: &Value) {
    let (spec, status) = (claim.field("spec"), &claim.value()["status"]);
    // Two copies of the spec, made to agree wherever a change is allowed.
    let (mut before, mut after) = (old.clone(), spec.value().clone());
    if before["volumeName"].is_blank() && after["volumeName"].is_string() {
        before["volumeName"] = after["volumeName"].clone();
    }
    if takes_a_class(claim) {
        before["storageClassName"] = after["storageClassName"].clone();
    }
    if status["phase"] == "Bound" {
        if after.at("resources.requests").is_object() {
            after["resources"]["requests"]["storage"] = old.at(SIZE).clone();
        }
        after["volumeAttributesClassName"] = old["volumeAttributesClassName"].clone();
    }
    let rest = spec.holding(&after, Some(&before));
    if rest.changed() {
        let exceptions = "resources.requests and volumeAttributesClassName for bound claims";
        spec.forbidden(format_args!("spec is immutable after creation except {exceptions}\n{}", go_form::diff(rest)));
    }
    let size = Quantity::of(spec.value().at(SIZE));
    if size < Quantity::of(old.at(SIZE)) && size <= Quantity::of(status.at("capacity.storage")) {
        spec.under(SIZE).forbidden("field can not be less than status.capacity");
    }
    lifecycle::volume_mode_stays(spec);
    let attributes = spec.field("volumeAttributesClassName");
    if attributes.changed() && attributes.is_empty() && status["currentVolumeAttributesClassName"].is_string() {
        let blank = if attributes.exists() { "empty string" } else { "nil" };
        attributes.forbidden(format_args!(
            "update to {blank} is forbidden when status.currentVolumeAttributesClassName is not nil"
        ));
    }
}

/// Whether an update names a class for the first time, and one that the annotation allows. Only then may that go.
fn takes_a_class(claim: At) -> bool {
    let class = claim.field("spec").field("storageClassName");
    let annotations = claim.field("metadata").field("annotations");
    let annotation = annotations.key(CLASS_ANNOTATION).reported_at(annotations).under(CLASS_ANNOTATION);
    let annotated = annotation.old().unwrap_or(&Value::Null);
    let is_first = class.exists() && class.old().is_some_and(Value::is_null);
    let replaces_annotation = is_first && class.value() == annotated;
    if annotation.str() != annotated.text() && (annotation.exists() || !replaces_annotation) {
        annotation.invalid("field is immutable");
    }
    replaces_annotation || is_first && annotated.is_null()
}

fn validate_status(claim: At) {
    const STATES: &[&str] = &[
        "ControllerResizeInProgress",
        "ControllerResizeInfeasible",
        "NodeResizeInProgress",
        "NodeResizeInfeasible",
        "NodeResizePending",
    ];
    let status = claim.field("status");
    status.field("capacity").entries().for_each(|(_, size)| amount(size));
    let (allocated, states) = (status.field("allocatedResources"), status.field("allocatedResourceStatuses"));
    allocated.entries().filter(|(name, _)| is_resource(allocated, name)).for_each(|(_, size)| amount(size));
    for (name, state) in states.entries() {
        is_resource(states, name);
        if !STATES.contains(&state.str()) {
            states.holding(&name.into(), None).unsupported(STATES);
        }
    }
}

/// Checks a key of the map: storage, or a resource of some other vendor.
fn is_resource(map: At, name: &str) -> bool {
    let before = map.faults();
    forms::part(map, name, names::qualified);
    if map.faults() == before && name != "storage" && (!name.contains('/') || name.contains("kubernetes.io/")) {
        map.holding(&name.into(), None).unsupported(&["storage"]);
    }
    map.faults() == before
}
