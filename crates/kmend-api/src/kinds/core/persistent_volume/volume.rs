//! PersistentVolume.

use kmend_merge::tree::{Name, Value, json};

use super::{lifecycle, sources};
use crate::kinds::common::repeats::twice_on_update;
use crate::kinds::common::{amounts, claims, forms, go_form, node_labels, node_selector};
use crate::object::{Fields, Quantity, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(crate) const VOLUME: Strategy = Strategy {
    prepare,
    validate,
    subresources: &[Subresource { prepare: time_the_phase, ..Subresource::STATUS }],
    delete_returns_object: true,
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.PersistentVolume", default_volume),
    ("io.k8s.api.core.v1.PersistentVolumeSpec", |spec| amounts::round_up(spec, &["capacity"])),
];

/// A spec inside a VolumeAttachment gets none of these.
fn default_volume(volume: &mut Fields) {
    volume.object("status").default("phase", "Pending");
    let mut spec = volume.object("spec");
    spec.default("persistentVolumeReclaimPolicy", "Retain");
    spec.default("volumeMode", "Filesystem");
}

fn prepare(volume: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if context.old.is_none() {
        volume.set("status", json!({"phase": "Pending", "lastPhaseTransitionTime": context.sources.now_text()}));
    }
    Ok(())
}

fn time_the_phase(volume: &mut Fields, context: &mut Context) -> Result<(), Status> {
    const TIME: &str = "lastPhaseTransitionTime";
    let (mut status, old) = (volume.object("status"), context.old.map_or(&Value::Null, |old| &old["status"]));
    status.default(TIME, old[TIME].clone());
    if *status.get("phase") != old["phase"] && *status.get(TIME) == old[TIME] {
        status.set(TIME, context.sources.now_text());
    }
    Ok(())
}

fn validate(volume: At) {
    let spec = volume.field("spec");
    twice_on_update(spec, |spec| validate_spec(spec, volume.field("metadata").field("name").str()));
    sources::mount_options(volume);
    if volume.is_update() {
        validate_update(spec);
    }
    lifecycle::warn_of_class_annotation(volume);
    warn(spec);
}

fn validate_spec(spec: At, name: &str) {
    claims::access_modes(spec.field("accessModes").required());
    let capacity = spec.field("capacity").required();
    if capacity.len() != 1 || !capacity.key("storage").exists() {
        capacity.unsupported(&["storage"]);
    }
    capacity.entries().for_each(|(_, size)| amounts::positive(size.check(amount)));
    let policy = spec.field("persistentVolumeReclaimPolicy").one_of(&["Delete", "Recycle", "Retain"]);
    spec.field("nodeAffinity").check(|affinity| {
        forms::needed(affinity.field("required"), "must specify required node constraints")
            .check(node_selector::selector);
    });
    sources::exactly_one(spec, name);
    let path = spec.field("hostPath").field("path").str();
    if policy.str() == "Recycle" && path.starts_with('/') && path.split('/').all(|step| matches!(step, "" | ".")) {
        policy.forbidden("may not be 'recycle' for a hostPath mount of '/'");
    }
    spec.field("storageClassName").format(names::dns_subdomain);
    spec.field("volumeMode").one_of(&["Block", "Filesystem"]);
    if spec.field("volumeAttributesClassName").check(attributes_class).exists() {
        forms::needed(spec.field("csi"), "has to be specified when using volumeAttributesClassName");
    }
}

fn attributes_class(name: At) {
    forms::needed(name, "an empty string is disallowed").format(names::dns_subdomain);
}

/// A size that is not negative. The refusal shows it as a number.
pub(super) fn amount(size: At) {
    let amount = Quantity::of(size.value());
    if amount.signum() < 0 {
        size.fault_showing(Fault::Invalid, amount.to_units(0), "must be a valid resource quantity");
    }
}

fn validate_update(spec: At) {
    sources::stays(spec);
    lifecycle::volume_mode_stays(spec);
    let affinity = spec.field("nodeAffinity").reported_as("nodeAffinity");
    if let Some(old) = affinity.old().filter(|old| !old.is_null() && affinity.changed())
        && affinity.holding(affinity.value(), Some(&with_successors(old, affinity.value()))).changed()
    {
        go_form::invalid(affinity, "field is immutable, except for updating from beta label to GA");
    }
    let class = spec.field("volumeAttributesClassName");
    if class.changed() && !class.exists() {
        class.forbidden("update from non-nil value to nil is forbidden");
    }
}

/// The old node affinity, with each beta label replaced where the new one has its successor.
fn with_successors(old: &Value, new: &Value) -> Value {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).map(|(old, new)| with_successors(old, new)).collect()
        }
        (Value::Object(old), _) => {
            let is_renamed = |label: &Value| node_labels::successor(label.text()).is_some_and(|key| new["key"] == key);
            let field = |(name, old): (&Name, &Value)| match name.as_str() {
                "key" if is_renamed(old) => (name.clone(), new[name].clone()),
                _ => (name.clone(), with_successors(old, &new[name])),
            };
            old.iter().map(field).collect()
        }
        _ => old.clone(),
    }
}

fn warn(spec: At) {
    let policy = spec.field("persistentVolumeReclaimPolicy");
    if policy.str() == "Recycle" {
        let advice = "Instead, the recommended approach is to use dynamic provisioning.";
        policy.warn(format_args!("The Recycle reclaim policy is deprecated. {advice}"));
    }
    spec.field("nodeAffinity").field("required").field("nodeSelectorTerms").each(node_selector::warn_of_keys);
    sources::warn(spec);
}
