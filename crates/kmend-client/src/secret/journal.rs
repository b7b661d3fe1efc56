//! What the journal keeps of a Secret. A boolean stands for each value, and says whether the write changed it. No
//! hash is kept, since a short value could be guessed from one.

use serde_json::Value;

use super::STARS;
use super::messages::Values;
use super::objects::{PUBLIC_FIELDS, mask};
use crate::json::text;

/// The maps in which values are withheld.
pub(crate) const WITHHOLDING: [&str; 2] = ["/data", "/metadata/annotations"];

const LONGEST_ANNOTATION: usize = 128;
const SHORTEST_HASH: usize = 32;

/// A stored Secret without its values. Each becomes `true` if it is not as in `earlier`, which may be null.
pub(crate) fn withhold(secret: &Value, earlier: &Value) -> Value {
    let (mut kept, mut values) = (secret.clone(), None);
    mask(&mut kept);
    if let Some(fields) = kept.as_object_mut() {
        fields.retain(|key, field| key == "data" && field.is_object() || PUBLIC_FIELDS.contains(&key.as_str()));
    }
    for map in WITHHOLDING {
        let [clear, old] = [secret, earlier].map(|version| version.pointer(map).unwrap_or(&Value::Null));
        for (key, value) in kept.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flatten() {
            let mut quotes = |said| values.get_or_insert_with(|| Values::of([secret, earlier])).mask(said) != said;
            let said = text(&clear[key]);
            if map == "/data" || *value != clear[key] || may_be_derived(key, said) || quotes(said) {
                *value = (earlier.is_object() && old[key] != clear[key]).into();
            }
        }
    }
    kept
}

/// Whether an annotation may be a packed copy of the values, or some tool's hash of them.
fn may_be_derived(key: &str, said: &str) -> bool {
    let has_hash = said.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= SHORTEST_HASH);
    // An ApplySet's parent lists kinds and namespaces, however many.
    (has_hash || said.len() > LONGEST_ANNOTATION) && !key.starts_with("applyset.kubernetes.io/")
}

/// Whether this, in one of the [`WITHHOLDING`] maps, stands for a value.
pub(crate) fn is_withheld(value: &Value) -> bool {
    value.is_boolean()
}

/// Puts stars where [`withhold`] has put booleans, so that a change still shows as one.
pub(crate) fn show_withheld(secret: &mut Value) {
    for map in WITHHOLDING {
        for value in secret.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flat_map(|map| map.values_mut())
        {
            if let Value::Bool(is_changed) = *value {
                *value = if is_changed { format!("{STARS} (changed)") } else { STARS.to_owned() }.into();
            }
        }
    }
}
