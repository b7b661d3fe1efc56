//! Whole objects inside a custom resource: those marked `x-kubernetes-embedded-resource`.

use kmend_merge::tree::Value;
use kmend_schema::builtin;

use super::path::Path;
use crate::json_schema::Schema;
use crate::object::Read;
use crate::request::Cause;
use crate::validation::{At, Fault, Report, meta, names};

const NO_STRING: &str = "must be a string";

/// Reads the metadata of each resource in `value`, itself included, as an object's own is read.
pub(crate) fn normalize(
    value: &mut Value,
    schema: &Schema,
    path: &Path,
    unknown: &mut Vec<String>,
) -> Result<(), Cause> {
    if schema.is_resource {
        normalize_identity(value, path, unknown)?;
    }
    normalize_below(value, schema, path, unknown)
}

pub(super) fn normalize_below(
    value: &mut Value,
    schema: &Schema,
    path: &Path,
    unknown: &mut Vec<String>,
) -> Result<(), Cause> {
    match (value, &schema.items) {
        _ if !schema.holds.resources => Ok(()),
        (Value::Object(entries), _) => entries.iter_mut().try_for_each(|(key, value)| {
            let path = path.entry(key, schema.properties.contains_key(key.as_str()));
            schema.child(key).map_or(Ok(()), |schema| normalize(value, schema, &path, unknown))
        }),
        (Value::Array(items), Some(schema)) => items
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, item)| normalize(item, schema, &path.index(index), unknown)),
        _ => Ok(()),
    }
}

fn normalize_identity(resource: &mut Value, path: &Path, unknown: &mut Vec<String>) -> Result<(), Cause> {
    for name in ["apiVersion", "kind"] {
        if let Some(value) = resource.get(name).filter(|value| !value.is_string()) {
            return Err(path.field(name).invalid(value, NO_STRING));
        }
    }
    if let Some(metadata) = resource.get_mut("metadata") {
        *metadata = normal_metadata(metadata, &path.field("metadata"), unknown)?;
    }
    Ok(())
}

fn normal_metadata(metadata: &Value, path: &Path, unknown: &mut Vec<String>) -> Result<Value, Cause> {
    let mut normal = metadata.clone();
    let erased = crate::object::normalize::normalize(&mut normal, builtin::object_meta())
        .map_err(|problem| path.invalid(metadata, problem))?;
    unknown.extend(erased.unknown.iter().map(|stray| path.field(stray).to_string()));
    Ok(normal)
}

/// Checks each resource in `value`, itself included. What a server-side apply has merged comes here unread.
pub(crate) fn check(value: &Value, schema: &Schema, path: &Path, faults: &mut Vec<Cause>) {
    if schema.is_resource && value.is_object() {
        check_identity(value, path, faults);
    }
    check_below(value, schema, path, faults);
}

pub(super) fn check_below(value: &Value, schema: &Schema, path: &Path, faults: &mut Vec<Cause>) {
    if !schema.holds.resources {
        return;
    }
    for (key, value) in value.entries() {
        let path = path.entry(key, schema.properties.contains_key(key.as_str()));
        schema.child(key).into_iter().for_each(|schema| check(value, schema, &path, faults));
    }
    if let Some(schema) = &schema.items {
        value.items().iter().enumerate().for_each(|(index, item)| check(item, schema, &path.index(index), faults));
    }
}

pub(crate) fn check_identity(resource: &Value, path: &Path, faults: &mut Vec<Cause>) {
    for (name, problem) in
        [("apiVersion", api_version_problem as fn(&str) -> _), ("kind", |kind| names::kind(kind).pop())]
    {
        let path = path.field(name);
        faults.extend(match resource.get(name) {
            None => Some(path.missing("")),
            Some(value) if !value.is_string() => Some(path.invalid(value, NO_STRING)),
            Some(value) if value == "" => Some(path.invalid(value, "must not be empty")),
            Some(value) => problem(value.text()).map(|problem| path.invalid(value, problem)),
        });
    }
    let path = path.field("metadata");
    let mut metadata = match resource.get("metadata").map(|sent| normal_metadata(sent, &path, &mut Vec::new())) {
        None => return,
        Some(Err(fault)) => return faults.push(fault),
        Some(Ok(metadata)) => metadata,
    };
    if metadata["name"].is_blank() {
        metadata["name"] = "optional".into();
    }
    // Later releases refuse the same metadata, and only word it otherwise.
    let report = Report::new("").under(crate::Release::ALL[0]);
    let root = report.root(&metadata, None, builtin::object_meta());
    meta::object_meta(root, names::path_segment, !metadata["namespace"].is_blank());
    root.field("managedFields").each(managed_fields_entry);
    let moved = |cause: Cause| Cause { field: path.field(&cause.field).to_string(), ..cause };
    faults.extend(report.finish().0.into_iter().map(moved));
}

/// No field manager has written these, as it has an object's own.
fn managed_fields_entry(entry: At) {
    let (operation, fields_type, manager) =
        (entry.field("operation"), entry.field("fieldsType"), entry.field("manager"));
    if !matches!(operation.str(), "Apply" | "Update") {
        operation.fault_showing(Fault::Invalid, operation.str(), "must be `Apply` or `Update`");
    }
    if !matches!(fields_type.str(), "" | "FieldsV1") {
        fields_type.invalid("must be `FieldsV1`");
    }
    meta::manager_faults(&manager.path(), manager.str()).for_each(|fault| entry.add(fault));
    entry.field("subresource").max_bytes(256);
}

fn api_version_problem(text: &str) -> Option<String> {
    (text.matches('/').count() > 1).then(|| format!("unexpected GroupVersion string: {text}"))
}
