//! A request's body as a value, with the keys that it gave twice.

use bytes::Bytes;
use kmend_manifest::{Duplicate, Error, Parsed};
use kmend_merge::tree::Value;
use kmend_schema::Release;

use crate::request::{Body, JSON, PROTOBUF, Status, YAML};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Json,
    Yaml,
    /// With the release whose field numbers count.
    Protobuf(Release),
}

pub(super) struct Read {
    pub(super) value: Value,
    /// The server's words for each repeated key.
    pub(super) duplicates: Vec<String>,
}

/// A body that is no document, and why.
pub(super) struct Unreadable {
    pub(super) cause: String,
    pub(super) bytes: Bytes,
}

/// A `Content-Type` without its parameters.
pub(super) fn media_type(header: &str) -> &str {
    header.split(';').next().unwrap_or_default().trim()
}

pub(super) fn unsupported(accepted: &[&str]) -> Status {
    let message = "the body of the request was in an unknown format - accepted media types include";
    Status::new(415, "UnsupportedMediaType", format!("{message}: {}", accepted.join(", ")))
}

impl Format {
    pub(super) fn of(content_type: &str, release: Release) -> Result<Format, Status> {
        match media_type(content_type) {
            "" | JSON => Ok(Format::Json),
            YAML => Ok(Format::Yaml),
            PROTOBUF => Ok(Format::Protobuf(release)),
            _ => Err(unsupported(&[JSON, YAML, PROTOBUF])),
        }
    }

    pub(super) fn read(self, body: &Body) -> Result<Read, Unreadable> {
        let bytes = match body {
            Body::Json(value) => return Ok(Read { value: value.into(), duplicates: Vec::new() }),
            body => body.clone().into_bytes(),
        };
        let text = |parsed: Result<Parsed<Value>, Error>| match parsed {
            Ok(parsed) => Ok(Read {
                value: parsed.value,
                duplicates: parsed.duplicates.iter().map(Duplicate::wire_message).collect(),
            }),
            Err(error) => Err(error.wire_message().to_owned()),
        };
        let read = match self {
            Format::Json => text(kmend_merge::tree::parse_json(&bytes)),
            Format::Yaml => text(kmend_merge::tree::parse_yaml(&bytes)),
            Format::Protobuf(release) => {
                crate::object::protobuf::decode(&bytes, release).map(|value| Read { value, duplicates: Vec::new() })
            }
        };
        read.map_err(|cause| Unreadable { cause, bytes })
    }
}

/// Repeated keys of YAML, as one error.
pub(super) fn yaml_errors(duplicates: &[String]) -> String {
    format!("yaml: unmarshal errors:\n  {}", duplicates.join("\n  "))
}

/// Go's complaint of a JSON value that does not fit a variable.
pub(super) fn misfit(value: &Value, go_type: &str) -> String {
    let kind = match value {
        Value::Null | Value::Object(_) => "object",
        Value::Array(_) => "array",
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "bool",
    };
    format!("json: cannot unmarshal {kind} into Go value of type {go_type}")
}
