//! Bringing an object into its schema's shape: pruning and defaults.

use kmend_merge::tree::Value;

use super::embedded;
use super::path::Path;
use crate::json_schema::Schema;
use crate::json_schema::schema::{IDENTITY, Others};
use crate::request::Cause;

/// Prunes a whole object.
pub(super) fn prune_resource(object: &mut Value, schema: &Schema, unknown: &mut Vec<String>) -> Result<(), String> {
    let known = unknown.len();
    drop_unknown(object, Some(schema), false, &Path::ROOT, unknown);
    unknown[known..].sort();
    drop_nulls(object, schema);
    embedded::normalize_below(object, schema, &Path::ROOT, unknown).map_err(|cause| Cause::summary(&[cause]))
}

/// `in_open_list` is set for the items of a list that preserves unknown fields.
pub(crate) fn drop_unknown(
    value: &mut Value,
    schema: Option<&Schema>,
    in_open_list: bool,
    path: &Path,
    unknown: &mut Vec<String>,
) {
    let is_open = in_open_list || schema.is_some_and(|schema| schema.preserves_unknown);
    match value {
        Value::Object(entries) => entries.retain(|key, child| {
            if schema.is_some_and(|schema| schema.is_resource) && IDENTITY.contains(&key.as_str()) {
                return true;
            }
            let child_schema = schema.and_then(|schema| schema.child(key));
            if child_schema.is_some() || schema.is_some_and(|schema| matches!(schema.others, Others::Allowed(_))) {
                drop_unknown(child, child_schema, false, &path.field(key), unknown);
            } else if !is_open {
                unknown.push(path.field(key).to_string());
                return false;
            }
            true
        }),
        Value::Array(items) => {
            let schema = schema.and_then(|schema| schema.items.as_deref());
            for (index, item) in items.iter_mut().enumerate() {
                drop_unknown(item, schema, is_open, &path.index(index), unknown);
            }
        }
        _ => {}
    }
}

/// Drops each field that is null, may not be, and has no default to take its place.
fn drop_nulls(value: &mut Value, schema: &Schema) {
    match (value, &schema.items) {
        (Value::Object(entries), _) => entries.retain(|key, child| {
            schema.child(key).is_none_or(|schema| {
                drop_nulls(child, schema);
                !child.is_null() || schema.nullable || schema.default.is_some()
            })
        }),
        (Value::Array(items), Some(schema)) => items.iter_mut().for_each(|item| drop_nulls(item, schema)),
        _ => {}
    }
}

/// Fills in what is absent, or null where it may not be. A default gets defaults of its own.
pub(super) fn default(value: &mut Value, schema: &Schema) {
    // Defaults within the items of default lists multiply. This is more than the store takes, and so is never kept.
    const MOST_BYTES: usize = 2 << 20;
    let mut room = MOST_BYTES;
    fill(value, schema, &mut room);
}

/// `room` is how many more bytes may be added.
fn fill(value: &mut Value, schema: &Schema, room: &mut usize) {
    if let (Value::Null, false, Some(default), 1..) = (&value, schema.nullable, &schema.default, *room) {
        *value = default.clone();
        *room = room.saturating_sub(schema.default_bytes);
    }
    if !schema.holds.defaults || *room == 0 {
        return;
    }
    match (value, &schema.items) {
        (Value::Object(entries), _) => {
            for (name, property) in &schema.properties {
                if let Some(default) = property.default.as_ref().filter(|_| !entries.contains_key(name)) {
                    entries.insert(name.clone(), default.clone());
                    *room = room.saturating_sub(name.len() + property.default_bytes);
                }
            }
            for (key, child) in entries {
                schema.child(key).into_iter().for_each(|schema| fill(child, schema, room));
            }
        }
        (Value::Array(items), Some(schema)) => items.iter_mut().for_each(|item| fill(item, schema, room)),
        _ => {}
    }
}
