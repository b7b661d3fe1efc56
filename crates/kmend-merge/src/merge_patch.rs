//! JSON merge patch: objects merge key by key, null deletes a key, and anything else replaces what was there.
//!
//! ```
//! use kmend_merge::merge_patch;
//! use serde_json::json;
//!
//! let mut object = json!({"a": 1, "b": [1, 2]});
//! let patch = merge_patch::two_way(&object, &json!({"b": [3]}));
//! assert_eq!(patch, json!({"a": null, "b": [3]}));
//!
//! merge_patch::apply(&mut object, &patch);
//! assert_eq!(object, json!({"b": [3]}));
//! ```

use serde_json::Value;

use crate::json::{Entries, Json, Parts, View};
use crate::value::{drop_nulls, equal};

/// Applies a patch as Kubernetes does. Unlike the RFC, it also drops the null fields of objects inside a list.
pub fn apply(object: &mut Value, patch: &Value) {
    merge::<true, Value>(object, patch);
}

/// Applies a patch exactly by RFC 7386.
pub fn apply_rfc7386(document: &mut Value, patch: &Value) {
    merge::<false, Value>(document, patch);
}

pub(crate) fn merge<const KUBERNETES: bool, V: Json>(target: &mut V, patch: &V) {
    match (target.parts(), patch.view()) {
        (Parts::Object(map), View::Object(patch)) => {
            for (key, change) in patch.iter() {
                if change.is_null() {
                    map.remove(key);
                } else if let Some(value) = map.get_mut(key) {
                    merge::<KUBERNETES, V>(value, change);
                } else {
                    let mut value = V::default();
                    merge::<KUBERNETES, V>(&mut value, change);
                    map.insert(key.clone(), value);
                }
            }
        }
        (_, View::Object(_)) => {
            *target = V::from(V::Map::default());
            merge::<KUBERNETES, V>(target, patch);
        }
        (Parts::Object(_), _) => *target = patch.clone(),
        (_, _) => {
            overwrite(target, patch);
            if KUBERNETES {
                drop_nulls(target);
            }
        }
    }
}

/// Makes `target` a copy of `source` in the memory that it has: a patch mostly replaces a list by one much like it.
fn overwrite<V: Json>(target: &mut V, source: &V) {
    let has_keys_of = |map: &V::Map, new: &V::Map| {
        map.len() == new.len() && map.iter().zip(new.iter()).all(|((key, _), (twin, _))| key == twin)
    };
    match (target.parts(), source.view()) {
        (Parts::String(text), View::String(new)) => new.clone_into(text),
        (Parts::Array(items), View::Array(new)) => {
            items.truncate(new.len());
            items.iter_mut().zip(new).for_each(|(item, new)| overwrite(item, new));
            items.extend_from_slice(&new[items.len()..]);
        }
        (Parts::Object(map), View::Object(new)) if has_keys_of(map, new) => {
            map.values_mut().zip(new.iter()).for_each(|(value, (_, new))| overwrite(value, new));
        }
        _ => *target = source.clone(),
    }
}

/// The smallest patch that turns `old` into `new`. A null in `new` comes out as a deletion: no patch can set one.
pub fn two_way(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let deleted = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new.iter().filter_map(|(key, value)| {
        let change = match old.get(key) {
            Some(before) if before.is_object() && value.is_object() => Some(two_way(before, value)).filter(has_keys),
            Some(before) if equal(before, value) => None,
            _ => Some(value.clone()),
        };
        Some((key.clone(), change?))
    });
    Value::Object(changed.chain(deleted).collect())
}

/// The patch that `kubectl apply` sends for a custom resource. It brings `live` in line with `new`, and deletes only
/// what `last` had and `new` lacks.
///
/// ```
/// use serde_json::json;
///
/// let (last, live) = (json!({"mine": 1}), json!({"mine": 1, "theirs": 2}));
/// let patch = kmend_merge::merge_patch::three_way(&last, &json!({"new": 3}), &live);
/// assert_eq!(patch, json!({"mine": null, "new": 3}));
/// ```
pub fn three_way(last: &Value, new: &Value, live: &Value) -> Value {
    let (mut patch, mut changes) = (two_way(last, new), two_way(live, new));
    keep_only(&mut patch, true);
    keep_only(&mut changes, false);
    apply(&mut patch, &changes);
    patch
}

/// Keeps a patch's deletions, or else all but them. An object that is written empty counts as a value.
fn keep_only(patch: &mut Value, deletions: bool) {
    let Value::Object(patch) = patch else { return };
    patch.retain(|_, change| {
        if !has_keys(change) {
            return change.is_null() == deletions;
        }
        keep_only(change, deletions);
        has_keys(change)
    });
}

fn has_keys(value: &Value) -> bool {
    value.as_object().is_some_and(|map| !map.is_empty())
}
