//! The annotation in which client-side apply keeps the file that was last applied.

use kmend_api::{PatchType, Request};
use serde_json::{Map, Value, json};

use super::item::Item;
use crate::error::Error;
use crate::json::text;

/// The annotation's key.
pub const KEY: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The annotation's text, if the object has any.
pub(crate) fn of(object: &Value) -> Option<&str> {
    Some(text(&object["metadata"]["annotations"][KEY])).filter(|text| !text.is_empty())
}

/// Records the object in its own annotation, as `apply` and `--save-config` do.
pub(crate) fn record(object: &mut Value) {
    forget(object);
    let recorded = to_text(object);
    if let Some(annotations) = annotations(object) {
        annotations.insert(KEY.to_owned(), recorded.into());
    }
}

/// Records the object if `wanted`, or if it has an annotation that would otherwise be stale.
pub(crate) fn refresh(object: &mut Value, wanted: bool) {
    if wanted || of(object).is_some() {
        record(object);
    }
}

/// Takes the annotation away, and leaves the object as apply compares it: with annotations, and none of them null.
pub(crate) fn forget(object: &mut Value) {
    if let Some(annotations) = annotations(object) {
        annotations.remove(KEY);
        annotations.values_mut().filter(|value| value.is_null()).for_each(|value| *value = "".into());
        // Only an item of a `List` gets this far with a number for an annotation, and it loses them all.
        if !annotations.values().all(Value::is_string) {
            annotations.clear();
        }
    }
}

/// What was last applied to a live object; null if nothing was.
pub(crate) fn parsed(item: &Item, live: &Value) -> Result<Value, Error> {
    let Some(recorded) = of(live) else { return Ok(Value::Null) };
    let cause = match kmend_manifest::parse_json(recorded.as_bytes()) {
        Ok(parsed) if parsed.value.is_object() || parsed.value.is_null() => return Ok(parsed.value),
        Ok(_) => "it is not an object".to_owned(),
        Err(fault) => fault.to_string(),
    };
    Err(Error::new(format!("the last-applied annotation of {item} is damaged: {cause}"))
        .with_hint("`kmend apply set-last-applied -f FILE` writes it anew"))
}

/// The request that makes `applied` the last-applied configuration of `item`.
pub(crate) fn request(item: &Item, applied: &Value) -> Result<Request, Error> {
    Ok(Request::patch(item.path()?, PatchType::Merge, json!({"metadata": {"annotations": {KEY: to_text(applied)}}})))
}

pub(crate) fn missing(item: &Item) -> Error {
    Error::new(format!("{item} has no last-applied-configuration annotation"))
        .with_hint("`kmend apply set-last-applied --create-annotation -f FILE` gives it one")
}

pub(crate) fn to_text(object: &Value) -> String {
    kmend_manifest::to_json(object) + "\n"
}

fn annotations(object: &mut Value) -> Option<&mut Map<String, Value>> {
    ["metadata", "annotations"].into_iter().try_fold(object.as_object_mut()?, |map, key| {
        let child = map.entry(key).or_insert(Value::Null);
        if child.is_null() {
            *child = Map::new().into();
        }
        child.as_object_mut()
    })
}
