//! Whether two values mean the same to Kubernetes.

use kmend_schema::{Scalar, Shape, Type};
use serde_json::Value;

use super::{Quantity, Read};

/// Like `==`, but quantities are compared by amount, and an absent list or map is the same as an empty one.
pub(crate) fn same(a: &Value, b: &Value, ty: &Type) -> bool {
    match (a, b, ty.shape()) {
        (Value::String(a), Value::String(b), Shape::Scalar(Scalar::Quantity)) => {
            a == b || a.parse::<Quantity>().is_ok_and(|a| b.parse() == Ok(a))
        }
        (Value::Array(a), Value::Array(b), Shape::List(list)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b, list.item()))
        }
        (Value::Object(left), Value::Object(right), Shape::Object(_)) => {
            let alike = |key: &str, a: &Value, b: &Value| match ty.child(key) {
                Some(child) => same(a, b, child),
                None => a == b,
            };
            if left.keys().eq(right.keys()) {
                return left.iter().zip(right.values()).all(|((key, a), b)| alike(key, a, b));
            }
            let mut keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
            keys.all(|key| alike(key, &a[key], &b[key]))
        }
        _ if a == b => true,
        (_, _, Shape::List(_)) => a.is_blank() && b.is_blank(),
        (_, _, Shape::Object(object)) => object.others().is_some() && a.is_blank() && b.is_blank(),
        _ => false,
    }
}
