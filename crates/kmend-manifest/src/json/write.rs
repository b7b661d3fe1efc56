//! JSON out, byte for byte as Go writes it.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::{copy_run, ordinary_run, stops_in};
use crate::number::json_float;

/// What Go escapes beside control characters. The last is the first byte of U+2028 and U+2029.
const ESCAPED: [u8; 6] = *b"\"\\<>&\xE2";

/// Whether maps keep their keys sorted. Any crate in the build can end that, with `preserve_order`.
static MAPS_ARE_SORTED: LazyLock<bool> =
    LazyLock::new(|| Map::from_iter(["b", "a"].map(|key| (key.to_owned(), Value::Null))).keys().is_sorted());

/// Compact JSON, with sorted keys and Go's escapes and floats.
///
/// ```
/// let value = serde_json::json!({"b": "<&>", "a": [2.0, 1e21]});
/// assert_eq!(kmend_manifest::to_json(&value), r#"{"a":[2,1e+21],"b":"\u003c\u0026\u003e"}"#);
/// ```
pub fn to_json(value: &Value) -> String {
    let mut out = Vec::with_capacity(128);
    write_json(&mut out, value);
    into_text(out)
}

/// What `kubectl get -o json` prints: indented by four spaces, and ended by a line feed.
///
/// ```
/// assert_eq!(kmend_manifest::to_json_pretty(&serde_json::json!({"a": []})), "{\n    \"a\": []\n}\n");
/// ```
pub fn to_json_pretty(value: &Value) -> String {
    let mut out = Vec::with_capacity(1024);
    write::<true>(&mut out, value, 0);
    out.push(b'\n');
    into_text(out)
}

/// Appends what [`to_json`] gives.
///
/// ```
/// let mut line = b"data: ".to_vec();
/// kmend_manifest::write_json(&mut line, &serde_json::json!([1, null]));
/// assert_eq!(line, b"data: [1,null]");
/// ```
pub fn write_json(out: &mut Vec<u8>, value: &Value) {
    write::<false>(out, value, 0);
}

/// Appends a string, quoted and escaped as by [`write_json`].
///
/// ```
/// let mut out = Vec::new();
/// kmend_manifest::write_json_string(&mut out, "a\n");
/// assert_eq!(out, br#""a\n""#);
/// ```
pub fn write_json_string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    if is_plain(text.as_bytes()) {
        out.extend_from_slice(text.as_bytes());
    } else {
        write_escaped(out, text.as_bytes());
    }
    out.push(b'"');
}

/// Whether no byte needs an escape. A text of fewer than sixteen is repeated to fill a block.
#[inline]
fn is_plain(text: &[u8]) -> bool {
    let passes = |block| stops_in(block, ESCAPED) == 0;
    let joined = |first: u64, last: u64| (u128::from(first) << 64 | u128::from(last)).to_ne_bytes();
    if let Some(last) = text.last_chunk() {
        passes(*last) && text.as_chunks().0.iter().all(|block| passes(*block))
    } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        passes(joined(u64::from_ne_bytes(*first), u64::from_ne_bytes(*last)))
    } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        let word = u64::from(u32::from_ne_bytes(*first)) << 32 | u64::from(u32::from_ne_bytes(*last));
        passes(joined(word, word))
    } else {
        ordinary_run(text, ESCAPED) == text.len()
    }
}

#[inline(never)]
fn write_escaped(out: &mut Vec<u8>, mut rest: &[u8]) {
    loop {
        rest = copy_run(out, rest, ESCAPED, (b"\"", br#"\""#));
        let (ordinary, special) = rest.split_at(ordinary_run(rest, ESCAPED));
        out.extend_from_slice(ordinary);
        let (escape, length): (&[u8], _) = match *special {
            [] => break,
            [b'"', ..] => (br#"\""#, 1),
            [b'\\', ..] => (br"\\", 1),
            [b'\n', ..] => (br"\n", 1),
            [b'\r', ..] => (br"\r", 1),
            [b'\t', ..] => (br"\t", 1),
            [0x08, ..] => (br"\b", 1),
            [0x0C, ..] => (br"\f", 1),
            [0xE2, 0x80, 0xA8, ..] => (br"\u2028", 3),
            [0xE2, 0x80, 0xA9, ..] => (br"\u2029", 3),
            [0xE2, ..] => (b"\xE2", 1),
            [byte, ..] => (&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 0xF)], 1),
        };
        out.extend_from_slice(escape);
        rest = &special[length..];
    }
}

fn hex(digit: u8) -> u8 {
    b"0123456789abcdef"[usize::from(digit)]
}

fn into_text(json: Vec<u8>) -> String {
    String::from_utf8(json).expect("only whole characters are written")
}

fn write<const PRETTY: bool>(out: &mut Vec<u8>, value: &Value, depth: usize) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(truth) => out.extend_from_slice(if *truth { b"true" } else { b"false" }),
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() => out.extend_from_slice(json_float(float).as_bytes()),
            _ => serde_json::to_writer(out, number).expect("a vector takes all that it is given"),
        },
        Value::String(text) => write_json_string(out, text),
        Value::Array(items) => {
            enclose::<PRETTY, _>(out, *b"[]", items.iter(), depth, |out, item| write::<PRETTY>(out, item, depth + 1));
        }
        Value::Object(map) => {
            let entry = |out: &mut Vec<u8>, (key, value): (&String, &Value)| {
                write_json_string(out, key);
                out.extend_from_slice(if PRETTY { b": " } else { b":" });
                write::<PRETTY>(out, value, depth + 1);
            };
            if *MAPS_ARE_SORTED {
                enclose::<PRETTY, _>(out, *b"{}", map.iter(), depth, entry);
            } else {
                enclose::<PRETTY, _>(out, *b"{}", sorted(map).into_iter(), depth, entry);
            }
        }
    }
}

pub(crate) fn sorted(map: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_unstable_by_key(|entry| entry.0);
    entries
}

#[inline]
fn enclose<const PRETTY: bool, T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    members: impl Iterator<Item = T>,
    depth: usize,
    write_member: impl Fn(&mut Vec<u8>, T),
) {
    let new_line = |out: &mut Vec<u8>, depth: usize| {
        if PRETTY {
            out.push(b'\n');
            out.resize(out.len() + 4 * depth, b' ');
        }
    };
    out.push(open);
    let mut any = false;
    for member in members {
        if std::mem::replace(&mut any, true) {
            out.push(b',');
        }
        new_line(out, depth + 1);
        write_member(out, member);
    }
    if any {
        new_line(out, depth);
    }
    out.push(close);
}
