//! Trees from text and back, as the functions of the same names in `kmend-manifest` do it.

use kmend_manifest::{Assemble, Error, Parsed, write_json_string};

use super::{Map, Name, Value};
use crate::json::Json;

impl Assemble for Value {
    type Map = Map;

    #[inline]
    fn slot<'m>(map: &'m mut Map, key: &str) -> (&'m mut Value, bool) {
        map.slot(Name::new(key))
    }
}

/// Reads JSON as the API server does.
pub fn parse_json(bytes: &[u8]) -> Result<Parsed<Value>, Error> {
    kmend_manifest::assemble_json(bytes)
}

/// Reads the first document of some YAML as the API server does.
pub fn parse_yaml(bytes: &[u8]) -> Result<Parsed<Value>, Error> {
    kmend_manifest::assemble_yaml(bytes)
}

/// Reads the JSON value with which a text begins.
pub fn parse_first(text: &str) -> Result<Value, Error> {
    kmend_manifest::assemble_first(text)
}

/// Compact JSON, with sorted keys and Go's escapes and floats.
pub fn to_json(value: &Value) -> String {
    value.to_json()
}

/// A value as Go's `%v` prints it.
pub fn to_go_text(value: &Value) -> String {
    value.to_go_text()
}

/// Appends what [`to_json`] gives.
pub fn write_json(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(true) => out.extend_from_slice(b"true"),
        Value::Bool(false) => out.extend_from_slice(b"false"),
        Value::Number(number) => kmend_manifest::write_json(out, &number.clone().into()),
        Value::String(text) => write_json_string(out, text),
        Value::Array(items) => {
            out.push(b'[');
            for item in items {
                write_json(out, item);
                out.push(b',');
            }
            close(out, b']');
        }
        Value::Object(map) => {
            out.push(b'{');
            for (name, value) in map {
                write_entry(out, name, value);
                out.push(b',');
            }
            close(out, b'}');
        }
    }
}

/// Appends a key, a colon and a value.
#[inline]
pub fn write_entry(out: &mut Vec<u8>, name: &Name, value: &Value) {
    if name.index().is_some() {
        out.push(b'"');
        out.extend_from_slice(name.as_bytes());
        out.extend_from_slice(b"\":");
    } else {
        write_json_string(out, name);
        out.push(b':');
    }
    write_json(out, value);
}

/// The bracket takes the place of the last member's comma.
fn close(out: &mut Vec<u8>, bracket: u8) {
    match out.last_mut() {
        Some(comma @ b',') => *comma = bracket,
        _ => out.push(bracket),
    }
}
