//! Which JSON types suit a field, and the words for both.

use kmend_schema::{Scalar, Shape, Type};
use serde_json::Value;

/// Whether the value is of a JSON type that the field takes. Null suits any.
pub(super) fn fits(ty: &Type, value: &Value) -> bool {
    match (ty.shape(), value) {
        (Shape::Any { .. }, _) | (_, Value::Null) => true,
        (Shape::Object(_), value) => value.is_object(),
        (Shape::List(_), value) => value.is_array(),
        (Shape::Scalar(Scalar::Bool), value) => value.is_boolean(),
        (Shape::Scalar(Scalar::Int32 | Scalar::Int64), value) => value.is_i64(),
        (Shape::Scalar(Scalar::Float), value) => value.is_number(),
        (Shape::Scalar(Scalar::Quantity), value) => value.is_number() || value.is_string(),
        (Shape::Scalar(Scalar::IntOrString), value) => value.is_i64() || value.is_string(),
        (Shape::Scalar(_), value) => value.is_string(),
    }
}

pub(super) fn scalar(ty: &Type) -> Option<Scalar> {
    if let Shape::Scalar(scalar) = ty.shape() { Some(*scalar) } else { None }
}

/// What belongs in a field.
pub(super) fn wanted(ty: &Type) -> &'static str {
    match ty.shape() {
        Shape::Object(_) | Shape::Any { .. } => "a map",
        Shape::List(_) => "a list",
        Shape::Scalar(Scalar::Bool) => "true or false",
        Shape::Scalar(Scalar::Int32 | Scalar::Int64) => "an integer",
        Shape::Scalar(Scalar::Float) => "a number",
        Shape::Scalar(Scalar::Quantity) => "a quantity",
        Shape::Scalar(Scalar::Bytes) => "a string in base64",
        Shape::Scalar(Scalar::IntOrString) => "an integer or a string",
        Shape::Scalar(_) => "a string",
    }
}

/// What a value is.
pub(super) fn found(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
