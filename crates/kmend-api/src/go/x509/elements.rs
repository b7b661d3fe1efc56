//! The elements of DER, one level at a time.

use der::oid::ObjectIdentifierRef;
use der::{Decode, Length, Reader, SliceReader};

pub(super) const BOOLEAN: u8 = 0x01;
pub(super) const INTEGER: u8 = 0x02;
pub(super) const BITS: u8 = 0x03;
pub(super) const OCTETS: u8 = 0x04;
pub(super) const OID: u8 = 0x06;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;
/// A whole NULL element.
pub(super) const NULL: &[u8] = &[0x05, 0x00];

/// The tag `[number]` around other elements.
pub(super) const fn wrapper(number: u8) -> u8 {
    0xa0 + number
}

/// Elements in a row. As an iterator it stops before one that is malformed.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Elements<'a>(pub(super) &'a [u8]);

impl<'a> Iterator for Elements<'a> {
    /// The tag and the content.
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = SliceReader::new(self.0).ok()?;
        let (tag, length) = (reader.read_byte().ok()?, Length::decode(&mut reader).ok()?);
        let content = reader.read_slice(length).ok()?;
        self.0 = reader.read_slice(reader.remaining_len()).ok()?;
        Some((tag, content))
    }
}

impl<'a> Elements<'a> {
    /// Enters the next element if it has this tag, and otherwise stays before it.
    pub(super) fn enter(&mut self, tag: u8) -> Option<Elements<'a>> {
        let mut rest = *self;
        let (_, content) = rest.next().filter(|(found, _)| *found == tag)?;
        *self = rest;
        Some(Elements(content))
    }

    /// An identifier in its dotted form.
    pub(super) fn oid(&mut self) -> Option<String> {
        Some(ObjectIdentifierRef::from_bytes(self.enter(OID)?.0).ok()?.to_string())
    }

    /// An integer's bytes, which may not be padded.
    pub(super) fn integer(&mut self) -> Option<&'a [u8]> {
        self.enter(INTEGER).map(|bytes| bytes.0).filter(|bytes| !matches!(bytes, [] | [0, ..0x80, ..]))
    }

    /// A bit string's bytes.
    pub(super) fn bits(&mut self) -> Option<&'a [u8]> {
        self.enter(BITS)?.0.get(1..)
    }

    /// An optional boolean.
    pub(super) fn flag(&mut self) -> bool {
        self.enter(BOOLEAN).is_some_and(|flag| flag.0 == [0xff])
    }
}
