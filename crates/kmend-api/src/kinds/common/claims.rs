//! What a PersistentVolumeClaim asks for, on its own or as a template.

use kmend_merge::tree::json;

use super::amounts;
use crate::object::Read;
use crate::strategy::TypeDefaults;
use crate::validation::{At, Fault, meta, names};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.PersistentVolumeClaimSpec", |spec| spec.default("volumeMode", "Filesystem")),
    ("io.k8s.api.core.v1.VolumeResourceRequirements", |resources| {
        amounts::round_up(resources, &["limits", "requests"])
    }),
    ("io.k8s.api.core.v1.PersistentVolumeClaimStatus", |status| {
        status.default("phase", "Pending");
        amounts::round_up(status, &["capacity", "allocatedResources"]);
    }),
];

pub(crate) fn claim_spec(spec: At) {
    let modes = spec.field("accessModes");
    if modes.is_empty() {
        modes.missing("at least 1 access mode is required");
    }
    spec.field("selector").check(meta::label_selector);
    access_modes(modes);
    let resources = spec.field("resources");
    resources
        .field("requests")
        .key("storage")
        .reported_at(resources)
        .under_key("storage")
        .required()
        .check(amounts::positive);
    spec.field("storageClassName").optional().format(names::dns_subdomain);
    spec.field("volumeMode").one_of(&["Block", "Filesystem"]);
    data_sources(spec);
    spec.field("volumeAttributesClassName").optional().format(names::dns_subdomain);
}

pub(crate) fn access_modes(modes: At) {
    const KNOWN: &[&str] = &["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];
    modes.each(|mode| _ = mode.reported_at(modes).one_of(KNOWN));
    let has_any = |wanted: &[&str]| modes.value().items().iter().any(|mode| wanted.contains(&mode.text()));
    if has_any(&KNOWN[3..]) && has_any(&KNOWN[..3]) {
        modes.forbidden("may not use ReadWriteOncePod with other access modes");
    }
}

fn data_sources(spec: At) {
    let (local, any) = (spec.field("dataSource").check(data_source), spec.field("dataSourceRef").check(data_source));
    let is_elsewhere = any.field("namespace").optional().format(names::dns_label).exists();
    let differ = || ["apiGroup", "kind", "name"].iter().any(|name| local.value()[name] != any.value()[name]);
    if local.exists() && is_elsewhere {
        spec.fault_showing(Fault::Invalid, json!({}), "may not be specified when dataSourceRef.namespace is specified");
    } else if local.exists() && any.exists() && differ() {
        spec.fault_showing(Fault::Invalid, json!({}), "must match dataSourceRef");
    }
}

fn data_source(source: At) {
    source.field("name").required();
    let kind = source.field("kind").required().str();
    let group = source.field("apiGroup").optional().format(names::dns_subdomain);
    if !group.exists() && kind != "PersistentVolumeClaim" {
        source.fault_showing(
            Fault::Invalid,
            kind,
            "must be 'PersistentVolumeClaim' when referencing the default apiGroup",
        );
    }
}

/// Warns of a size that is no whole number of bytes.
pub(crate) fn warn_of_fractions(spec: At) {
    for size in ["requests", "limits"].map(|name| spec.field("resources").field(name).key("storage")) {
        amounts::warn_of_fraction(size);
    }
}
