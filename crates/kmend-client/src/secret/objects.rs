//! Finds and masks the values in a Secret, or in a patch for one.

use std::collections::HashMap;

use serde_json::Value;

use super::STARS;
use crate::json::text;

/// All else counts as a value, so that a misspelt `stringData` gives nothing away.
pub(super) const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

pub(crate) fn is_secret(object: &Value) -> bool {
    is_core(object, "Secret")
}

/// The group of any other kind has a dot. A wrong or missing version makes a Secret no less secret.
fn is_core(object: &Value, kind: &str) -> bool {
    text(&object["kind"]).eq_ignore_ascii_case(kind) && !text(&object["apiVersion"]).contains('.')
}

/// Masks a Secret, or a merge patch for one.
pub(crate) fn mask(secret: &mut Value) {
    each_value(secret, &mut |value, shown| *value = shown.into());
}

/// Masks a value that stands in a Secret below these keys.
pub(crate) fn mask_at<'k>(keys: impl DoubleEndedIterator<Item = &'k str> + Clone, value: &mut Value) {
    let mut secret = keys.clone().rev().fold(value.take(), |inner, key| Value::from_iter([(key, inner)]));
    mask(&mut secret);
    let found = keys.into_iter().try_fold(&mut secret, |outer, key| outer.get_mut(key));
    *value = found.map_or_else(|| STARS.into(), Value::take);
}

/// Visits each value of a Secret, and each annotation that holds a copy of it, with the text to show in its place.
pub(super) fn each_value(secret: &mut Value, visit: &mut dyn FnMut(&mut Value, String)) {
    let fields = secret.as_object_mut().into_iter().flatten();
    fields.filter(|(key, _)| !PUBLIC_FIELDS.contains(&key.as_str())).for_each(|field| each_leaf(field, visit));
    for (key, copy) in secret.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut).into_iter().flatten()
    {
        // Other tools keep a copy as kubectl does, under keys of their own.
        let has_values = ["\"data\"", "\"stringData\""].iter().any(|field| text(copy).contains(field));
        if copy.is_string() && (has_values || key.contains("last-applied")) {
            let shown = masked_copy(text(copy));
            visit(copy, shown);
        }
    }
}

/// A null removes a key, and a directive steers a merge. Neither is a value.
fn each_leaf((key, value): (&String, &mut Value), visit: &mut dyn FnMut(&mut Value, String)) {
    match value {
        _ if key == "$patch" || key == "$retainKeys" => {}
        Value::Object(fields) => fields.iter_mut().for_each(|field| each_leaf(field, visit)),
        Value::Null => {}
        _ => visit(value, STARS.to_owned()),
    }
}

/// The Secret of which an annotation is the JSON.
pub(super) fn copied(json: &str) -> Option<Value> {
    kmend_manifest::parse_json(json.as_bytes()).ok().map(|parsed| parsed.value).filter(Value::is_object)
}

fn masked_copy(json: &str) -> String {
    let Some(mut copy) = copied(json) else { return STARS.to_owned() };
    mask(&mut copy);
    kmend_manifest::to_json(&copy) + "\n"
}

/// Tokens that take the place of values while documents are compared. Equal values get equal tokens, so a change is
/// still found, and wherever a value would end up in the result, its token is there to be masked.
#[derive(Default)]
pub(crate) struct StandIns {
    tokens: HashMap<String, String>,
    shown: HashMap<String, String>,
}

impl StandIns {
    /// Replaces the values of each Secret in a document, at any depth, and its own if it `is_one`.
    pub(crate) fn put_into(&mut self, document: &mut Value, is_one: bool) {
        if is_one || is_secret(document) {
            return each_value(document, &mut |value, shown| {
                // U+FDD0 is set aside for a program's own use.
                let new = format!("\u{fdd0}{}", self.tokens.len());
                let token = self.tokens.entry(value.to_string()).or_insert(new);
                self.shown.insert(token.clone(), shown);
                *value = token.as_str().into();
            });
        }
        // The items of a typed list need not name their kind.
        let lists_secrets = is_core(document, "SecretList");
        for (key, child) in document.as_object_mut().into_iter().flatten() {
            match child {
                Value::Array(items) => {
                    items.iter_mut().for_each(|item| self.put_into(item, lists_secrets && key == "items"));
                }
                _ => self.put_into(child, false),
            }
        }
        document.as_array_mut().into_iter().flatten().for_each(|item| self.put_into(item, false));
    }

    /// Masks each token in a result, and says whether there was one.
    pub(crate) fn mask(&self, result: &mut Value) -> bool {
        match result {
            Value::Object(fields) => fields.values_mut().fold(false, |found, field| self.mask(field) | found),
            Value::Array(items) => items.iter_mut().fold(false, |found, item| self.mask(item) | found),
            Value::String(text) => self.shown.get(text).map(|shown| text.clone_from(shown)).is_some(),
            _ => false,
        }
    }
}
