//! Tags by which a client knows that its copy of a document is still good.

use sha2::{Digest, Sha256};

use crate::request::{Body, Request, Response};

/// A hash of `content`, in hexadecimal.
pub(crate) fn hash(content: impl AsRef<[u8]>) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02X}")).collect()
}

/// The answer with its `ETag`. It is a 304, and `answer` does not run, if the client has that version.
pub(crate) fn tagged(request: &Request, hash: &str, answer: impl FnOnce() -> Response) -> Response {
    let tag = format!("\"{hash}\"");
    let is_current = |held: &str| held == "*" || held.trim_start_matches("W/") == tag;
    let response = match &request.if_none_match {
        Some(held) if held.split(',').map(str::trim).any(is_current) => bare(304),
        _ => answer(),
    };
    response.with_header("etag", tag).with_header("vary", "Accept")
}

/// An answer without a body.
pub(crate) fn bare(code: u16) -> Response {
    Response::new(code, Body::Empty).with_content_type("")
}
