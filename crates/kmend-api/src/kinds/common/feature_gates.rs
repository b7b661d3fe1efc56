//! Fields behind feature gates that are off by default.

use serde_json::{Map, Value};

use crate::object::Fields;

/// Removes the fields at these dotted paths, which go through every item of a list. A field that the stored object
/// uses, as one from a cluster with other gates may, is kept.
pub(crate) fn drop_gated(fields: &mut Fields, old: Option<&Value>, paths: &[&str]) {
    for path in paths {
        if uses_within(fields.map(), path) && !old.is_some_and(|old| uses(old, path)) {
            remove(fields.map(), path);
        }
    }
}

fn uses(value: &Value, path: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| uses(item, path)),
        Value::Object(map) => uses_within(map, path),
        _ => false,
    }
}

fn uses_within(map: &Map<String, Value>, path: &str) -> bool {
    // For names this short, a plain scan beats `split_once`.
    match path.bytes().position(|byte| byte == b'.') {
        Some(dot) => map.get(&path[..dot]).is_some_and(|inner| uses(inner, &path[dot + 1..])),
        None => map.contains_key(path),
    }
}

fn remove(map: &mut Map<String, Value>, path: &str) {
    let Some((name, rest)) = path.split_once('.') else { return drop(map.remove(path)) };
    match map.get_mut(name) {
        Some(Value::Object(inner)) => remove(inner, rest),
        Some(Value::Array(items)) => {
            items.iter_mut().filter_map(Value::as_object_mut).for_each(|item| remove(item, rest))
        }
        _ => {}
    }
}
