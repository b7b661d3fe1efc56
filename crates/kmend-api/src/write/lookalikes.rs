//! Atomic lists that look unchanged once they are normalised, and still change hands.
//!
//! The server compares such a list as Go holds it, where `[]` is not nothing and `1024Mi` is not `1Gi`. So an update
//! that sends one takes it over (`lists-that-only-look-the-same`). The same goes for bytes that are sent as null.

use std::borrow::Cow;

use kmend_schema::{ListKind, Scalar, Shape, Type};
use serde_json::Value;

use crate::object::normalize::null_bytes;
use crate::object::{Quantity, Read};

/// The JSON pointers of these lists, in an object that is not yet normalised.
pub(super) fn find(value: &Value, ty: &Type) -> Vec<String> {
    let mut found = Vec::new();
    let mut look = |step: &dyn std::fmt::Display, child: &Value, ty: &Type| {
        found.extend(find(child, ty).iter().map(|rest| format!("/{step}{rest}")));
    };
    match (value, ty.shape()) {
        (Value::Array(items), Shape::List(list)) if list.kind() == ListKind::Atomic => {
            found.extend(items.iter().any(|item| differs(item, list.item())).then(String::new));
        }
        (Value::Array(items), Shape::List(list)) => {
            items.iter().enumerate().for_each(|(index, item)| look(&index, item, list.item()));
        }
        (Value::Object(fields), _) => {
            for (name, child) in fields.iter().filter(|(_, child)| child.is_object() || child.is_array()) {
                ty.field(name).inspect(|field| look(name, child, field.ty()));
            }
        }
        _ => {}
    }
    if ty.fields().is_empty() {
        found.extend(null_bytes(value, ty).map(|key| format!("/{key}")));
    }
    found
}

/// The object for the field manager's eyes: each of these lists has an item too many, and so equals no stored one.
pub(super) fn marked<'a>(object: &'a Value, lists: &[String]) -> Cow<'a, Value> {
    let mut object = Cow::Borrowed(object);
    for pointer in lists {
        match object.to_mut().pointer_mut(pointer) {
            Some(Value::Array(items)) => items.push(Value::Null),
            Some(bytes) => *bytes = Value::Null,
            None => {}
        }
    }
    object
}

/// Whether Go holds a value otherwise than it will once the value has been stored.
fn differs(value: &Value, ty: &Type) -> bool {
    match (value, ty.shape()) {
        (Value::Array(items), Shape::List(list)) => {
            items.is_empty() || items.iter().any(|item| differs(item, list.item()))
        }
        (Value::Object(entries), Shape::Object(object)) => {
            let lacks_divisor = ty.short_name() == "ResourceFieldSelector" && value["divisor"].is_null();
            entries.is_empty() && object.others().is_some()
                || lacks_divisor
                || value.entries().any(|(name, child)| ty.child(name).is_some_and(|ty| differs(child, ty)))
        }
        (Value::String(text), Shape::Scalar(Scalar::Quantity)) => is_respelt(text.trim()),
        (Value::Number(number), Shape::Scalar(Scalar::Quantity)) => is_respelt(&number.to_string()),
        _ => false,
    }
}

/// Go keeps a quantity's text beside its amount, but not that of a multiple of 8 such as `8Gi`, which `8192Mi` equals.
fn is_respelt(text: &str) -> bool {
    let Ok(Some(canonical)) = Quantity::respell(text) else { return false };
    let binary = |text: &str| text.strip_suffix('i')?.strip_suffix(char::is_alphabetic)?.parse::<i64>().ok();
    binary(text).and(binary(&canonical)).is_none_or(|number| number % 8 != 0)
}
