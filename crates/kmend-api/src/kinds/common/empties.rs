//! Lists and maps that are sent empty.
//!
//! The store keeps none of them. Most kinds see no difference, but a few take each for a change, on every update
//! (`empty-lists-count-as-changes`).

use kmend_schema::{Shape, Type};
use serde_json::{Value, json};

use crate::object::normalize::null_bytes;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;
use crate::validation::At;

/// Which of these dotted paths are or hold one, in an object that is not yet normalised.
pub(crate) fn sent_empty(paths: &[&'static str], object: &Value, ty: &Type) -> Vec<&'static str> {
    let type_at = |path: &str| path.split('.').try_fold(ty, |ty, name| ty.child(name));
    paths.iter().copied().filter(|path| type_at(path).is_some_and(|ty| holds_empty(object.at(path), ty))).collect()
}

/// Starts a new generation for an update that brought one.
pub(crate) fn count_as_change(object: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if let Some(old) = context.old.filter(|_| !context.brought_empty.is_empty()) {
        object.object("metadata").set("generation", old.at("metadata.generation").int().saturating_add(1));
    }
    Ok(())
}

/// Puts back the empty maps and null bytes that an update brought to fields that cannot change, for validation to refuse.
pub(crate) fn put_back(object: &mut Fields, context: &mut Context) -> Result<(), Status> {
    for name in context.brought_empty.iter().filter(|_| context.old.is_some()) {
        let map = object.map().entry(*name).or_insert(json!({}));
        let values = map.as_object_mut().into_iter().flat_map(|map| map.values_mut());
        values.filter(|value| value.is_blank()).for_each(|value| *value = Value::Null);
    }
    Ok(())
}

/// Whether an update changes a field, if only from nothing to empty.
pub(crate) fn differs(field: At) -> bool {
    field.old().is_some_and(|old| old != field.value())
}

fn holds_empty(value: &Value, ty: &Type) -> bool {
    match (value, ty.shape()) {
        (Value::Array(items), Shape::List(list)) => {
            items.is_empty() || items.iter().any(|item| holds_empty(item, list.item()))
        }
        (Value::Object(entries), _) if ty.fields().is_empty() => {
            entries.is_empty() || null_bytes(value, ty).next().is_some()
        }
        _ => value.entries().any(|(name, child)| ty.child(name).is_some_and(|ty| holds_empty(child, ty))),
    }
}
