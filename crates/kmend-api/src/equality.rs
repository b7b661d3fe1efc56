//! Whether two values mean the same to Kubernetes.

use kmend_schema::{Scalar, Shape, Type};
use serde_json::Value;

use crate::fields::Read;
use crate::quantity::Quantity;

/// Like `==`, but quantities are compared by amount, and an absent list or map is the same as an empty one.
pub(crate) fn same(a: &Value, b: &Value, ty: &Type) -> bool {
    if a == b {
        return true;
    }
    match (a, b, ty.shape()) {
        (Value::String(a), Value::String(b), Shape::Scalar(Scalar::Quantity)) => {
            a.parse::<Quantity>().is_ok_and(|a| b.parse() == Ok(a))
        }
        (Value::Array(a), Value::Array(b), Shape::List(list)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b, list.item()))
        }
        (Value::Object(left), Value::Object(right), Shape::Object(_)) => {
            let mut keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
            keys.all(|key| ty.child(key).is_some_and(|child| same(&a[key], &b[key], child)))
        }
        (_, _, Shape::List(_)) => a.is_blank() && b.is_blank(),
        (_, _, Shape::Object(object)) => object.others().is_some() && a.is_blank() && b.is_blank(),
        _ => false,
    }
}
