//! The form in which memory holds the objects of a large collection, at about a quarter of their text's size.
//!
//! Most of an object's text, and nearly all of its `managedFields`, is the names of fields. Each name is replaced by two
//! bytes that hold its index, and LZ4 takes out what still repeats. The first of those bytes is a control character,
//! which JSON never has unescaped.

use bytes::Bytes;
use foldhash::HashMap;

use super::{Draft, Record, Result, StoreError};

/// A larger object is mostly data and not names, and to unpack it for each read would cost more than it saves.
const LARGEST: usize = 64 << 10;
const LONGEST_NAME: usize = 64;

/// The 13 bits of a code: an index, and what stands before and after the name.
const MOST_NAMES: usize = 1 << 11;
const AFTER_COMMA: u16 = 1 << 11;
const BEFORE_EMPTY: u16 = 1 << 12;

/// One version of an object.
pub(super) enum Kept {
    Text(Record),
    Packed { revision: u64, object_len: usize, len: usize, short_len: usize, bytes: Box<[u8]> },
}

impl Kept {
    pub(super) fn revision(&self) -> u64 {
        match self {
            Kept::Text(Record { revision, .. }) | Kept::Packed { revision, .. } => *revision,
        }
    }

    /// The size of its text.
    pub(super) fn len(&self) -> usize {
        match self {
            Kept::Text(record) => record.content.len(),
            Kept::Packed { len, .. } => *len,
        }
    }
}

/// The names that one resource's objects have had, each with its quotes and its colon. They are learnt from the
/// objects, so that custom resources gain as much as built-in ones.
#[derive(Default)]
pub(super) struct Names {
    texts: Vec<Box<[u8]>>,
    indexes: HashMap<Box<[u8]>, u16>,
}

impl Names {
    pub(super) fn pack(&mut self, record: &Record) -> Kept {
        let Draft { object, managers, spelling } = &record.content;
        let len = record.content.len();
        // Without an early exit, the compiler checks many bytes at once.
        let is_plain = |text: &[u8]| text.iter().fold(true, |is_plain, byte| is_plain & (*byte >= b' '));
        if len > LARGEST || !spelling.is_empty() || !is_plain(object) || !is_plain(managers) {
            return Kept::Text(record.clone());
        }
        let mut short = Vec::with_capacity(len);
        self.shorten(object, &mut short);
        self.shorten(managers, &mut short);
        // A copy, since the compressor's buffer is sized for the worst case.
        let bytes = lz4_flex::block::compress(&short).as_slice().into();
        Kept::Packed { revision: record.revision, object_len: object.len(), len, short_len: short.len(), bytes }
    }

    pub(super) fn unpack(&self, kept: &Kept) -> Result<Record> {
        match *kept {
            Kept::Text(ref record) => Ok(record.clone()),
            Kept::Packed { revision, object_len, len, short_len, ref bytes } => {
                let short = lz4_flex::block::decompress(bytes, short_len);
                let short = short.map_err(|error| StoreError::Unreadable(error.to_string()))?;
                let mut object = Bytes::from(self.lengthen(&short, len));
                let managers = object.split_off(object_len);
                Ok(Draft { object, managers, spelling: Box::default() }.at(revision))
            }
        }
    }

    /// This replaces text, whether or not it stands within a string, so it need not parse.
    fn shorten(&mut self, text: &[u8], short: &mut Vec<u8>) {
        let mut done = 0;
        for colon in memchr::memchr_iter(b':', text).filter(|&colon| colon > 0 && text[colon - 1] == b'"') {
            let earliest = done.max(colon.saturating_sub(LONGEST_NAME));
            let Some(quote) = text[earliest..colon - 1].iter().rposition(|byte| *byte == b'"') else { continue };
            let (mut start, mut end) = (earliest + quote, colon + 1);
            let Some(mut code) = self.index_of(&text[start..end]) else { continue };
            if start > done && text[start - 1] == b',' {
                (start, code) = (start - 1, code | AFTER_COMMA);
            }
            if text[end..].starts_with(b"{}") {
                (end, code) = (end + 2, code | BEFORE_EMPTY);
            }
            short.extend_from_slice(&text[done..start]);
            short.extend_from_slice(&code.to_be_bytes());
            done = end;
        }
        short.extend_from_slice(&text[done..]);
    }

    /// A name that is not made of letters is a key of the user's, which other objects may not share.
    fn index_of(&mut self, name: &[u8]) -> Option<u16> {
        if let Some(index) = self.indexes.get(name) {
            return Some(*index);
        }
        let word = &name[1..name.len() - 2];
        let is_field = word == b"." || word.strip_prefix(b"f:").unwrap_or(word).iter().all(u8::is_ascii_alphabetic);
        let index = u16::try_from(self.texts.len()).ok().filter(|_| is_field && self.texts.len() < MOST_NAMES)?;
        self.texts.push(name.into());
        self.indexes.insert(name.into(), index);
        Some(index)
    }

    fn lengthen(&self, mut short: &[u8], len: usize) -> Vec<u8> {
        let mut text = Vec::with_capacity(len);
        while let Some(at) = short.iter().position(|byte| *byte < b' ') {
            let code = u16::from_be_bytes([short[at], short[at + 1]]);
            text.extend_from_slice(&short[..at]);
            if code & AFTER_COMMA != 0 {
                text.push(b',');
            }
            text.extend_from_slice(&self.texts[usize::from(code) % MOST_NAMES]);
            if code & BEFORE_EMPTY != 0 {
                text.extend_from_slice(b"{}");
            }
            short = &short[at + 2..];
        }
        text.extend_from_slice(short);
        text
    }
}
