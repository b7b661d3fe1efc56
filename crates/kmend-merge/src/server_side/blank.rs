//! What an object is before it is created.

use kmend_schema::{Field, Scalar, Shape, Type};
use serde_json::{Map, Value};

/// Go's zero value of a built-in type, which is why nobody ever owns a Deployment's `spec` itself.
/// A custom resource starts with nothing.
pub(super) fn blank(ty: &Type) -> Value {
    let fields = if ty.index().is_some() { ty.fields() } else { &[] };
    let written = fields.iter().filter_map(|field| Some((field.name().to_owned(), zero(field)?)));
    Value::Object(written.collect::<Map<_, _>>())
}

fn zero(field: &Field) -> Option<Value> {
    let empty = match field.ty().shape() {
        _ if field.omits_zero() => return None,
        _ if field.is_pointer() => Value::Null,
        Shape::Object(object) if object.others().is_none() => return Some(blank(field.ty())),
        Shape::Any { .. } | Shape::Scalar(Scalar::Time | Scalar::MicroTime) => return Some(Value::Null),
        Shape::Scalar(Scalar::Quantity) => return Some("0".into()),
        Shape::Scalar(Scalar::IntOrString) => return Some(0.into()),
        Shape::Scalar(Scalar::String) => "".into(),
        Shape::Scalar(Scalar::Bool) => false.into(),
        Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::Float) => 0.into(),
        _ => Value::Null,
    };
    (!field.omits_empty()).then_some(empty)
}
