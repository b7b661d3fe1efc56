//! The nulls on which a real server panics.

use crate::json::{Entries, Json, View};

/// Whether `operations` leave at `place` a null that one of them gave as its whole `value`, perhaps moved since.
pub(super) fn was_written<'a, V: Json>(mut place: &'a str, operations: &'a [V]) -> bool {
    for operation in operations.iter().rev().filter(|operation| operation["op"].as_str() != Some("test")) {
        match (place.strip_prefix(operation["path"].as_str().unwrap_or_default()), operation["from"].as_str()) {
            (Some(""), Some(from)) if operation["op"].as_str() == Some("move") => place = from,
            (Some(""), _) => return operation.get("value").is_some_and(V::is_null),
            (Some(below), _) if below.starts_with('/') => return false,
            _ => {}
        }
    }
    false
}

/// Whether comparing two values comes to a null item of a list in `wanted` before it comes to a difference.
pub(super) fn meets_one_in_a_list<V: Json>(found: &V, wanted: &V) -> bool {
    match (found.view(), wanted.view()) {
        (View::Array(found), View::Array(wanted)) if found.len() == wanted.len() => {
            let mut verdicts = found.iter().zip(wanted).map(|(a, b)| {
                let meets = b.is_null() || meets_one_in_a_list(a, b);
                (meets || a != b).then_some(meets)
            });
            verdicts.find_map(|verdict| verdict).unwrap_or(false)
        }
        (View::Object(found), View::Object(wanted)) if found.len() == wanted.len() => {
            found.iter().any(|(key, a)| wanted.get(key).is_some_and(|b| meets_one_in_a_list(a, b)))
        }
        _ => false,
    }
}
