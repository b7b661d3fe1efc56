//! Objects cut down to what names them, for [`Options::brief`].

use kmend_api::Request;
use serde_json::Value;

use super::Options;
use crate::error::Error;
use crate::session::Session;

const KEPT: [&str; 3] = ["apiVersion", "kind", "metadata"];
const KEPT_IN_METADATA: [&str; 3] = ["name", "namespace", "uid"];

/// As [`Session::send`], but the rest of an object that is to be cut down is skipped, which is quicker than reading it.
pub(super) fn send(session: &Session, request: Request, options: &Options) -> Result<Value, Error> {
    if !options.brief {
        return session.send(request);
    }
    let in_metadata = |key: &str| KEPT_IN_METADATA.contains(&key) || key == "deletionTimestamp";
    session.send_for(request, |key| KEPT.contains(&key), in_metadata)
}

pub(super) fn cut_down(object: &mut Value) {
    retain(object, &KEPT);
    retain(&mut object["metadata"], &KEPT_IN_METADATA);
}

fn retain(map: &mut Value, keys: &[&str]) {
    map.as_object_mut().into_iter().for_each(|map| map.retain(|key, _| keys.contains(&key.as_str())));
}
