//! Go's zero values, as its JSON encoder writes them.

use serde_json::{Map, Value};

use crate::{Field, Scalar, Shape, Type};

impl Type {
    /// What Go writes for a variable of this built-in type that was never set.
    ///
    /// ```
    /// let deployment = kmend_schema::builtin::kind("apps/v1", "Deployment").unwrap();
    /// let template = serde_json::json!({"metadata": {}, "spec": {"containers": null}});
    /// assert_eq!(deployment.zero()["spec"]["template"], template);
    /// ```
    pub fn zero(&self) -> Value {
        match self.shape() {
            Shape::Scalar(Scalar::String | Scalar::Formatted) => "".into(),
            Shape::Scalar(Scalar::Bool) => false.into(),
            Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::Float | Scalar::IntOrString) => 0.into(),
            Shape::Scalar(Scalar::Quantity) => "0".into(),
            Shape::Object(object) if object.others().is_none() => {
                let mut zero = Map::new();
                object.always_written().for_each(|field| _ = zero.insert(field.name().to_owned(), field.zero()));
                zero.into()
            }
            _ => Value::Null,
        }
    }
}

impl Field {
    /// Whether Go writes this field of a built-in type even if it was never set. `omitempty` leaves out no struct, and
    /// every type with a name is one.
    #[inline]
    pub fn is_always_written(&self) -> bool {
        !self.omits_empty() || !self.is_pointer() && !self.omits_zero() && !self.ty().name().is_empty()
    }

    /// What Go holds in this field of a built-in type if it was never set.
    pub fn zero(&self) -> Value {
        if self.is_pointer() { Value::Null } else { self.ty().zero() }
    }
}
