//! Whether a value is owned whole, key by key or item by item.

use crate::json::{Entries, Json, Key, View};
use kmend_schema::{List, ListKind, Shape, Type};

#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Whole,
    Keys,
    Items(&'a List),
}

impl<'a> Form<'a> {
    /// The value matters only where the type allows any JSON. There a null counts as an empty object.
    pub(crate) fn of<V: Json>(ty: &'a Type, value: &V) -> Form<'a> {
        match ty.shape() {
            Shape::Object(object) if !object.is_atomic() => Form::Keys,
            Shape::List(list) if list.kind() != ListKind::Atomic => Form::Items(list),
            Shape::Any { atomic: false } if matches!(value.view(), View::Object(_) | View::Null) => Form::Keys,
            _ => Form::Whole,
        }
    }
}

/// The type under a key, taking an unknown one to hold any JSON.
#[inline]
pub(crate) fn child<'a>(ty: &'a Type, key: &impl Key) -> &'a Type {
    key.child_of(ty).unwrap_or(Type::any())
}

pub(crate) fn items<V: Json>(list: Option<&V>) -> &[V] {
    list.and_then(V::as_array).unwrap_or_default()
}

/// Whether two keyed lists have the same keys at the same places, as most have before and after a write.
pub(crate) fn are_aligned<V: Json>(old: &[V], new: &[V], list: &List) -> bool {
    let is_twin = |(old, new): (&V, &V)| list.keys().all(|key| old.get(key) == new.get(key));
    let are_objects = |(old, new): (&V, &V)| old.as_object().and(new.as_object()).is_some();
    list.kind() == ListKind::Map
        && old.len() == new.len()
        && old.iter().zip(new).all(|pair| are_objects(pair) && is_twin(pair))
}

pub(crate) fn has_keys<V: Json>(value: Option<&V>) -> bool {
    value.and_then(V::as_object).is_some_and(|map| !map.is_empty())
}
