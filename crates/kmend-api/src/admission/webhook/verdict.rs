//! A webhook's `AdmissionResponse`, and the rules that it must keep.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::Deserialize;

use super::Hook;
use crate::admission::Attributes;
use crate::go::Quoted;
use crate::request::{Details, Status, WebhookKind};
use crate::webhook::Review;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionResponse {
    allowed: Option<bool>,
    status: Option<Denial>,
    patch: Option<String>,
    patch_type: Option<String>,
    warnings: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
struct Denial {
    code: Option<i32>,
    reason: Option<String>,
    message: Option<String>,
    details: Option<Box<Details>>,
}

/// A patch that is not empty, as JSON text.
pub(super) struct Patch {
    pub(super) text: Vec<u8>,
    pub(super) patch_type: String,
}

impl Hook {
    /// Acts on the outcome of a call: passes its warnings on, and refuses the request or gives the patch, if any.
    pub(super) fn verdict(
        &self,
        attributes: &Attributes,
        review: &Review,
        outcome: Result<Bytes, String>,
    ) -> Result<Option<Patch>, Status> {
        let (response, text) = match read(review, outcome) {
            Ok(read) => read,
            Err(cause) => return self.failed(&cause).map(|()| None),
        };
        response.warnings.into_iter().flatten().for_each(|warning| attributes.warn(warning));
        if response.allowed != Some(true) {
            return Err(self.blamed(denial(&self.endpoint.webhook.name, response.status.unwrap_or_default())));
        }
        let patch_type = response.patch_type.filter(|_| review.is_strict()).unwrap_or_else(|| "JSONPatch".to_owned());
        Ok((!text.is_empty()).then_some(Patch { text, patch_type }))
    }
}

/// The response, and its patch without the base64.
fn read(review: &Review, outcome: Result<Bytes, String>) -> Result<(AdmissionResponse, Vec<u8>), String> {
    let unread = |cause: &dyn std::fmt::Display| format!("failed to call webhook: {cause}");
    let invalid = |cause: &str| format!("received invalid webhook response: {cause}");
    let answer = outcome.and_then(|body| Review::parse(&body)).map_err(|cause| unread(&cause))?;
    let response = Option::<AdmissionResponse>::deserialize(serde_json::Value::from(&answer["response"]))
        .map_err(|cause| unread(&format_args!("cannot read the response: {cause}")))?
        .ok_or_else(|| invalid("webhook response was absent"))?;
    let patch = response.patch.as_deref().unwrap_or_default().replace(['\r', '\n'], "");
    let patch = BASE64_STANDARD.decode(patch).map_err(|cause| match cause {
        base64::DecodeError::InvalidByte(at, _) => unread(&format_args!("illegal base64 data at input byte {at}")),
        _ => unread(&"illegal base64 data"),
    })?;
    review.check(&answer).map_err(|cause| invalid(&cause))?;
    let may_patch = review.endpoint.webhook.kind == WebhookKind::Mutating;
    Err(invalid(match (!patch.is_empty(), response.patch_type.as_deref()) {
        _ if !review.is_strict() => return Ok((response, patch)),
        (true, _) if !may_patch => "validating webhook may not return response.patch",
        (_, Some(_)) if !may_patch => "validating webhook may not return response.patchType",
        (true, None) => "webhook returned response.patch but not response.patchType",
        (false, Some(_)) => "webhook returned response.patchType but not response.patch",
        (true, Some("")) => "webhook returned invalid response.patchType of \"\"",
        _ => return Ok((response, patch)),
    }))
}

/// See `webhooks/a-denial-keeps-its-code-reason-and-causes`.
fn denial(name: &str, Denial { code, reason, message, details }: Denial) -> Status {
    let (reason, message) = (reason.unwrap_or_default(), message.unwrap_or_default());
    let denied = format!("admission webhook {} denied the request", Quoted(name));
    let message = match [&message, &reason].into_iter().find(|text| !text.is_empty()) {
        Some(text) => format!("{denied}: {text}"),
        None => format!("{denied} without explanation"),
    };
    let code = u16::try_from(code.unwrap_or_default().max(400)).unwrap_or(500);
    Status { details, ..Status::new(code, &reason, message) }
}
