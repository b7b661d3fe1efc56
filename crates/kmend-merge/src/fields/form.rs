//! Whether a value is owned whole, key by key or item by item.

use kmend_schema::{List, ListKind, Shape, Type};
use serde_json::Value;

#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Whole,
    Keys,
    Items(&'a List),
}

impl<'a> Form<'a> {
    /// The value matters only where the type allows any JSON. There a null counts as an empty object.
    pub(crate) fn of(ty: &'a Type, value: &Value) -> Form<'a> {
        match ty.shape() {
            Shape::Object(object) if !object.is_atomic() => Form::Keys,
            Shape::List(list) if list.kind() != ListKind::Atomic => Form::Items(list),
            Shape::Any { atomic: false } if value.is_object() || value.is_null() => Form::Keys,
            _ => Form::Whole,
        }
    }
}

/// The type under a key, taking an unknown one to hold any JSON.
pub(crate) fn child<'a>(ty: &'a Type, key: &str) -> &'a Type {
    ty.child(key).unwrap_or(Type::any())
}

pub(crate) fn items(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Whether two keyed lists have the same keys at the same places, as most have before and after a write.
pub(crate) fn are_aligned(old: &[Value], new: &[Value], list: &List) -> bool {
    let is_twin = |(old, new): (&Value, &Value)| list.keys().all(|key| old.get(key) == new.get(key));
    let are_objects = |(old, new): (&Value, &Value)| old.is_object() && new.is_object();
    list.kind() == ListKind::Map
        && old.len() == new.len()
        && old.iter().zip(new).all(|pair| are_objects(pair) && is_twin(pair))
}

pub(crate) fn has_keys(value: Option<&Value>) -> bool {
    value.and_then(Value::as_object).is_some_and(|map| !map.is_empty())
}
