//! The items of a list of type `set` or `map` may not repeat.

use std::collections::HashMap;
use std::hash::Hash;

use kmend_merge::tree::{Map, Value};

use super::path::Path;
use crate::json_schema::schema::key_of;
use crate::json_schema::{ListType, Schema};
use crate::request::Cause;
use crate::validation::Fault;

pub(super) fn check(value: &Value, schema: &Schema, path: &Path, faults: &mut Vec<Cause>) {
    match value {
        Value::Object(entries) if schema.holds.unique_lists => {
            for (key, value) in entries {
                let path = path.entry(key, schema.values().is_none());
                schema.child(key).into_iter().for_each(|schema| check(value, schema, &path, faults));
            }
        }
        Value::Array(items) => {
            check_list(items, &schema.list, path, faults);
            if let Some(schema) = &schema.items {
                items.iter().enumerate().for_each(|(index, item)| check(item, schema, &path.index(index), faults));
            }
        }
        _ => {}
    }
}

fn check_list(items: &[Value], list: &ListType, path: &Path, faults: &mut Vec<Cause>) {
    let duplicate = |index, shown: &Value| path.index(index).fault(Fault::Duplicate, Some(shown), "");
    match list {
        ListType::Atomic => {}
        ListType::Set => faults.extend(first_repeats(items.iter()).map(|index| duplicate(index, &items[index]))),
        ListType::Map(keys) => match items.iter().position(|item| !item.is_object() && !item.is_null()) {
            Some(index) => {
                faults
                    .push(path.index(index).invalid(&items[index], "must be an object for an array of list-type map"));
            }
            None => faults.extend(first_repeats(items.iter().map(|item| key_of(item, keys))).map(|index| {
                let present = keys.iter().filter_map(|key| Some((key.clone(), items[index].get(key)?.clone())));
                duplicate(index, &present.collect::<Map>().into())
            })),
        },
    }
}

/// Where each key that repeats comes for the second time.
fn first_repeats<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> impl Iterator<Item = usize> {
    let mut counts = HashMap::new();
    keys.enumerate().filter_map(move |(index, key)| {
        let count = counts.entry(key).or_insert(0);
        *count += 1;
        (*count == 2).then_some(index)
    })
}
