//! A default must be what its own schema would store.

use kmend_merge::tree::{Value, json};

use crate::crd::findings::Findings;
use crate::crd::path::Path;
use crate::crd::validations::Validations;
use crate::crd::{coerce, constraints, embedded};
use crate::json_schema::Schema;
use crate::json_schema::schema::IDENTITY;
use crate::request::Cause;

pub(super) fn check(root: &Schema, path: &Path, found: &mut Findings) {
    visit(root, path, None, found);
}

/// Puts a value where it would stand in a resource.
type Surround<'a> = &'a dyn Fn(Value) -> Value;

/// `in_identity` is set within a resource's `apiVersion`, `kind` or `metadata`. A map's values are not looked at.
fn visit(schema: &Schema, path: &Path, in_identity: Option<Surround>, found: &mut Findings) {
    if let Some(default) = &schema.default {
        check_default(default, schema, &path.field("default"), in_identity, found);
    }
    if !schema.holds.defaults {
        return;
    }
    if let Some(items) = &schema.items {
        let surround = in_identity.map(|outer| move |item| outer(json!([item])));
        visit(items, &path.field("items"), surround.as_ref().map(|surround| surround as _), found);
    }
    for (name, property) in &schema.properties {
        let surround = |value| match in_identity {
            Some(outer) => outer(json!({name: value})),
            None => json!({"apiVersion": "v1", "kind": "Any", name: value}),
        };
        let is_inside = in_identity.is_some() || schema.is_resource && IDENTITY.contains(&name.as_str());
        visit(property, &path.field("properties").key(name), is_inside.then_some(&surround), found);
    }
}

fn check_default(default: &Value, schema: &Schema, path: &Path, in_identity: Option<Surround>, found: &mut Findings) {
    let mut faults = Vec::new();
    if let Some(surround) = in_identity {
        embedded::check_identity(&surround(default.clone()), &Path::ROOT, &mut faults);
        if !faults.is_empty() {
            faults =
                vec![path.invalid(default, format_args!("must result in valid metadata: {}", Cause::summary(&faults)))];
        }
    } else {
        let (mut unknown, mut value) = (Vec::new(), default.clone());
        coerce::drop_unknown(&mut value, Some(schema), false, path, &mut unknown);
        found.faults.extend(unknown.first().map(|_| path.invalid(default, "must not have unknown fields")));
        match embedded::normalize(&mut value, schema, path, &mut unknown) {
            Ok(()) => embedded::check(&value, schema, path, &mut faults),
            Err(fault) => faults.push(fault),
        }
    }
    let mut own = Findings { faults, warnings: Vec::new() };
    if own.faults.is_empty() {
        constraints::check_default(default, schema, path, &mut own);
    }
    if schema.has_rules() {
        // A default must pass both as an update that keeps it, and as a create.
        let validations = Validations::of(schema);
        for old in [Some(default), None] {
            if own.faults.is_empty() {
                validations.check(default, old, schema, path, false, &mut own);
            }
        }
    }
    found.faults.extend(own.faults);
}
