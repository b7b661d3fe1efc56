//! How large and how deep a request and a stored object may be.

use kmend_manifest::MAX_DEPTH;
use kmend_merge::tree::{Name, Value};
use kmend_schema::{Scalar, Shape, Type};

use crate::request::{Body, Status};
use crate::resource::Served;
use crate::store::Draft;

const LARGEST_BODY: usize = 3 << 20;
/// What etcd takes in one request, less the key and the envelope.
const LARGEST_STORED: usize = (3 << 19) - 200;

pub(super) fn check_body(body: &Body) -> Result<(), Status> {
    fn fits(value: &serde_json::Value, levels: usize) -> bool {
        match value {
            serde_json::Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            serde_json::Value::Object(entries) => levels > 0 && entries.values().all(|value| fits(value, levels - 1)),
            _ => true,
        }
    }
    match body {
        Body::Bytes(bytes) if bytes.len() > LARGEST_BODY => {
            Err(Status::too_large(format_args!("limit is {LARGEST_BODY}")))
        }
        Body::Json(value) if !fits(value, MAX_DEPTH) => Err(too_deep()),
        _ => Ok(()),
    }
}

pub(super) fn check_depth(value: &Value) -> Result<(), Status> {
    fn fits(value: &Value, levels: usize) -> bool {
        match value {
            Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            Value::Object(entries) => levels > 0 && entries.values().all(|value| fits(value, levels - 1)),
            _ => true,
        }
    }
    if fits(value, MAX_DEPTH) { Ok(()) } else { Err(too_deep()) }
}

fn too_deep() -> Status {
    Status::bad_request(format!("the object nests more than {MAX_DEPTH} levels deep"))
}

/// Refuses an object that is too large to store. If only its `managedFields` make it so, they go, except in an apply.
pub(super) fn fit(served: &Served, draft: &mut Draft, is_apply: bool) -> Result<(), Status> {
    if draft.len() <= LARGEST_STORED {
        return Ok(());
    }
    let size = match served.as_builtin().filter(|resource| resource.kind != "CustomResourceDefinition") {
        Some(_) => protobuf_size(&draft.clone().at(0).object()?, served.internal_ty()),
        None => draft.object.len(),
    };
    let whole = size + draft.managers.len();
    if whole > LARGEST_STORED && (is_apply || size > LARGEST_STORED) {
        return Err(Status::too_large(format_args!(
            "the object would take {whole} bytes, and no more than {LARGEST_STORED} can be stored"
        )));
    }
    if whole > LARGEST_STORED {
        draft.managers.clear();
    }
    Ok(())
}

/// About how many bytes a value takes in protobuf, in which the real server stores built-in kinds.
fn protobuf_size(value: &Value, ty: &Type) -> usize {
    const FRAME: usize = 2;
    match (value, ty.shape()) {
        (_, Shape::Any { .. }) => FRAME + kmend_merge::tree::to_json(value).len(),
        (Value::String(text), Shape::Scalar(Scalar::Bytes)) => FRAME + text.len() / 4 * 3,
        (Value::String(text), _) => FRAME + text.len(),
        (Value::Array(items), Shape::List(list)) => items.iter().map(|item| protobuf_size(item, list.item())).sum(),
        (Value::Object(entries), Shape::Object(object)) => {
            let entry = |(name, value): (&Name, &Value)| {
                let key = if object.others().is_some() { 2 * FRAME + name.len() } else { 0 };
                key + protobuf_size(value, ty.child(name).unwrap_or(Type::any()))
            };
            FRAME + entries.iter().map(entry).sum::<usize>()
        }
        _ => FRAME,
    }
}
