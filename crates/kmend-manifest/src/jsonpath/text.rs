//! Values as Go prints them.

use serde_json::Value;

use crate::json::write::sorted;
use crate::number::short_float;

/// A value as Go's `%v` prints it, which is how `-o custom-columns` shows one.
///
/// ```
/// let value = serde_json::json!({"b": [1, null, 2.5e7], "a": "x y"});
/// assert_eq!(kmend_manifest::to_go_text(&value), "map[a:x y b:[1 <nil> 2.5e+07]]");
/// ```
pub fn to_go_text(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::Bool(truth) => truth.to_string(),
        Value::Number(number) => number.as_f64().filter(|_| number.is_f64()).map_or(number.to_string(), short_float),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(to_go_text).collect::<Vec<_>>().join(" ")),
        Value::Object(map) => {
            let entries = sorted(map).into_iter().map(|(key, value)| format!("{key}:{}", to_go_text(value)));
            format!("map[{}]", entries.collect::<Vec<_>>().join(" "))
        }
    }
}
