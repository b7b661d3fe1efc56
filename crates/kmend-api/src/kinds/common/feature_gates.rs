//! Fields behind feature gates: `dropDisabledFields` in Kubernetes.

use kmend_merge::tree::{Map, Value};
use kmend_schema::Gate;

use crate::object::Fields;

/// While `gate` is off, removes the fields at these dotted paths, which go through every item of a list. All are kept
/// if the stored object uses one of them, as it may from a time when the gate was on.
pub(crate) fn drop_gated(fields: &mut Fields, old: Option<&Value>, gate: Gate, paths: &[&str]) {
    if is_withheld(fields, old, gate, |map| paths.iter().any(|path| uses_within(map, path))) {
        paths.iter().for_each(|path| remove_within(fields.map(), path));
    }
}

/// The same for paths that start in each of several fields, such as the three lists of containers.
pub(crate) fn drop_gated_under(fields: &mut Fields, old: Option<&Value>, gate: Gate, starts: &[&str], paths: &[&str]) {
    if is_withheld(fields, old, gate, |map| uses_under(map, starts, paths)) {
        for (_, start) in fields.map().iter_mut().filter(|(name, _)| starts.contains(&name.as_str())) {
            paths.iter().for_each(|path| remove(start, path));
        }
    }
}

/// Whether a feature must be taken out of an object: its gate is off, and the object uses it for the first time.
pub(crate) fn is_withheld(
    fields: &mut Fields,
    old: Option<&Value>,
    gate: Gate,
    is_used: impl Fn(&Map) -> bool,
) -> bool {
    !fields.release().has(gate) && is_used(fields.all()) && !old.and_then(Value::as_object).is_some_and(is_used)
}

/// Whether something is at one of the paths, in one of the fields `starts`.
pub(crate) fn uses_under(map: &Map, starts: &[&str], paths: &[&str]) -> bool {
    starts.iter().filter_map(|name| map.get(name)).any(|start| paths.iter().any(|path| uses(start, path)))
}

/// Whether something is at this path. The step `*` goes through every value of a map.
pub(crate) fn uses(value: &Value, path: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| uses(item, path)),
        Value::Object(map) => uses_within(map, path),
        _ => false,
    }
}

fn uses_within(map: &Map, path: &str) -> bool {
    // For names this short, a plain scan beats `split_once`.
    match path.bytes().position(|byte| byte == b'.') {
        Some(1) if path.starts_with('*') => map.values().any(|inner| uses(inner, &path[2..])),
        Some(dot) => map.get(&path[..dot]).is_some_and(|inner| uses(inner, &path[dot + 1..])),
        None => map.contains_key(path),
    }
}

fn remove(value: &mut Value, path: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove(item, path)),
        Value::Object(map) => remove_within(map, path),
        _ => {}
    }
}

fn remove_within(map: &mut Map, path: &str) {
    match path.split_once('.') {
        Some(("*", rest)) => map.values_mut().for_each(|inner| remove(inner, rest)),
        Some((name, rest)) => map.get_mut(name).into_iter().for_each(|inner| remove(inner, rest)),
        None => _ = map.remove(path),
    }
}
