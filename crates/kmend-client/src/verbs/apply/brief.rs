//! Objects cut down to what names them, for [`Options::brief`].

use kmend_api::{Body, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Options;
use crate::error::Error;
use crate::session::Session;

/// All that an apply needs of the object that it has written.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    api_version: String,
    kind: String,
    metadata: Metadata,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    uid: String,
    deletion_timestamp: Option<String>,
}

/// As [`Session::send`], but the rest of an object that is to be cut down is skipped, which is quicker than reading it.
pub(super) fn send(session: &Session, request: Request, options: &Options) -> Result<Value, Error> {
    let response = session.accepted(request)?;
    if options.brief
        && let Body::Bytes(bytes) = &response.body
        && let Ok(head) = serde_json::from_slice::<Head>(bytes)
    {
        return Ok(json!(head));
    }
    Ok(response.into_result()?)
}

pub(super) fn cut_down(object: &mut Value) {
    retain(object, &["apiVersion", "kind", "metadata"]);
    retain(&mut object["metadata"], &["name", "namespace", "uid"]);
}

fn retain(map: &mut Value, keys: &[&str]) {
    map.as_object_mut().into_iter().for_each(|map| map.retain(|key, _| keys.contains(&key.as_str())));
}
