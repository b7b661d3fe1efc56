//! StorageVersionMigration. kmend stores it, and migrates nothing.

use kmend_merge::tree::Value;

use super::common::status::STATUS_ALONE;
use super::common::{forms, go_form};
use crate::object::Read;
use crate::strategy::{Strategy, Subresource};
use crate::validation::{At, meta, names};

pub(super) const MIGRATION: Strategy = Strategy {
    validate,
    subresources: &[Subresource { validate: validate_status, ..STATUS_ALONE }],
    put_needs_version: true,
    ..Strategy::PLAIN
};

fn validate(migration: At) {
    let spec = migration.field("spec");
    let (group, resource) = (spec.field("resource").field("group"), spec.field("resource").field("resource"));
    forms::needed(resource, "resource is required to be set").format(|name| names::joined(names::dns_1035_label(name)));
    group.optional().format(|name| names::joined(names::dns_subdomain(name)));
    go_form::immutable(spec);
}

fn validate_status(migration: At) {
    let status = migration.field("status");
    let (version, conditions) = (status.field("resourceVersion"), status.field("conditions"));
    if version.str().starts_with('0') || !version.str().bytes().all(|byte| byte.is_ascii_digit()) {
        version.invalid(format_args!("resource version is not well formed: {}", version.str()));
    }
    meta::conditions(conditions);
    if version.old().is_some_and(|old| !old.is_blank()) {
        version.immutable();
    }
    let (new, old) = (conditions.value(), conditions.old().unwrap_or(&Value::Null));
    if holds(new, "Succeeded") && holds(new, "Failed") {
        go_form::invalid(conditions, "Both success and failed conditions cannot be true at the same time");
    }
    for (kind, word) in [("Succeeded", "Success"), ("Failed", "Failed")] {
        if holds(old, kind) && !holds(new, kind) {
            go_form::invalid(conditions, format_args!("{word} condition cannot be set to false once it is true"));
        }
    }
}

fn holds(conditions: &Value, kind: &str) -> bool {
    conditions.items().iter().find(|condition| condition["type"] == kind).is_some_and(|found| found["status"] == "True")
}
