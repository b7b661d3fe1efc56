//! A patched object as the server quotes it when it cannot read it.
//!
//! The keys of each object that the patch went into are sorted. The rest stands as Go wrote it, in the order of its
//! structs.

use kmend_manifest::write_json_string;
use kmend_merge::tree::{Value, json, write_json};
use kmend_schema::Type;

use crate::object::Read;

/// `ty` is `None` for a custom resource, which has no struct.
pub(super) fn write(object: &Value, patch: &Value, ty: Option<&Type>) -> String {
    let mut text = Vec::new();
    match patch {
        Value::Array(operations) => value(&mut text, object, &entered_by(operations), ty),
        merge_patch => value(&mut text, object, merge_patch, ty),
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// A strategic patch is quoted in place of its result, less what the merge has used up: the directives of each map
/// that met a live one, and the lists that they ordered.
pub(super) fn left_of(patch: &Value, live: &Value) -> Value {
    let (Value::Object(entries), Value::Object(_)) = (patch, live) else { return patch.clone() };
    let is_used = |name: &str| name.starts_with('$') || entries.contains_key(&format!("$setElementOrder/{name}"));
    let left = entries.iter().filter(|(name, _)| !is_used(name));
    Value::Object(left.map(|(name, child)| (name.clone(), left_of(child, &live[name]))).collect())
}

/// The containers that a JSON Patch goes into, as a tree like a merge patch.
fn entered_by(operations: &[Value]) -> Value {
    let mut root = json!({});
    for pointer in operations.iter().flat_map(|operation| [&operation["path"], &operation["from"]]) {
        let (parents, _) = pointer.text().rsplit_once('/').unwrap_or_default();
        let mut at = &mut root;
        for token in parents.split('/').skip(1).take(kmend_manifest::MAX_DEPTH) {
            at = &mut at[token.replace("~1", "/").replace("~0", "~")];
            if at.is_null() {
                *at = json!({});
            }
        }
    }
    root
}

fn value(text: &mut Vec<u8>, shown: &Value, entered: &Value, ty: Option<&Type>) {
    match shown {
        Value::Object(entries) => {
            let position = |name: &str| {
                ty.filter(|_| !entered.is_object()).and_then(|ty| ty.field(name)).map(|field| field.position())
            };
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(name, _)| (position(name), *name));
            text.push(b'{');
            for (index, (name, child)) in entries.into_iter().enumerate() {
                text.extend((index > 0).then_some(b','));
                write_json_string(text, name);
                text.push(b':');
                value(text, child, &entered[name], ty.and_then(|ty| ty.child(name)));
            }
            text.push(b'}');
        }
        Value::Array(items) => {
            text.push(b'[');
            for (index, item) in items.iter().enumerate() {
                text.extend((index > 0).then_some(b','));
                // A list in a merge patch is written as it came.
                value(text, item, &entered[index.to_string()], ty.and_then(Type::item).filter(|_| !entered.is_array()));
            }
            text.push(b']');
        }
        scalar => write_json(text, scalar),
    }
}
