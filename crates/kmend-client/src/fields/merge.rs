//! What a patch makes of an object, before a server's defaults and admission.

use std::borrow::Cow;

use kmend_api::{Body, PatchType, Request};
use kmend_merge::json_patch::{self, Dialect};
use kmend_merge::{merge_patch, strategic};
use kmend_schema::Type;
use serde_json::Value;

use crate::error::Error;

/// The JSON that a request sends; null if it sends none.
pub(crate) fn body(request: &Request) -> Cow<'_, Value> {
    match &request.body {
        Body::Json(value) => Cow::Borrowed(value),
        Body::Bytes(json) => Cow::Owned(serde_json::from_slice(json).unwrap_or_default()),
        _ => Cow::Owned(Value::Null),
    }
}

/// The object after a strategic, a JSON or a merge patch.
pub(crate) fn patched(live: &Value, request: &Request, ty: &Type) -> Result<Value, Error> {
    let (mut object, patch) = (live.clone(), body(request));
    if request.content_type == PatchType::Strategic.media_type() {
        strategic::apply(&mut object, &patch, ty).map_err(Error::new)?;
    } else if request.content_type == PatchType::Json.media_type() {
        json_patch::apply(&mut object, &patch, Dialect::Kubernetes).map_err(Error::new)?;
    } else {
        merge_patch::apply(&mut object, &patch);
    }
    Some(object).filter(Value::is_object).ok_or_else(|| Error::new("the patch leaves no object"))
}
