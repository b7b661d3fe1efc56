//! JSON Pointers, as each dialect reads them.

use std::borrow::Cow;

use super::error::Cause;
use crate::json::{Entries, Json, Parts};

/// Whose rules a patch follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// An API server's. A missing key reads as null, so `replace` adds it and a `test` for null passes; a negative
    /// index counts from the end; a missing `value` is written as null; and a patch has at most 10,000 operations.
    Kubernetes,
    /// Exactly RFC 6902.
    Rfc6902,
}

/// The place that a pointer names, which may be vacant.
pub(super) enum Slot<'d, 'p, V: Json> {
    Root(&'d mut V),
    Key(&'d mut V::Map, Cow<'p, str>),
    Item(&'d mut Vec<V>, &'p str),
}

impl Dialect {
    pub(super) fn slot<'d, 'p, V: Json>(self, document: &'d mut V, pointer: &'p str) -> Result<Slot<'d, 'p, V>, Cause> {
        if pointer.is_empty() {
            return Ok(Slot::Root(document));
        }
        let malformed = || Cause::Pointer(pointer.into());
        // A server skips whatever stands before the first slash.
        let (before, mut rest) = split(pointer).ok_or_else(malformed)?;
        if self == Dialect::Rfc6902 && !before.is_empty() {
            return Err(malformed());
        }
        let mut parent = document;
        loop {
            let (token, after) = split(rest).map_or((rest, None), |(token, after)| (token, Some(after)));
            let walked = pointer.len() - rest.len();
            let slot = match parent.parts() {
                Parts::Object(map) => Slot::Key(map, self.unescape(token).ok_or_else(malformed)?),
                Parts::Array(items) => Slot::Item(items, token),
                _ => return Err(Cause::Flat(pointer[..walked - 1].into())),
            };
            let Some(after) = after else { return Ok(slot) };
            parent = self.value(slot)?.ok_or_else(|| Cause::Missing(pointer[..walked + token.len()].into()))?;
            rest = after;
        }
    }

    /// `None` for a key that is missing.
    pub(super) fn value<'d, V: Json>(self, slot: Slot<'d, '_, V>) -> Result<Option<&'d mut V>, Cause> {
        Ok(match slot {
            Slot::Root(document) => Some(document),
            Slot::Key(map, key) => map.get_mut(&key),
            Slot::Item(items, token) => {
                let at = self.index(token, items.len(), 0)?;
                Some(&mut items[at])
            }
        })
    }

    /// A position among `length` items and `spare` places behind them.
    pub(super) fn index(self, token: &str, length: usize, spare: usize) -> Result<usize, Cause> {
        let places = length + spare;
        let at = match (self, token.as_bytes()) {
            (_, b"-") => Some(length),
            (Dialect::Rfc6902, [b'0'] | [b'1'..=b'9', ..]) => token.parse().ok(),
            (Dialect::Rfc6902, _) => None,
            (Dialect::Kubernetes, _) => {
                token.parse().ok().and_then(|at: isize| if at < 0 { places } else { 0 }.checked_add_signed(at))
            }
        };
        at.filter(|&at| at < places).ok_or_else(|| Cause::Index(token.into(), length))
    }

    fn unescape(self, token: &str) -> Option<Cow<'_, str>> {
        if !token.bytes().any(|byte| byte == b'~') {
            return Some(token.into());
        }
        let is_sound = token.split('~').skip(1).all(|after| after.starts_with(['0', '1']));
        (is_sound || self == Dialect::Kubernetes).then(|| token.replace("~1", "/").replace("~0", "~").into())
    }
}

/// Tokens are short, and for those a plain scan beats `split_once`.
fn split(pointer: &str) -> Option<(&str, &str)> {
    pointer.bytes().position(|byte| byte == b'/').map(|at| (&pointer[..at], &pointer[at + 1..]))
}
