//! A `Status` as JSON text, with its keys in the order of Go's structs.
//!
//! Other answers have their keys sorted. Clients put the body of a refusal into their error text, and tests compare
//! that (case api/a-status-keeps-its-keys-in-order).

use kmend_manifest::write_json_string;
use kmend_merge::tree::{Value, write_json};
use kmend_schema::{Field, Type, builtin};

/// Writes a whole answer, which may be a `Status` or any other document.
pub(crate) fn write_document(json: &mut Vec<u8>, document: &Value) {
    let is_status = document["kind"] == "Status" && document["apiVersion"] == "v1";
    match is_status.then(|| builtin::named("io.k8s.apimachinery.pkg.apis.meta.v1.Status")).flatten() {
        Some(ty) => write_in_order(json, document, ty),
        None => write_json(json, document),
    }
}

fn write_in_order(json: &mut Vec<u8>, value: &Value, ty: &Type) {
    match value {
        Value::Object(entries) => {
            let mut entries: Vec<_> = entries.iter().map(|(name, child)| (ty.field_at(name), name, child)).collect();
            entries.sort_by_key(|(field, ..)| field.map(Field::position));
            json.push(b'{');
            for (index, (field, name, child)) in entries.into_iter().enumerate() {
                json.extend((index > 0).then_some(b','));
                write_json_string(json, name);
                json.push(b':');
                write_in_order(json, child, field.map_or(Type::any(), Field::ty));
            }
            json.push(b'}');
        }
        Value::Array(items) => {
            json.push(b'[');
            for (index, item) in items.iter().enumerate() {
                json.extend((index > 0).then_some(b','));
                write_in_order(json, item, ty.item().unwrap_or(Type::any()));
            }
            json.push(b']');
        }
        scalar => write_json(json, scalar),
    }
}
