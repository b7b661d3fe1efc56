//! The tree in which the write path holds an object. It is for `kmend-api` alone, and may change in any version.
//!
//! It is read and changed like a `serde_json::Value`. But an object's entries lie in one sorted row, and their keys are
//! [`Name`]s, so a field that the table knows is an index: it is compared as a number, and copied without allocating.

mod convert;
mod index;
mod map;
mod merges;
mod text;

use std::borrow::Cow;

pub use kmend_schema::Name;
use kmend_schema::{Field, Shape, Type};
use serde_json::Number;

pub use self::index::Index;
pub use self::map::Map;
pub use self::text::{parse_first, parse_json, parse_yaml, to_go_text, to_json, write_entry, write_json};
use crate::json::{Json, Parts, View};
pub use crate::tree_json as json;

/// Builds a [`Value`] as `serde_json::json!` would. It copies what is put in it twice, so it is for small values.
#[doc(hidden)]
#[macro_export]
macro_rules! tree_json {
    ($($json:tt)+) => {
        $crate::tree::Value::from(::serde_json::json!($($json)+))
    };
}

/// Any JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    /// Null.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    String(String),
    /// A list.
    Array(Vec<Value>),
    /// An object.
    Object(Map),
}

/// Declares for some variants whether a value is one, and what it then holds.
macro_rules! variants {
    ($($variant:ident: $is:ident, $get:ident -> $holds:ty $(, $get_mut:ident)?;)*) => {$(
        #[doc = concat!("Whether it is a [`Value::", stringify!($variant), "`].")]
        #[inline]
        pub fn $is(&self) -> bool {
            matches!(self, Value::$variant(_))
        }

        #[doc = concat!("What a [`Value::", stringify!($variant), "`] holds.")]
        #[inline]
        pub fn $get(&self) -> Option<&$holds> {
            if let Value::$variant(held) = self { Some(held) } else { None }
        }

        $(
            #[doc = concat!("What a [`Value::", stringify!($variant), "`] holds, to be changed.")]
            #[inline]
            pub fn $get_mut(&mut self) -> Option<&mut $holds> {
                if let Value::$variant(held) = self { Some(held) } else { None }
            }
        )?
    )*};
}

impl Value {
    variants! {
        Number: is_number, as_number -> Number;
        String: is_string, as_str -> str;
        Array: is_array, as_array -> Vec<Value>, as_array_mut;
        Object: is_object, as_object -> Map, as_object_mut;
    }

    /// Whether it is null.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// True or false, if it is one of those.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(truth) = self { Some(*truth) } else { None }
    }

    /// An integer that fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    /// An integer that is not negative.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_number()?.as_u64()
    }

    /// Any number.
    pub fn as_f64(&self) -> Option<f64> {
        self.as_number()?.as_f64()
    }

    /// Whether it is an integer that fits.
    pub fn is_i64(&self) -> bool {
        self.as_i64().is_some()
    }

    /// Whether it is a number and no integer.
    pub fn is_f64(&self) -> bool {
        self.as_number().is_some_and(Number::is_f64)
    }

    /// What an object has under a key, or a list at an index.
    #[inline]
    pub fn get(&self, index: impl Index) -> Option<&Value> {
        index.find(self)
    }

    /// The same, to be changed.
    #[inline]
    pub fn get_mut(&mut self, index: impl Index) -> Option<&mut Value> {
        index.find_mut(self)
    }

    /// Takes the value, and leaves null.
    #[inline]
    pub fn take(&mut self) -> Value {
        std::mem::take(self)
    }

    /// As [`Type::zero`].
    pub fn zero(ty: &Type) -> Value {
        match ty.shape() {
            Shape::Object(object) if object.others().is_none() => {
                let fields = object.always_written().map(|field| (field.key().clone(), Value::zero_of(field)));
                Value::Object(Map::of_distinct(fields.collect()))
            }
            _ => ty.zero().into(),
        }
    }

    /// As [`Field::zero`].
    pub fn zero_of(field: &Field) -> Value {
        if field.is_pointer() { Value::Null } else { Value::zero(field.ty()) }
    }
}

impl Json for Value {
    type Key = Name;
    type Map = Map;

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
        Value::zero(ty)
    }

    fn to_value(&self) -> Cow<'_, serde_json::Value> {
        Cow::Owned(self.into())
    }

    fn write(&self, out: &mut Vec<u8>) {
        write_json(out, self);
    }
}
