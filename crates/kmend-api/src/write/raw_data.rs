//! A ControllerRevision's `data`, which the real server keeps as the bytes that were sent.
//!
//! Those bytes cannot change, so an update that only spells them otherwise is refused
//! (`kinds/a-revision-keeps-the-spelling-of-its-data`). A record notes not the bytes, but what sort they are.

use std::collections::HashMap;

use kmend_merge::tree::Value;
use serde_json::value::RawValue;

use super::body;
use crate::object::{Erased, RawData};
use crate::request::{Body, JSON, PROTOBUF, PatchType, Request};
use crate::resource::Target;
use crate::store::Record;

pub(super) fn is_kept_by(target: &Target) -> bool {
    &*target.served.group_resource == "controllerrevisions.apps"
}

/// How a create or a PUT has spelt `data`. That is not known of protobuf.
pub(super) fn of(request: &Request, object: &Value) -> Option<RawData> {
    let bytes = match (&request.body, body::media_type(&request.content_type)) {
        (_, PROTOBUF) => return None,
        (Body::Bytes(bytes), "" | JSON) => bytes,
        _ => return Some(RawData::Canonical),
    };
    let text = serde_json::from_slice::<HashMap<String, &RawValue>>(bytes).ok()?.remove("data")?.get();
    Some(match () {
        () if text == kmend_merge::tree::to_json(&object["data"]) => RawData::Canonical,
        () if is_compact(text) => RawData::Compact,
        () => RawData::Loose,
    })
}

/// Whether Go copies this JSON as it is: it has no space between its tokens, and nothing that Go escapes for HTML.
fn is_compact(text: &str) -> bool {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.chars().all(|letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        !matches!(letter, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') && (is_quoted || !letter.is_whitespace())
    })
}

/// Notes whether an update respells the stored bytes, and keeps their sort. A PUT has no `patch`.
pub(super) fn carry_over(erased: &mut Erased, stored: &Record, patch: Option<PatchType>, changes_object: bool) {
    let noted =
        [RawData::Compact, RawData::Loose].into_iter().find(|sort| stored.content.spelling.contains(sort.note()));
    let stored = noted.unwrap_or(RawData::Canonical);
    erased.respells_raw_data = match (patch, erased.raw_data.replace(stored)) {
        // A read sorts the keys here, and not on the real server. So what was read may be sent back.
        (None, Some(RawData::Canonical)) => stored == RawData::Loose,
        (None, sent) => sent.is_some_and(|sent| sent != stored),
        (Some(PatchType::Json | PatchType::Merge), _) => stored == RawData::Loose,
        (Some(PatchType::Apply), _) if !changes_object => false,
        (Some(_), _) => stored != RawData::Canonical,
    };
}
