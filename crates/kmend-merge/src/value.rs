//! What every merge needs to know of JSON values.

use kmend_manifest::to_json;
use serde_json::Value;

/// Equality for which `1` and `1.0` are one number.
pub(crate) fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a == b || (a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64()),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            // Maps are nearly always in one order, which spares the look-ups.
            let same = |((key, a), (twin, beside)): ((&String, &Value), (&String, &Value))| match key == twin {
                true => equal(a, beside),
                false => b.get(key).is_some_and(|b| equal(a, b)),
            };
            a.len() == b.len() && a.iter().zip(b).all(same)
        }
        _ => a == b,
    }
}

/// A string in quotes, as the server's messages show a name.
pub(crate) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A value as the server's messages show it: like JSON, but with `<`, `>` and `&` left alone.
pub(crate) fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| to_json(value), quoted)
}

/// Removes every key whose value is null, in objects at any depth. A list's own nulls stay.
pub(crate) fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => map.retain(|_, value| {
            drop_nulls(value);
            !value.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub(crate) fn is_flat(value: &Value) -> bool {
    !value.is_object() && !value.is_array()
}

/// The type that a server reads the value into. Values of two such types are never merged, or equal as keys.
pub(crate) fn go_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "%!s(<nil>)",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_f64() => "float64",
        Value::Number(_) => "int64",
        Value::String(_) => "string",
        Value::Array(_) => "[]interface {}",
        Value::Object(_) => "map[string]interface {}",
    }
}
