//! Reads the VALUE of `--set PATH=VALUE` as the field's type, where YAML would guess: `1.10` and `no` stay text.
//!
//! No message quotes the value, which may be a Secret's.

use kmend_manifest::{Node, Style, parse_yaml};
use kmend_schema::{Scalar, Shape, Type};
use serde_json::{Map, Value};

use crate::suggestion::nearest;

/// The value that `text` means for a type. Where any JSON will do, it is text if the value that it is `like` is.
pub(super) fn typed(text: &str, ty: &Type, like: &Value) -> Result<Value, String> {
    match ty.shape() {
        Shape::Scalar(scalar) => of_scalar(text, *scalar),
        Shape::Any { .. } if like.is_string() => Ok(text.into()),
        Shape::Any { .. } if !text.starts_with(['{', '[', '"']) => Ok(guessed(text)),
        _ => {
            // As the value of a key, it is read by the same rules whatever it begins with.
            let wrapped: String =
                ["value:\n"].into_iter().chain(text.lines().flat_map(|line| ["  ", line, "\n"])).collect();
            let document = kmend_manifest::read(wrapped.as_bytes()).into_iter().next().and_then(Result::ok);
            let document = document.ok_or("the value is not valid YAML or JSON")?;
            match (&document.value()["value"], document.origin().root().get("value")) {
                (value, Some(node)) if !value.is_null() => of_node(value, node, ty),
                _ => Err(misfit(ty)),
            }
        }
    }
}

/// The type of what a map holds under a key.
pub(super) fn type_under<'t>(ty: &'t Type, key: &str) -> Result<&'t Type, String> {
    ty.child(key).ok_or_else(|| match nearest(key, ty.fields().iter().map(|field| field.name())) {
        _ if !matches!(ty.shape(), Shape::Object(_)) => format!("there is no field {key:?} in {}", noun(ty)),
        Some(meant) => format!("there is no field {key:?}; did you mean {meant:?}?"),
        None => format!("there is no field {key:?}"),
    })
}

fn of_node(value: &Value, node: Node, ty: &Type) -> Result<Value, String> {
    match (value, ty.shape()) {
        (Value::Null, _) => Ok(Value::Null),
        (Value::Object(map), Shape::Object(_) | Shape::Any { .. }) => {
            let field = |(name, node): (std::borrow::Cow<str>, Node)| {
                // YAML would make `true` of the key `on`.
                let key = node.key().and_then(Node::scalar).unwrap_or(&name);
                let value = of_node(map.get(&*name).unwrap_or(&Value::Null), node, type_under(ty, key)?);
                Ok((key.to_owned(), value.map_err(|cause| format!("in {key}, {cause}"))?))
            };
            node.entries().into_iter().map(field).collect::<Result<Map<_, _>, String>>().map(Value::from)
        }
        (Value::Array(items), Shape::List(_) | Shape::Any { .. }) => {
            let ty = ty.item().unwrap_or(Type::any());
            items.iter().zip(node.items()).map(|(item, node)| of_node(item, node, ty)).collect()
        }
        (Value::Object(_) | Value::Array(_), _) | (_, Shape::Object(_) | Shape::List(_)) => Err(misfit(ty)),
        (_, Shape::Any { .. } | Shape::Scalar(Scalar::IntOrString)) if node.style() != Style::Plain => {
            Ok(value.clone())
        }
        _ => typed(node.scalar().unwrap_or_default(), ty, &Value::Null),
    }
}

fn of_scalar(text: &str, scalar: Scalar) -> Result<Value, String> {
    // A number is read as in a manifest, where a file's mode `0644` is octal.
    let number = || parse_yaml(text.as_bytes()).ok().map(|parsed| parsed.value).filter(Value::is_number);
    let value = match scalar {
        Scalar::Bool => text.parse::<bool>().ok().map(Value::from),
        Scalar::Int32 => number().filter(|number| number.as_i64().is_some_and(|wide| i32::try_from(wide).is_ok())),
        Scalar::Int64 => number().filter(Value::is_i64),
        Scalar::Float => number(),
        Scalar::IntOrString => Some(guessed(text)).filter(Value::is_i64).or(Some(text.into())),
        _ => Some(text.into()),
    };
    value.ok_or_else(|| format!("the value must be {}", scalar_noun(scalar)))
}

/// A number or a boolean, if JSON would write it just so. Anything else is text.
fn guessed(text: &str) -> Value {
    let is_exact = |value: &Value| (value.is_number() || value.is_boolean()) && kmend_manifest::to_json(value) == text;
    serde_json::from_str(text).ok().filter(is_exact).unwrap_or_else(|| text.into())
}

fn misfit(ty: &Type) -> String {
    match ty.shape() {
        Shape::Object(_) => "the value must be a map, such as {key: value}".to_owned(),
        Shape::List(_) => "the value must be a list, such as [a, b]".to_owned(),
        _ => format!("the value must be {}", noun(ty)),
    }
}

fn noun(ty: &Type) -> &'static str {
    match ty.shape() {
        Shape::Scalar(scalar) => scalar_noun(*scalar),
        Shape::Object(_) => "a map",
        Shape::List(_) => "a list",
        Shape::Any { .. } => "YAML or JSON",
    }
}

fn scalar_noun(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "true or false",
        Scalar::Int32 => "a whole number of 32 bits",
        Scalar::Int64 => "a whole number",
        Scalar::Float => "a number",
        Scalar::IntOrString => "a whole number or a string",
        _ => "a string",
    }
}
