//! Lists, maps and bytes that are sent empty.
//!
//! The store keeps none of them. Most kinds see no difference, but a few take each for a change, on every update
//! (`empty-lists-count-as-changes`).

use kmend_schema::{Scalar, Shape, Type};
use serde_json::Value;

use crate::fields::Read;

/// Whether a value that is not yet normalised is or holds one.
pub(crate) fn holds_empty(value: &Value, ty: &Type) -> bool {
    match (value, ty.shape()) {
        (Value::String(text), Shape::Scalar(Scalar::Bytes)) => text.is_empty(),
        (Value::Array(items), Shape::List(list)) => {
            items.is_empty() || items.iter().any(|item| holds_empty(item, list.item()))
        }
        (Value::Object(entries), _) if ty.fields().is_empty() => entries.is_empty(),
        _ => value.entries().any(|(name, child)| ty.child(name).is_some_and(|ty| holds_empty(child, ty))),
    }
}
