//! `value["key"]` and `value[0]`.

use std::ops;

use super::{Map, Name, Value};

/// A key of an object, or an index into a list.
pub trait Index {
    /// What `value` has here.
    fn find<'v>(&self, value: &'v Value) -> Option<&'v Value>;

    /// The same, to be changed.
    fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value>;

    /// The same, where null becomes an object and a missing key is added. It panics if there can be no such place.
    fn make<'v>(&self, value: &'v mut Value) -> &'v mut Value;
}

impl Index for usize {
    #[inline]
    fn find<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        value.as_array()?.get(*self)
    }

    fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        value.as_array_mut()?.get_mut(*self)
    }

    fn make<'v>(&self, value: &'v mut Value) -> &'v mut Value {
        self.find_mut(value).expect("only an item that exists is set")
    }
}

macro_rules! keys {
    ($($key:ty),*) => {$(
        impl Index for $key {
            #[inline]
            fn find<'v>(&self, value: &'v Value) -> Option<&'v Value> {
                value.as_object()?.get(self)
            }

            #[inline]
            fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
                value.as_object_mut()?.get_mut(self)
            }

            #[inline]
            fn make<'v>(&self, value: &'v mut Value) -> &'v mut Value {
                make_key(value, self)
            }
        }
    )*};
}

keys!(str, String, Name);

fn make_key<'v>(value: &'v mut Value, key: &str) -> &'v mut Value {
    if value.is_null() {
        *value = Value::Object(Map::new());
    }
    &mut value.as_object_mut().expect("only an object is given a key")[key]
}

impl<I: Index + ?Sized> Index for &I {
    #[inline]
    fn find<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        I::find(self, value)
    }

    #[inline]
    fn find_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        I::find_mut(self, value)
    }

    #[inline]
    fn make<'v>(&self, value: &'v mut Value) -> &'v mut Value {
        I::make(self, value)
    }
}

/// What is missing reads as null.
impl<I: Index> ops::Index<I> for Value {
    type Output = Value;

    #[inline(never)]
    fn index(&self, index: I) -> &Value {
        index.find(self).unwrap_or(&Value::Null)
    }
}

impl<I: Index> ops::IndexMut<I> for Value {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut Value {
        index.make(self)
    }
}
