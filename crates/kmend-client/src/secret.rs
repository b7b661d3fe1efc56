//! Keeping a Secret's values out of what is shown.

use serde_json::Value;

use crate::json::text;
use crate::last_applied;

const STARS: &str = "***";

const PARTS: [&str; 2] = ["data", "stringData"];

pub(crate) fn is_secret(object: &Value) -> bool {
    object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

/// Masks a Secret, or a merge patch for one.
pub(crate) fn mask(secret: &mut Value) {
    for part in PARTS {
        secret.get_mut(part).into_iter().for_each(star);
    }
    let annotations = secret.pointer_mut("/metadata/annotations");
    if let Some(copy @ Value::String(_)) = annotations.and_then(|all| all.get_mut(last_applied::KEY)) {
        *copy = masked_copy(text(copy)).into();
    }
}

/// The text of a Secret's last-applied annotation, masked.
pub(crate) fn masked_copy(json: &str) -> String {
    let Ok(kmend_manifest::Parsed { mut value, .. }) = kmend_manifest::parse_json(json.as_bytes()) else {
        return STARS.to_owned();
    };
    mask(&mut value);
    kmend_manifest::to_json(&value) + "\n"
}

/// Masks a value that stands in a Secret below these keys.
pub(crate) fn mask_at<'k>(keys: impl DoubleEndedIterator<Item = &'k str> + Clone, value: &mut Value) {
    let mut secret = keys.clone().rev().fold(value.take(), |inner, key| Value::from_iter([(key, inner)]));
    mask(&mut secret);
    let found = keys.into_iter().try_fold(&mut secret, |outer, key| outer.get_mut(key));
    *value = found.map_or_else(|| STARS.into(), Value::take);
}

fn star(value: &mut Value) {
    match value {
        Value::Object(values) => values.values_mut().for_each(star),
        Value::Null => {}
        _ => *value = STARS.into(),
    }
}
