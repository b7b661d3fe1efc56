//! Ratcheting: an update is not refused for a fault in a value that it leaves as it was.

use std::cell::OnceCell;
use std::collections::HashMap;

use kmend_merge::tree::Value;

use crate::json_schema::schema::key_of;
use crate::json_schema::{ListType, Schema};
use crate::object::Read;

/// Finds the old item that a list's item replaces. Only the items of a list of type `map` have one.
pub(super) struct OldItems<'a> {
    keys: &'a [String],
    by_key: OnceCell<HashMap<Vec<Option<&'a Value>>, &'a Value>>,
    items: &'a [Value],
}

impl<'a> OldItems<'a> {
    pub(super) fn new(old: Option<&'a Value>, list: &'a Schema) -> OldItems<'a> {
        let (keys, items) = match (&list.list, old) {
            (ListType::Map(keys), Some(old)) => (keys.as_slice(), old.items()),
            _ => Default::default(),
        };
        OldItems { keys, items, by_key: OnceCell::new() }
    }

    pub(super) fn find(&self, item: &'a Value) -> Option<&'a Value> {
        if self.items.is_empty() || !item.is_object() {
            return None;
        }
        // Of two old items with one key, the first counts.
        let index = || self.items.iter().rev().map(|old| (key_of(old, self.keys), old)).collect();
        self.by_key.get_or_init(index).get(&key_of(item, self.keys)).copied()
    }
}

/// Whether a value is what it was. The order of a list of type `map` does not count, and a field that the schema does
/// not describe always counts as changed.
pub(super) fn is_unchanged(new: &Value, old: &Value, schema: &Schema) -> bool {
    match (new, old, &schema.list, &schema.items) {
        (Value::Object(new), Value::Object(old), ..) => {
            new.len() == old.len()
                && new.iter().all(|(key, new)| {
                    old.get(key).zip(schema.child(key)).is_some_and(|(old, schema)| is_unchanged(new, old, schema))
                })
        }
        (Value::Array(items), Value::Array(before), ListType::Map(_), Some(item)) => {
            let old = OldItems::new(Some(old), schema);
            items.len() == before.len()
                && items.iter().all(|new| old.find(new).is_some_and(|old| is_unchanged(new, old, item)))
        }
        _ => new == old,
    }
}
