//! Reading and changing JSON of any shape, with no error and no panic.

use std::borrow::Cow;

use kmend_api::{Body, Request};
use serde_json::Value;

/// A value that is kept as text, which takes about a tenth of the room of its tree. The default is null.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Packed(Box<[u8]>);

impl Packed {
    pub(crate) fn of(value: &Value) -> Packed {
        if value.is_null() { Packed::default() } else { Packed(kmend_manifest::to_json(value).as_bytes().into()) }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn value(&self) -> Value {
        let parsed = (!self.is_null()).then(|| kmend_manifest::parse_json(&self.0));
        parsed.and_then(Result::ok).map(|parsed| parsed.value).unwrap_or_default()
    }
}

/// A string's text; empty for anything else.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list's entries; none for anything else.
pub(crate) fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Takes the entries out of a map's list.
pub(crate) fn take_entries(map: &mut Value, key: &str) -> Vec<Value> {
    map.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
}

/// Takes these keys out of an object's `metadata`.
pub(crate) fn remove_metadata(object: &mut Value, keys: &[&str]) {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// A key as a JSON Pointer spells it.
pub(crate) fn to_token(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The key that a part of a JSON Pointer stands for.
pub(crate) fn from_token(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// The JSON that a request sends; null if it sends none.
pub(crate) fn body(request: &Request) -> Cow<'_, Value> {
    match &request.body {
        Body::Json(value) => Cow::Borrowed(value),
        Body::Bytes(json) => Cow::Owned(serde_json::from_slice(json).unwrap_or_default()),
        _ => Cow::Owned(Value::Null),
    }
}
