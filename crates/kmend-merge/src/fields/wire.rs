//! `fieldsV1`: a set of fields as nested JSON objects, with keys such as `f:image` and `k:{"name":"app"}`.

use std::fmt;

use kmend_manifest::to_json;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::path::{By, Step};
use super::set::{FieldSet, Node};

/// The key that makes a path a member although others lie below it.
const ITSELF: &str = ".";

impl By {
    /// What a key of this sort starts with, before its colon.
    pub(super) fn letter(self) -> u8 {
        match self {
            By::Name => b'f',
            By::Keys => b'k',
            By::Value => b'v',
            By::Index => b'i',
        }
    }
}

impl Serialize for FieldSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(false, self, serializer)
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(self.member && !self.below.is_empty(), &self.below, serializer)
    }
}

fn write<S: Serializer>(marked: bool, below: &FieldSet, serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(below.nodes().len() + usize::from(marked)))?;
    if marked {
        map.serialize_entry(ITSELF, &FieldSet::default())?;
    }
    let mut key = String::new();
    for node in below.nodes() {
        key.clear();
        key.reserve(64);
        key.extend([char::from(node.step.by.letter()), ':']);
        key.push_str(&node.step.text);
        map.serialize_entry(&key, node)?;
    }
    map.end()
}

impl<'de> Deserialize<'de> for FieldSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<FieldSet, D::Error> {
        Level::deserialize(deserializer).map(|level| level.below)
    }
}

/// One object of the nest.
#[derive(Default)]
struct Level {
    marked: bool,
    below: FieldSet,
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Level, D::Error> {
        deserializer.deserialize_any(Level::default())
    }
}

impl<'de> Visitor<'de> for Level {
    type Value = Level;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of fields")
    }

    fn visit_unit<E>(self) -> Result<Level, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Level, A::Error> {
        let mut nodes = Vec::new();
        while let Some(key) = map.next_key()? {
            if let Key::Step(step) = key {
                let Level { marked, below } = map.next_value()?;
                nodes.push(Node { step, member: marked || below.is_empty(), below });
            } else {
                self.marked |= matches!(key, Key::Itself);
                map.next_value::<IgnoredAny>()?;
            }
        }
        self.below = FieldSet::from_nodes(nodes);
        Ok(self)
    }
}

pub(super) enum Key {
    Itself,
    Step(Step),
    /// A kind of step that a later Kubernetes may add.
    Unknown,
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_str(KeyVisitor)
    }
}

struct KeyVisitor;

impl Visitor<'_> for KeyVisitor {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a key such as f:image or k:{"name":"app"}"#)
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Key, E> {
        Key::read(key).ok_or_else(|| E::invalid_value(de::Unexpected::Str(key), &KeyVisitor))
    }
}

impl Key {
    pub(super) fn read(key: &str) -> Option<Key> {
        let (by, fits): (By, fn(&Value) -> bool) = match key.as_bytes() {
            [b'f', b':', ..] => return Some(Key::Step(Step::field(&key[2..]))),
            [b'.'] => return Some(Key::Itself),
            [b'k', b':', ..] if is_canonical(&key.as_bytes()[2..]) => {
                return Some(Key::Step(Step { by: By::Keys, text: key[2..].into() }));
            }
            [b'k', b':', ..] => (By::Keys, Value::is_object),
            [b'v', b':', ..] => (By::Value, |_| true),
            [b'i', b':', ..] => (By::Index, Value::is_i64),
            [_, b':', ..] => return Some(Key::Unknown),
            _ => return None,
        };
        let selector = serde_json::from_str(&key[2..]).ok().filter(fits)?;
        Some(Key::Step(Step { by, text: to_json(&selector).into() }))
    }
}

/// Whether an item's keys are sure to be written as they would be again: sorted, with plain words and small numbers.
/// Nearly all are, and need not be parsed.
fn is_canonical(keys: &[u8]) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/');
    let is_word = |text: &[u8]| matches!(text, [b'"', inner @ .., b'"'] if inner.iter().all(is_letter));
    let is_number =
        |text: &[u8]| matches!(text, [b'1'..=b'9', rest @ ..] if rest.len() < 9 && rest.iter().all(u8::is_ascii_digit));
    let [b'{', members @ .., b'}'] = keys else { return false };
    let mut last: &[u8] = b"";
    members.split(|byte| *byte == b',').all(|member| {
        let Some(colon) = member.iter().position(|byte| *byte == b':') else { return false };
        let (name, value) = (&member[..colon], &member[colon + 1..]);
        is_word(name) && std::mem::replace(&mut last, name) < name && (is_word(value) || is_number(value))
    })
}
