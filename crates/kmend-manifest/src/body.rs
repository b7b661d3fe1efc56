//! One document: a request's body, or a file that is no manifest.

use serde_json::Value;

use crate::duplicate::{Duplicate, Duplicates};
use crate::encoding::{decode, utf8};
use crate::error::{Error, ErrorKind};
use crate::json::read::{Assemble, Numbers, Reader};
use crate::yaml::{build::Builder, parser};

/// A request's body.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Parsed<V = Value> {
    /// What it holds.
    pub value: V,
    /// The first hundred keys that were given again.
    pub duplicates: Vec<Duplicate>,
}

/// Reads JSON as the API server does. `1.0` stays a float, and an integer beyond `i64` becomes one.
///
/// ```
/// let parsed = kmend_manifest::parse_json(br#"{"spec": {"replicas": 1, "replicas": 2}}"#)?;
/// assert_eq!(parsed.value["spec"]["replicas"], 2);
/// assert_eq!(parsed.duplicates[0].wire_message(), r#"duplicate field "spec.replicas""#);
/// # Ok::<(), kmend_manifest::Error>(())
/// ```
pub fn parse_json(bytes: &[u8]) -> Result<Parsed, Error> {
    assemble_json(bytes)
}

/// The JSON value with which a text begins, as any kind of tree.
pub fn assemble_first<V: Assemble>(text: &str) -> Result<V, Error> {
    Reader::new(text, Numbers::Floats).value(0)
}

/// As [`parse_json`], for any kind of tree.
pub fn assemble_json<V: Assemble>(bytes: &[u8]) -> Result<Parsed<V>, Error> {
    let text = utf8(bytes).map_err(|error| error.with_wire("invalid UTF-8 in JSON input"))?;
    let mut reader = Reader::new(text, Numbers::Floats);
    Ok(Parsed { value: reader.whole()?, duplicates: reader.duplicates.finish() })
}

/// Reads the first document of some YAML as the API server does. `1.0` becomes `1`, and an empty text is null.
///
/// JSON is YAML too, and is read at the speed of [`parse_json`].
///
/// ```
/// let parsed = kmend_manifest::parse_yaml(b"mode: 0644\npaused: no")?;
/// assert_eq!(parsed.value, serde_json::json!({"mode": 420, "paused": false}));
/// # Ok::<(), kmend_manifest::Error>(())
/// ```
pub fn parse_yaml(bytes: &[u8]) -> Result<Parsed, Error> {
    assemble_yaml(bytes)
}

/// As [`parse_yaml`], for any kind of tree.
pub fn assemble_yaml<V: Assemble>(bytes: &[u8]) -> Result<Parsed<V>, Error> {
    let text = decode(bytes)?;
    if let Some(value) = json_as_yaml(&text) {
        return Ok(Parsed { value, duplicates: Vec::new() });
    }
    let tree = parser::parse(&text)?;
    let mut builder = Builder::new(&text, &tree);
    builder.duplicates = Some(Duplicates::default());
    Ok(Parsed { value: V::from(builder.build()?), duplicates: builder.duplicates.unwrap_or_default().finish() })
}

/// The value of a text that is JSON, and means the same as YAML.
fn json_as_yaml<V: Assemble>(text: &str) -> Option<V> {
    // Tabs, and the first bytes of every character that YAML refuses or takes for a line break.
    let is_doubtful = |byte| matches!(byte, b'\t' | 0x7F | 0xC2 | 0xE2 | 0xEF);
    if !text.starts_with(['{', '[']) || text.bytes().fold(false, |any, byte| any | is_doubtful(byte)) {
        return None;
    }
    let mut reader = Reader::new(text, Numbers::Resent);
    reader.whole().ok().filter(|_| !reader.unlike_yaml)
}

/// Reads any one JSON or YAML document, and changes as little as it can.
///
/// Keys stay as written, so `on:` is not turned into `"true"`. Integers keep all 64 bits, floats stay floats, and a
/// second document is an error rather than lost.
///
/// ```
/// assert_eq!(kmend_manifest::parse_plain(b"on: [push]")?, serde_json::json!({"on": ["push"]}));
/// assert_eq!(kmend_manifest::parse_plain(b"18446744073709551615")?, u64::MAX);
/// # Ok::<(), kmend_manifest::Error>(())
/// ```
pub fn parse_plain(bytes: &[u8]) -> Result<Value, Error> {
    let text = decode(bytes)?;
    match Reader::new(&text, Numbers::Faithful).whole() {
        Err(error) if error.kind() == ErrorKind::Syntax => {}
        json => return json,
    }
    let tree = parser::parse(&text)?;
    if let Some(unread) = tree.unread {
        return Err(Error::new(ErrorKind::Syntax, &text, unread, "more text follows the first document")
            .with_hint("give one document at a time"));
    }
    let mut builder = Builder::new(&text, &tree);
    builder.faithful = true;
    builder.build()
}
