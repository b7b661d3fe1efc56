//! Whether two values mean the same to Kubernetes.

use kmend_merge::tree::{Name, Value};
use kmend_schema::{Scalar, Shape, Type};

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
            let alike = |key: &Name, a: &Value, b: &Value| {
                let is_flat = !a.is_object() && !a.is_array();
                is_flat && a == b || ty.child_at(key).map_or_else(|| a == b, |child| same(a, b, child))
            };
            // Most often the two have the same keys, which spares the look-ups.
            let mut paired = 0;
            for ((key, a), (_, b)) in left.iter().zip(right).take_while(|((key, _), (twin, _))| key == twin) {
                if !alike(key, a, b) {
                    return false;
                }
                paired += 1;
            }
            if paired == left.len() && paired == right.len() {
                return true;
            }
            let mut keys =
                left.keys().skip(paired).chain(right.keys().skip(paired).filter(|key| !left.contains_key(key)));
            keys.all(|key| alike(key, &a[key], &b[key]))
        }
        _ if a == b => true,
        (_, _, Shape::List(_)) => a.is_blank() && b.is_blank(),
        (_, _, Shape::Object(object)) => object.others().is_some() && a.is_blank() && b.is_blank(),
        _ => false,
    }
}
