//! A response, and the body that requests and responses carry.

use std::borrow::Cow;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;

use super::{JSON, Refusal, Status, write_document};
use crate::trace::Trace;

/// The body of a request or a response. Within one process, JSON travels without being written out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Body {
    /// No body.
    #[default]
    Empty,
    /// Bytes of the message's media type.
    Bytes(Bytes),
    /// JSON.
    Json(Value),
}

impl Body {
    /// The body as it goes over the wire.
    pub fn into_bytes(self) -> Bytes {
        match self {
            Body::Empty => Bytes::new(),
            Body::Bytes(bytes) => bytes,
            Body::Json(value) => kmend_manifest::to_json(&value).into(),
        }
    }
}

impl From<Value> for Body {
    fn from(value: Value) -> Body {
        Body::Json(value)
    }
}

impl From<Bytes> for Body {
    fn from(bytes: Bytes) -> Body {
        Body::Bytes(bytes)
    }
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Body {
        Body::Bytes(bytes.into())
    }
}

impl From<String> for Body {
    fn from(text: String) -> Body {
        Body::Bytes(text.into())
    }
}

/// An API server's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// The HTTP status code.
    pub code: u16,
    /// The body's media type.
    pub content_type: Cow<'static, str>,
    /// Other headers, with names in lower case.
    pub headers: Vec<(Cow<'static, str>, String)>,
    /// The text of each `Warning` header.
    pub warnings: Vec<String>,
    /// The admission webhooks that matched the request and were not called, if an [`Api`](crate::Api) in this process
    /// answered it. Each is among the warnings too.
    pub uncalled: Vec<super::Uncalled>,
    /// The body.
    pub body: Body,
    /// Whether a real server panics on the request, and closes the connection in place of this answer, which says why.
    pub hangs_up: bool,
    /// What each stage did to the object, if the request [asked](super::Request::with_trace) an [`Api`](crate::Api).
    pub trace: Option<Box<Trace>>,
    pub(crate) refusal: Option<Box<Refusal>>,
}

impl Response {
    /// An answer in JSON.
    pub fn new(code: u16, body: impl Into<Body>) -> Response {
        let (headers, warnings, uncalled) = Default::default();
        Response {
            code,
            content_type: JSON.into(),
            headers,
            warnings,
            uncalled,
            body: body.into(),
            hangs_up: false,
            trace: None,
            refusal: None,
        }
    }

    /// Sets the body's media type.
    pub fn with_content_type(mut self, content_type: impl Into<Cow<'static, str>>) -> Response {
        self.content_type = content_type.into();
        self
    }

    /// Adds a header.
    pub fn with_header(mut self, name: impl Into<Cow<'static, str>>, value: impl Into<String>) -> Response {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Whether the code is one of success.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.code)
    }

    /// The JSON of a success, or the [`Status`] of a failure.
    pub fn into_result(self) -> Result<Value, Status> {
        let (code, success) = (self.code, self.is_success());
        let body = match self.body {
            Body::Empty => Ok(Value::Null),
            Body::Json(value) => Ok(value),
            Body::Bytes(bytes) => kmend_manifest::parse_json(&bytes).map(|parsed| parsed.value).map_err(|_| bytes),
        };
        match body {
            Ok(value) if success => Ok(value),
            Ok(value) => match Status::deserialize(&value) {
                Ok(status) if value["kind"] == "Status" => Err(Status { refusal: self.refusal, ..status }),
                _ => Err(Status::new(code, "", value.to_string())),
            },
            Err(_) if success => Err(Status::internal("the answer is not JSON")),
            Err(bytes) => Err(Status::new(code, "", String::from_utf8_lossy(&bytes).trim())),
        }
    }
}

impl From<Status> for Response {
    fn from(status: Status) -> Response {
        let mut json = Vec::new();
        write_document(&mut json, &status.to_tree());
        json.push(b'\n');
        Response { hangs_up: status.hangs_up, refusal: status.refusal, ..Response::new(status.code, json) }
    }
}
