//! Bytes to text.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind};

/// The text of a file: UTF-8, or UTF-16 after a byte order mark. The mark itself is dropped.
///
/// Every [`Position`](crate::Position) counts in this text.
///
/// ```
/// assert_eq!(kmend_manifest::decode(b"\xff\xfea\0:\0").unwrap(), "a:");
/// assert_eq!(kmend_manifest::decode(b"caf\xe9").unwrap_err().position().column, 4);
/// ```
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes).map(Cow::Owned),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes).map(Cow::Owned),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => utf8(rest).map(Cow::Borrowed),
    }
}

pub(crate) fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|fault| {
        let (valid, rest) = bytes.split_at(fault.valid_up_to());
        let wire = match (rest[0], fault.error_len()) {
            (_, None) => "yaml: incomplete UTF-8 octet sequence",
            (0xC0..=0xF7, _) => "yaml: invalid trailing UTF-8 octet",
            _ => "yaml: invalid leading UTF-8 octet",
        };
        let cause = format!("the byte 0x{:02X} is not valid UTF-8", rest[0]);
        Error::new(ErrorKind::Encoding, &String::from_utf8_lossy(valid), valid.len(), cause)
            .with_hint("save the file as UTF-8; binary data belongs in base64")
            .with_wire(wire)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let (pairs, odd) = bytes.as_chunks();
    let fault = |text: &str, wire| {
        Error::new(ErrorKind::Encoding, text, text.len(), "the file starts as UTF-16, but is not valid UTF-16 here")
            .with_hint("save the file as UTF-8")
            .with_wire(wire)
    };
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| fault(&text, "yaml: invalid low surrogate area"))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(fault(&text, "yaml: incomplete UTF-16 character")) }
}
