//! What every merge needs to know of JSON values.

use serde_json::Value;

use crate::json::{Entries, Json, Parts, View};

/// Equality for which `1` and `1.0` are one number.
pub(crate) fn equal<V: Json>(a: &V, b: &V) -> bool {
    match (a.view(), b.view()) {
        (View::Null, View::Null) => true,
        (View::Bool(a), View::Bool(b)) => a == b,
        (View::String(a), View::String(b)) => a == b,
        (View::Number(a), View::Number(b)) => a == b || (a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64()),
        (View::Array(a), View::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (View::Object(a), View::Object(b)) => {
            // Maps are nearly always in one order, which spares the look-ups.
            a.len() == b.len()
                && a.iter().zip(b.iter()).all(|((key, a), (twin, beside))| match key == twin {
                    true => equal(a, beside),
                    false => b.get(key).is_some_and(|b| equal(a, b)),
                })
        }
        _ => false,
    }
}

/// A string in quotes, as the server's messages show a name.
pub(crate) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A value as the server's messages show it: like JSON, but with `<`, `>` and `&` left alone.
pub(crate) fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_json(), quoted)
}

/// Removes every key whose value is null, in objects at any depth. A list's own nulls stay.
pub(crate) fn drop_nulls<V: Json>(value: &mut V) {
    match value.parts() {
        Parts::Object(map) => map.retain(|_, value| {
            drop_nulls(value);
            !value.is_null()
        }),
        Parts::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// The type that a server reads the value into. Values of two such types are never merged, or equal as keys.
pub(crate) fn go_type(value: &impl Json) -> &'static str {
    match value.view() {
        View::Null => "%!s(<nil>)",
        View::Bool(_) => "bool",
        View::Number(number) if number.is_f64() => "float64",
        View::Number(_) => "int64",
        View::String(_) => "string",
        View::Array(_) => "[]interface {}",
        View::Object(_) => "map[string]interface {}",
    }
}
