//! What the merges ask of a JSON tree, so that each is written once: for `serde_json`'s, and for the write path's.

use std::borrow::Cow;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Deref, IndexMut};

use kmend_schema::{Field, Name, Type};
use serde_json::{Map, Number, Value};

/// A value, to be read.
pub enum View<'a, V: Json> {
    Null,
    Bool(bool),
    Number(&'a Number),
    String(&'a str),
    Array(&'a [V]),
    Object(&'a V::Map),
}

/// A value, to be changed in place.
pub enum Parts<'a, V: Json> {
    None,
    String(&'a mut String),
    Array(&'a mut Vec<V>),
    Object(&'a mut V::Map),
}

/// A JSON tree. Its default is null.
pub trait Json:
    Clone
    + Debug
    + Default
    + Eq
    + Hash
    + From<String>
    + From<Vec<Self>>
    + From<Self::Map>
    + From<Value>
    + for<'a> IndexMut<&'a str, Output = Self>
    + 'static
{
    type Key: Key;
    type Map: Entries<Self::Key, Self>;

    fn view(&self) -> View<'_, Self>;
    fn parts(&mut self) -> Parts<'_, Self>;
    fn null() -> &'static Self;
    /// What Go writes for a variable of this built-in type that was never set.
    fn zero(ty: &Type) -> Self;
    fn to_value(&self) -> Cow<'_, Value>;
    /// Appends compact JSON, as Go writes it.
    fn write(&self, out: &mut Vec<u8>);

    fn to_json(&self) -> String {
        let mut json = Vec::with_capacity(128);
        self.write(&mut json);
        String::from_utf8(json).expect("only whole characters are written")
    }

    fn to_go_text(&self) -> String {
        kmend_manifest::to_go_text(&self.to_value())
    }

    #[inline]
    fn is_null(&self) -> bool {
        matches!(self.view(), View::Null)
    }

    /// Whether it is neither an object nor a list.
    #[inline]
    fn is_flat(&self) -> bool {
        !matches!(self.view(), View::Object(_) | View::Array(_))
    }

    #[inline]
    fn as_str(&self) -> Option<&str> {
        if let View::String(text) = self.view() { Some(text) } else { None }
    }

    #[inline]
    fn as_array(&self) -> Option<&[Self]> {
        if let View::Array(items) = self.view() { Some(items) } else { None }
    }

    #[inline]
    fn as_object(&self) -> Option<&Self::Map> {
        if let View::Object(map) = self.view() { Some(map) } else { None }
    }

    #[inline]
    fn as_object_mut(&mut self) -> Option<&mut Self::Map> {
        if let Parts::Object(map) = self.parts() { Some(map) } else { None }
    }

    #[inline]
    fn get(&self, key: &str) -> Option<&Self> {
        self.as_object()?.get(key)
    }
}

/// The keys and values of an object.
pub trait Entries<K: 'static, V: 'static>:
    Clone + Default + FromIterator<(K, V)> + IntoIterator<Item = (K, V)>
{
    fn len(&self) -> usize;
    fn iter(&self) -> impl Iterator<Item = (&K, &V)>;
    fn values_mut(&mut self) -> impl Iterator<Item = &mut V>;
    fn get(&self, key: &str) -> Option<&V>;
    fn get_mut(&mut self, key: &str) -> Option<&mut V>;
    fn insert(&mut self, key: K, value: V) -> Option<V>;
    fn remove(&mut self, key: &str) -> Option<V>;
    fn retain(&mut self, stays: impl FnMut(&K, &mut V) -> bool);

    #[inline]
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// The key of an object.
pub trait Key: Clone + Eq + Deref<Target = str> + for<'a> From<&'a str> + 'static {
    fn to_name(&self) -> Name;
    /// The declared field of this name.
    fn field_of<'t>(&self, ty: &'t Type) -> Option<&'t Field>;

    /// The type of the value under this key, unless the key is unknown.
    #[inline]
    fn child_of<'t>(&self, ty: &'t Type) -> Option<&'t Type> {
        self.field_of(ty).map(Field::ty).or_else(|| ty.undeclared())
    }
}

impl Key for Name {
    #[inline]
    fn to_name(&self) -> Name {
        self.clone()
    }

    #[inline]
    fn field_of<'t>(&self, ty: &'t Type) -> Option<&'t Field> {
        ty.field_at(self)
    }
}

impl Key for String {
    fn to_name(&self) -> Name {
        Name::new(self)
    }

    #[inline]
    fn field_of<'t>(&self, ty: &'t Type) -> Option<&'t Field> {
        ty.field(self)
    }
}

impl Json for Value {
    type Key = String;
    type Map = Map<String, Value>;

    #[inline]
    fn view(&self) -> View<'_, Value> {
        match self {
            Value::Null => View::Null,
            Value::Bool(truth) => View::Bool(*truth),
            Value::Number(number) => View::Number(number),
            Value::String(text) => View::String(text),
            Value::Array(items) => View::Array(items),
            Value::Object(map) => View::Object(map),
        }
    }

    #[inline]
    fn parts(&mut self) -> Parts<'_, Value> {
        match self {
            Value::String(text) => Parts::String(text),
            Value::Array(items) => Parts::Array(items),
            Value::Object(map) => Parts::Object(map),
            _ => Parts::None,
        }
    }

    fn null() -> &'static Value {
        &Value::Null
    }

    fn zero(ty: &Type) -> Value {
        ty.zero()
    }

    fn to_value(&self) -> Cow<'_, Value> {
        Cow::Borrowed(self)
    }

    fn write(&self, out: &mut Vec<u8>) {
        kmend_manifest::write_json(out, self);
    }
}

/// Implements [`Entries`] by a map's own methods of the same names.
macro_rules! entries {
    ($map:ty, $key:ty, $value:ty) => {
        impl $crate::json::Entries<$key, $value> for $map {
            #[inline]
            fn len(&self) -> usize {
                <$map>::len(self)
            }

            #[inline]
            fn iter(&self) -> impl Iterator<Item = (&$key, &$value)> {
                <$map>::iter(self)
            }

            #[inline]
            fn values_mut(&mut self) -> impl Iterator<Item = &mut $value> {
                <$map>::values_mut(self)
            }

            #[inline]
            fn get(&self, key: &str) -> Option<&$value> {
                <$map>::get(self, key)
            }

            #[inline]
            fn get_mut(&mut self, key: &str) -> Option<&mut $value> {
                <$map>::get_mut(self, key)
            }

            #[inline]
            fn insert(&mut self, key: $key, value: $value) -> Option<$value> {
                <$map>::insert(self, key, value)
            }

            #[inline]
            fn remove(&mut self, key: &str) -> Option<$value> {
                <$map>::remove(self, key)
            }

            fn retain(&mut self, stays: impl FnMut(&$key, &mut $value) -> bool) {
                <$map>::retain(self, stays);
            }
        }
    };
}
pub(crate) use entries;

entries!(Map<String, Value>, String, Value);
