//! Values from Rust's own types, to and from `serde_json`'s, and their comparison with plain ones.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Public;

use super::{Map, Name, Value};

impl From<Public> for Value {
    fn from(value: Public) -> Value {
        match value {
            Public::String(text) => Value::String(text),
            Public::Array(items) => items.into_iter().collect(),
            Public::Object(map) => {
                Map::of_distinct(map.into_iter().map(|(key, value)| (key.into(), value.into())).collect()).into()
            }
            flat => Value::from(&flat),
        }
    }
}

impl From<&Public> for Value {
    fn from(value: &Public) -> Value {
        match value {
            Public::Null => Value::Null,
            Public::Bool(truth) => Value::Bool(*truth),
            Public::Number(number) => Value::Number(number.clone()),
            Public::String(text) => Value::String(text.clone()),
            Public::Array(items) => items.iter().collect(),
            Public::Object(map) => {
                Map::of_distinct(map.iter().map(|(key, value)| (Name::new(key), value.into())).collect()).into()
            }
        }
    }
}

impl From<&Value> for Public {
    fn from(value: &Value) -> Public {
        match value {
            Value::Null => Public::Null,
            Value::Bool(truth) => Public::Bool(*truth),
            Value::Number(number) => Public::Number(number.clone()),
            Value::String(text) => Public::String(text.clone()),
            Value::Array(items) => items.iter().collect(),
            Value::Object(map) => {
                let mut entries = serde_json::Map::new();
                map.iter().for_each(|(key, value)| _ = entries.insert(key.as_str().to_owned(), value.into()));
                Public::Object(entries)
            }
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(truth) => serializer.serialize_bool(*truth),
            Value::Number(number) => number.serialize(serializer),
            Value::String(text) => serializer.serialize_str(text),
            Value::Array(items) => items.serialize(serializer),
            Value::Object(map) => map.serialize(serializer),
        }
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(key, value)| (key.as_str(), value)))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Public::deserialize(deserializer).map(Value::from)
    }
}

/// As `serde_json` writes it, without Go's escapes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Public::from(self).fmt(f)
    }
}

macro_rules! from {
    ($($($from:ty),+ => |$held:ident| $value:expr;)*) => {$($(
        impl From<$from> for Value {
            #[inline]
            fn from($held: $from) -> Value {
                $value
            }
        }
    )+)*};
}

from! {
    bool => |truth| Value::Bool(truth);
    i32, i64, u8, u16, u32, u64, usize => |integer| Value::Number(integer.into());
    f64 => |float| serde_json::Number::from_f64(float).map_or(Value::Null, Value::Number);
    String => |text| Value::String(text);
    &str, Cow<'_, str> => |text| Value::String(text.into());
    serde_json::Number => |number| Value::Number(number);
    Map => |map| Value::Object(map);
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Value {
        items.into_iter().collect()
    }
}

impl<T: Clone + Into<Value>> From<&[T]> for Value {
    fn from(items: &[T]) -> Value {
        items.iter().cloned().collect()
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::Array(items.into_iter().map(Into::into).collect())
    }
}

impl<K: Into<Name>, T: Into<Value>> FromIterator<(K, T)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, T)>>(entries: I) -> Value {
        Value::Object(entries.into_iter().map(|(key, value)| (key, value.into())).collect())
    }
}

macro_rules! equals {
    ($($($plain:ty),+ => |$value:ident, $other:ident| $is_equal:expr;)*) => {$($(
        impl PartialEq<$plain> for Value {
            #[inline]
            fn eq(&self, $other: &$plain) -> bool {
                let $value = self;
                $is_equal
            }
        }
    )+)*};
}

equals! {
    str, &str, String => |value, text| value.as_str().is_some_and(|own| *own == text[..]);
    bool => |value, truth| value.as_bool() == Some(*truth);
    i32 => |value, integer| value.as_i64() == Some(i64::from(*integer));
    i64 => |value, integer| value.as_i64() == Some(*integer);
}
