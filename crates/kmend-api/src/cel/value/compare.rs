//! Equality and order. Numbers of different types compare by amount.

use std::cmp::Ordering;
use std::sync::atomic::{self, AtomicU64};

use super::{NO_OVERLOAD, Val, shape};
use crate::cel::expression::Failure;

/// A value as a key of a map or a member of a set: equal values have equal keys.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::cel) enum Key {
    Whole(i128),
    Text(Box<str>),
    /// Any other value, by its type and its spelling.
    Other(&'static str, String),
    Many(Vec<Key>),
    /// A key that equals no other.
    Unique(u64),
}

impl Key {
    /// The key of an entry in a map. The server knows a list or a map by its address, and so never finds it again.
    pub(in crate::cel) fn of_scalar(value: &Val) -> Result<Key, Failure> {
        if matches!(value.type_name(), "list" | "map") { Ok(Key::unique()) } else { Key::of(value) }
    }

    pub(super) fn of(value: &Val) -> Result<Key, Failure> {
        Ok(match value {
            Val::Int(number) => Key::Whole((*number).into()),
            Val::Uint(number) => Key::Whole((*number).into()),
            Val::Double(number) if number.fract() == 0.0 && number.abs() < 1e20 => Key::Whole(*number as i128),
            Val::Str(_) | Val::Text(_) | Val::Pattern(_) => Key::Text(value.text()?.into()),
            Val::Null => Key::Other("", String::new()),
            Val::Bytes(bytes) => Key::Other("bytes", bytes.escape_ascii().to_string()),
            Val::Time(time) => Key::Other("time", time.utc().to_string()),
            Val::List(_) | Val::Map(_) | Val::StoredMap(..) | Val::Object(..) => {
                let pair =
                    |(key, value): (Val, Result<Val, Failure>)| Ok(Key::Many(vec![Key::of(&key)?, Key::of(&value?)?]));
                Key::Many(value.pairs()?.map(pair).collect::<Result<_, Failure>>()?)
            }
            Val::Type(name) | Val::Format(name) => Key::Other(value.type_name(), (*name).to_owned()),
            _ => value.spelt().map_or_else(|_| Key::unique(), |text| Key::Other(value.type_name(), text)),
        })
    }

    fn unique() -> Key {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Key::Unique(NEXT.fetch_add(1, atomic::Ordering::Relaxed))
    }
}

/// Whether `test` holds for each of `items`.
pub(super) fn all<T>(
    items: impl IntoIterator<Item = T>,
    mut test: impl FnMut(T) -> Result<bool, Failure>,
) -> Result<bool, Failure> {
    items.into_iter().map(&mut test).find(|outcome| !matches!(outcome, Ok(true))).unwrap_or(Ok(true))
}

impl Val<'_> {
    /// The left side decides how lists compare: see [`List::equals`](super::List).
    pub(in crate::cel) fn equals(&self, other: &Val) -> Result<bool, Failure> {
        Ok(match (self, other) {
            (Val::Str(a), Val::Str(b)) => a == b,
            (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => true,
            (Val::Optional(Some(a)), Val::Optional(Some(b))) => a.equals(b)?,
            (Val::List(a), Val::List(b)) => a.equals(b)?,
            (Val::Object(a, schema), Val::Object(b, _)) => {
                a.len() == b.len()
                    && all(*a, |(key, a)| {
                        match (b.get(key), shape::property(schema, key).filter(|own| shape::is_visible(own))) {
                            (Some(b), Some(schema)) if a != b => {
                                Val::stored(a, schema)?.equals(&Val::stored(b, schema)?)
                            }
                            (b, _) => Ok(b == Some(a)),
                        }
                    })?
            }
            (
                Val::Map(_) | Val::StoredMap(..) | Val::Object(..),
                Val::Map(_) | Val::StoredMap(..) | Val::Object(..),
            ) => {
                self.weight() == other.weight()
                    && all(self.pairs()?, |(key, a)| other.get(&key)?.map_or(Ok(false), |b| a?.equals(&b)))?
            }
            (Val::Struct(a), Val::Struct(b)) => a.equals(b)?,
            (Val::Type(a), Val::Type(b)) | (Val::Format(a), Val::Format(b)) => a == b,
            (Val::Check(..) | Val::Decision(_), _) => return Err(NO_OVERLOAD.into()),
            (Val::Url(a), Val::Url(b)) => a == b,
            (Val::Ip(a), Val::Ip(b)) => a == b,
            (Val::Cidr(a), Val::Cidr(b)) => a == b,
            _ => self.order(other) == Some(Ordering::Equal),
        })
    }

    fn order(&self, other: &Val) -> Option<Ordering> {
        match (self, other) {
            (Val::Int(a), Val::Int(b)) | (Val::Duration(a), Val::Duration(b)) => Some(a.cmp(b)),
            (Val::Uint(a), Val::Uint(b)) => Some(a.cmp(b)),
            (Val::Int(a), Val::Uint(b)) => Some(i128::from(*a).cmp(&(*b).into())),
            (Val::Double(a), Val::Double(b)) => a.partial_cmp(b),
            (Val::Double(a), Val::Int(b)) => a.partial_cmp(&(*b as f64)),
            (Val::Double(a), Val::Uint(b)) => a.partial_cmp(&(*b as f64)),
            (Val::Uint(_), Val::Int(_)) | (Val::Int(_) | Val::Uint(_), Val::Double(_)) => {
                other.order(self).map(Ordering::reverse)
            }
            (Val::Bool(a), Val::Bool(b)) => Some(a.cmp(b)),
            (Val::Bytes(a), Val::Bytes(b)) => Some(a.cmp(b)),
            (Val::Time(a), Val::Time(b)) => Some(a.utc().cmp(&b.utc())),
            (Val::Quantity(a), Val::Quantity(b)) => Some(a.quantity.cmp(&b.quantity)),
            (Val::Semver(a), Val::Semver(b)) => Some(a.cmp_precedence(b)),
            _ => Some(self.text().ok()?.cmp(other.text().ok()?)),
        }
    }

    pub(in crate::cel) fn compare(&self, other: &Val) -> Result<Ordering, Failure> {
        let is_nan = |value: &Val| matches!(value, Val::Double(number) if number.is_nan());
        self.order(other).ok_or_else(|| {
            if is_nan(self) || is_nan(other) { "NaN values cannot be ordered" } else { NO_OVERLOAD }.into()
        })
    }
}
