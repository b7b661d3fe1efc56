//! The names of fields, kept by their index in the table.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::generated::names::NAMES;

/// A key of an object. If some built-in type has a field of this name, the key is that name's index in the table, and
/// costs no memory of its own. Names are equal, ordered and hashed as their texts are.
#[derive(Clone)]
pub struct Name(Kept);

#[derive(Clone)]
enum Kept {
    /// The table is sorted, so indexes compare as texts do.
    Indexed { index: u16, text: &'static str },
    /// A text that the table lacks.
    Own(Arc<str>),
}

const SLOT_BITS: u32 = 12;

/// A hash table of where each name starts in `NAMES`, and of its length. That of a free slot is 0.
static SLOTS: [[u16; 2]; 1 << SLOT_BITS] = {
    assert!(NAMES.len() <= u16::MAX as usize);
    let (mut slots, mut start, mut end) = ([[0; 2]; 1 << SLOT_BITS], 0, 0);
    while end < NAMES.len() {
        if NAMES.as_bytes()[end] == b'\n' {
            let mut slot = Ends::of(NAMES.as_bytes().split_at(end).0.split_at(start).1).first_slot();
            while slots[slot][1] != 0 {
                slot = (slot + 1) % slots.len();
            }
            slots[slot] = [start as u16, (end - start) as u16];
            start = end + 1;
        }
        end += 1;
    }
    slots
};

/// A text's length with its first and last eight bytes, which is all of most names.
#[derive(Clone, Copy, PartialEq)]
struct Ends(usize, u64, u64);

impl Ends {
    #[inline]
    const fn of(text: &[u8]) -> Ends {
        if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
            Ends(text.len(), u64::from_le_bytes(*first), u64::from_le_bytes(*last))
        } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
            Ends(text.len(), u32::from_le_bytes(*first) as u64, u32::from_le_bytes(*last) as u64)
        } else if let (Some(first), Some(last)) = (text.first(), text.last()) {
            Ends(text.len(), u16::from_le_bytes([*first, text[text.len() / 2]]) as u64, *last as u64)
        } else {
            Ends(0, 0, 0)
        }
    }

    #[inline]
    const fn first_slot(self) -> usize {
        let mixed = (self.1 ^ self.2.rotate_left(29)).wrapping_add(self.0 as u64);
        (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
    }
}

/// `==`, without a call for texts of up to sixteen bytes.
#[inline]
fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && Ends::of(a.as_bytes()) == Ends::of(b.as_bytes()) && (a.len() <= 16 || a == b)
}

impl Name {
    /// The name with this text.
    pub fn new(text: &str) -> Name {
        let mut slot = Ends::of(text.as_bytes()).first_slot();
        while let [index, length @ 1..=u16::MAX] = SLOTS[slot] {
            if usize::from(length) == text.len()
                && let Some(known) = NAMES.get(usize::from(index)..usize::from(index) + text.len())
                && is_same(known, text)
            {
                return Name(Kept::Indexed { index, text: known });
            }
            slot = (slot + 1) % SLOTS.len();
        }
        Name(Kept::Own(text.into()))
    }

    /// Its text.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Kept::Indexed { text, .. } => text,
            Kept::Own(text) => text,
        }
    }

    /// Its index, if the table has it. JSON needs no escape in such a name. The number changes with kmend's version.
    #[inline]
    pub fn index(&self) -> Option<usize> {
        if let Kept::Indexed { index, .. } = self.0 { Some(index.into()) } else { None }
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Name) -> bool {
        match (&self.0, &other.0) {
            (Kept::Own(a), Kept::Own(b)) => a == b,
            _ => self.index() == other.index(),
        }
    }
}

impl Eq for Name {}

impl Ord for Name {
    #[inline]
    fn cmp(&self, other: &Name) -> Ordering {
        match (self.index(), other.index()) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.as_str().cmp(other.as_str()),
        }
    }
}

impl PartialOrd for Name {
    #[inline]
    fn partial_cmp(&self, other: &Name) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl PartialEq<str> for Name {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        is_same(self, other)
    }
}

impl PartialEq<&str> for Name {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        is_same(self, other)
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Borrow<str> for Name {
    #[inline]
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&str> for Name {
    #[inline]
    fn from(text: &str) -> Name {
        Name::new(text)
    }
}

impl From<String> for Name {
    fn from(text: String) -> Name {
        Name::new(&text)
    }
}

impl From<&Name> for Name {
    #[inline]
    fn from(name: &Name) -> Name {
        name.clone()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
