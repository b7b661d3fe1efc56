//! The nulls on which a real server panics.

use serde_json::Value;

/// Whether `operations` leave at `place` a null that one of them gave as its whole `value`, perhaps moved since.
pub(super) fn was_written<'a>(mut place: &'a str, operations: &'a [Value]) -> bool {
    for operation in operations.iter().rev().filter(|operation| operation["op"] != "test") {
        match (place.strip_prefix(operation["path"].as_str().unwrap_or_default()), operation["from"].as_str()) {
            (Some(""), Some(from)) if operation["op"] == "move" => place = from,
            (Some(""), _) => return operation.get("value").is_some_and(Value::is_null),
            (Some(below), _) if below.starts_with('/') => return false,
            _ => {}
        }
    }
    false
}

/// Whether comparing two values comes to a null item of a list in `wanted` before it comes to a difference.
pub(super) fn meets_one_in_a_list(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Array(found), Value::Array(wanted)) if found.len() == wanted.len() => {
            let mut verdicts = found.iter().zip(wanted).map(|(a, b)| {
                let meets = b.is_null() || meets_one_in_a_list(a, b);
                (meets || a != b).then_some(meets)
            });
            verdicts.find_map(|verdict| verdict).unwrap_or(false)
        }
        (Value::Object(found), Value::Object(wanted)) if found.len() == wanted.len() => {
            found.iter().any(|(key, a)| wanted.get(key).is_some_and(|b| meets_one_in_a_list(a, b)))
        }
        _ => false,
    }
}
