//! The two checks that kubectl makes of a file by itself, before any server sees it.

use kmend_manifest::{Step, Style};
use kmend_schema::{Scalar, Shape, Type, builtin};
use serde_json::Value;

use crate::error::Error;
use crate::source::Origin;

/// Checks that `metadata` has the types that every command relies on, even with `--local`.
pub(crate) fn check_metadata(object: &Value, origin: &Origin) -> Result<(), Error> {
    let mut walk = Walk { origin, path: vec!["metadata".into()], as_schema: false };
    walk.check(&object["metadata"], builtin::object_meta())
}

/// Checks an item of a `List`, for which kubectl does not rely on the server (case `apply/lists-are-checked-whole`).
pub(crate) fn check_list_item(object: &Value, ty: &Type, origin: &Origin) -> Result<(), Error> {
    Walk { origin, path: Vec::new(), as_schema: true }.check(object, ty)
}

struct Walk<'a> {
    origin: &'a Origin,
    path: Vec<Step>,
    /// By a schema, unknown and missing fields are faults, and any scalar passes for a string. By Go's types, neither.
    as_schema: bool,
}

impl Walk<'_> {
    fn check(&mut self, value: &Value, ty: &Type) -> Result<(), Error> {
        match (ty.shape(), value) {
            (Shape::Any { .. }, _) | (_, Value::Null) => Ok(()),
            (Shape::Object(_), Value::Object(fields)) => {
                for (key, child) in fields {
                    match ty.child(key) {
                        Some(child_type) => self.check_under(|| key.as_str().into(), child, child_type)?,
                        None if self.as_schema => return Err(self.unknown(key, ty)),
                        None => {}
                    }
                }
                let required = ty.fields().iter().filter(|field| self.as_schema && field.is_required());
                match required.into_iter().find(|field| value[field.name()].is_null()) {
                    Some(field) => Err(self.fault(&format!("lacks the required field `{}`", field.name()))),
                    None => Ok(()),
                }
            }
            (Shape::List(_), Value::Array(items)) if self.as_schema && items.contains(&Value::Null) => {
                Err(self.fault("has an empty entry"))
            }
            (Shape::List(list), Value::Array(items)) => {
                items.iter().enumerate().try_for_each(|(at, item)| self.check_under(|| at.into(), item, list.item()))
            }
            (Shape::Object(_), _) => Err(self.fault("must be a map")),
            (Shape::List(_), _) => Err(self.fault("must be a list")),
            (Shape::Scalar(scalar), _) => self.check_scalar(value, *scalar),
        }
    }

    fn check_under(&mut self, step: impl FnOnce() -> Step, value: &Value, ty: &Type) -> Result<(), Error> {
        if value.is_string() && matches!(ty.shape(), Shape::Scalar(Scalar::String)) {
            return Ok(());
        }
        self.path.push(step());
        self.check(value, ty)?;
        self.path.pop();
        Ok(())
    }

    fn check_scalar(&self, value: &Value, scalar: Scalar) -> Result<(), Error> {
        let is_time = || value.as_str().is_some_and(|time| time.parse::<jiff::Timestamp>().is_ok());
        let (fits, wanted) = match scalar {
            Scalar::Bool => (value.is_boolean(), "true or false"),
            Scalar::Int32 | Scalar::Int64 if !self.as_schema => (value.is_i64(), "a whole number"),
            Scalar::Int32 | Scalar::Int64 | Scalar::Float => (value.is_number(), "a number"),
            _ if self.as_schema => (!value.is_object() && !value.is_array(), "a string"),
            Scalar::Time => (is_time(), "a time such as 2024-05-17T09:00:00Z"),
            _ => (value.is_string(), "a string"),
        };
        let node = self.origin.written.root().nearest(&self.path);
        match value {
            _ if fits => Ok(()),
            Value::Bool(_) | Value::Number(_) if wanted == "a string" && node.style() == Style::Plain => {
                let (written, read_as) = (node.text(), if value.is_boolean() { "boolean" } else { "number" });
                let error = self.fault(&format!("must be a string, but `{written}` was read as a {read_as}"));
                Err(error.with_hint(format!("quote it: \"{written}\"")))
            }
            _ => Err(self.fault(&format!("must be {wanted}"))),
        }
    }

    fn unknown(&mut self, key: &str, ty: &Type) -> Error {
        self.path.push(key.into());
        let position = self.origin.written.root().nearest(&self.path).position();
        let error = Error::new(format!("unknown field {:?}", Step::join(&self.path)));
        let near = crate::suggestion::nearest(key, ty.fields().iter().map(|field| field.name()));
        let hint = near.map_or("remove it, or pass --validate=false".into(), |near| format!("did you mean `{near}`?"));
        error.with_place(self.origin.source.place(position)).with_hint(hint)
    }

    fn fault(&self, complaint: &str) -> Error {
        let subject = if self.path.is_empty() { "this object".into() } else { Step::join(&self.path) };
        let place = self.origin.place(self.origin.written.root().nearest(&self.path));
        Error::new(format!("{subject} {complaint}")).with_place(place)
    }
}
