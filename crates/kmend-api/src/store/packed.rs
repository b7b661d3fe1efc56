//! The form in which memory holds the objects of a large collection, at about a quarter of their text's size.
//!
//! Most of an object's text, and nearly all of its `managedFields`, is the names of fields. Each name is replaced by two
//! bytes that hold its index, and LZ4 takes out what still repeats. The first of those bytes is a control character,
//! which JSON never has unescaped.

use bytes::Bytes;
use foldhash::HashMap;
use kmend_manifest::ordinary_run;

use super::{Draft, Record, Result, StoreError};

/// A larger object is mostly data and not names, and to unpack it for each read would cost more than it saves.
const LARGEST: usize = 64 << 10;
/// A name is looked up and copied as a block of this size, which takes no call. A longer one stays text.
const BLOCK: usize = 32;
type Block = [u8; BLOCK];

/// The 13 bits of a code: an index, and what stands before and after the name.
const MOST_NAMES: usize = 1 << 10;
const AFTER_F: u16 = 1 << 10;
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
}

/// The names that one resource's objects have had. They are learnt from the objects, so that custom resources gain as
/// much as built-in ones.
#[derive(Default)]
pub(super) struct Names {
    /// Each name, filled up with zeros, and its length.
    texts: Vec<(Block, usize)>,
    indexes: HashMap<(u128, u128), u16>,
}

impl Names {
    pub(super) fn pack(&mut self, record: &Record) -> Kept {
        let Draft { object, managers, spelling } = &record.content;
        let len = record.content.len();
        let is_plain = |text: &[u8]| ordinary_run(text, []) == text.len();
        if len > LARGEST || !spelling.is_empty() || !is_plain(object) || !is_plain(managers) {
            return Kept::Text(record.clone());
        }
        let mut short = Vec::with_capacity(len + BLOCK);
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

    /// This replaces text, and so loses nothing even if it should mistake part of a string for a name.
    fn shorten(&mut self, text: &[u8], short: &mut Vec<u8>) {
        let (mut done, mut at) = (0, 0);
        while let Some(open) = text[at..].iter().position(|byte| *byte == b'"').map(|gap| at + gap)
            && let Some(close) = closing_quote(text, open + 1)
        {
            at = close + 1;
            if text.get(at) != Some(&b':') {
                continue;
            }
            let (name, prefix) = if text[open..].starts_with(b"\"f:") { (open + 3, AFTER_F) } else { (open + 1, 0) };
            let block = text[name..].first_chunk();
            let Some(index) = block.and_then(|block| self.index_of(block, close - name)) else { continue };
            let (has_comma, is_empty) = (open > done && text[open - 1] == b',', text[at..].starts_with(b":{}"));
            let code =
                index | prefix | if has_comma { AFTER_COMMA } else { 0 } | if is_empty { BEFORE_EMPTY } else { 0 };
            copy_start(short, &text[done..], open - done - usize::from(has_comma));
            short.extend_from_slice(&code.to_be_bytes());
            at += if is_empty { 3 } else { 1 };
            done = at;
        }
        short.extend_from_slice(&text[done..]);
    }

    /// The index of the name that a block starts with. A name that is not made of letters is a key of the user's, which
    /// other objects may not share.
    #[inline]
    fn index_of(&mut self, block: &Block, len: usize) -> Option<u16> {
        let room = BLOCK.checked_sub(len)?;
        let start = |half: &[u8; 16], room: usize| {
            u128::from_le_bytes(*half) & u128::MAX.checked_shr(8 * room as u32).unwrap_or(0)
        };
        let key = (start(block.first_chunk()?, room.saturating_sub(16)), start(block.last_chunk()?, room));
        if let Some(index) = self.indexes.get(&key) {
            return Some(*index);
        }
        let is_field = &block[..len] == b"." || block[..len].iter().all(u8::is_ascii_alphabetic);
        let index = u16::try_from(self.texts.len()).ok().filter(|_| is_field && self.texts.len() < MOST_NAMES)?;
        self.texts.push((std::array::from_fn(|at| if at < len { block[at] } else { 0 }), len));
        self.indexes.insert(key, index);
        Some(index)
    }

    fn lengthen(&self, mut short: &[u8], len: usize) -> Vec<u8> {
        let mut text = Vec::with_capacity(len + BLOCK);
        while let Some(at) = Some(ordinary_run(short, [])).filter(|at| *at < short.len()) {
            let code = u16::from_be_bytes([short[at], short[at + 1]]);
            let (name, name_len) = &self.texts[usize::from(code) % MOST_NAMES];
            copy_start(&mut text, short, at);
            if code & AFTER_COMMA != 0 {
                text.push(b',');
            }
            copy_start_of(&mut text, b"\"f:", if code & AFTER_F != 0 { 3 } else { 1 });
            copy_start_of(&mut text, name, *name_len);
            copy_start_of(&mut text, b"\":{}", if code & BEFORE_EMPTY != 0 { 4 } else { 2 });
            short = &short[at + 2..];
        }
        text.extend_from_slice(short);
        text
    }
}

/// The end of the string whose text begins at `start`.
#[inline]
fn closing_quote(text: &[u8], mut start: usize) -> Option<usize> {
    loop {
        start += ordinary_run(text.get(start..)?, *b"\"\\");
        match text.get(start)? {
            b'"' => return Some(start),
            _ => start += 2,
        }
    }
}

/// Appends the first `len` bytes of `from`.
#[inline]
fn copy_start(to: &mut Vec<u8>, from: &[u8], len: usize) {
    match from.first_chunk::<BLOCK>() {
        Some(block) if len <= BLOCK => copy_start_of(to, block, len),
        _ => to.extend_from_slice(&from[..len]),
    }
}

/// To copy a known size and take the rest back is quicker than to copy a few bytes.
#[inline]
fn copy_start_of<const N: usize>(to: &mut Vec<u8>, block: &[u8; N], len: usize) {
    let end = to.len() + len;
    to.extend_from_slice(block);
    to.truncate(end);
}
