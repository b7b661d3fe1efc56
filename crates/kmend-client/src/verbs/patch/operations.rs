//! Turns `--set` and `--unset` into the operations of a JSON Patch, in which a `test` guards each index.

use std::collections::HashSet;
use std::rc::Rc;

use kmend_merge::json_patch::{self, Dialect};
use kmend_schema::{ListKind, Shape, Type};
use serde_json::{Map, Value, json};

use super::values::{type_under, typed};
use crate::fields::path::{Reached, first_step, keys_of, steps};
use crate::fields::spot::Side::Before;
use crate::fields::spot::Spot;
use crate::json::{entries, to_token};

/// The changes to one object so far.
pub(super) struct Operations<'a> {
    ty: &'a Type,
    /// The object after them.
    pub(super) wanted: Value,
    pub(super) list: Vec<Value>,
    /// Whether one lies within a list that only a JSON Patch can enter.
    pub(super) enters_a_whole_list: bool,
    /// The pointers of the items that a `test` has guarded, or that these operations have added.
    guarded: HashSet<String>,
    /// The pointer of each value that has been set.
    written: Vec<String>,
}

impl<'a> Operations<'a> {
    pub(super) fn on(object: Value, ty: &'a Type) -> Operations<'a> {
        let (list, guarded, written) = Default::default();
        Operations { ty, wanted: object, list, enters_a_whole_list: false, guarded, written }
    }

    /// Sets a field, and makes whatever is missing on the way to it. No item changes its index.
    pub(super) fn set(&mut self, path: &str, text: &str) -> Result<(), String> {
        let object = self.wanted.clone();
        let Reached { mut spot, rest } = Spot::root(self.ty, [(Before, &object)]).reach(path);
        if rest.is_empty() && spot.key().is_none() && is_shorthand(spot.ty, spot.at(Before), text) {
            spot = spot.child("value");
        }
        self.guard(&spot)?;
        let (here, pointer) = (spot.at(Before), spot.pointer(Before).unwrap_or_default());
        let (op, pointer, value) = match here {
            _ if rest.is_empty() => {
                let mut value = typed(text, spot.ty, here)?;
                fill_in(&mut value, identity(&spot));
                (if spot.has(Before) { "replace" } else { "add" }, pointer, value)
            }
            Value::Array(items) => {
                self.enters_a_whole_list |= !is_merged(&spot);
                self.guarded.insert(format!("{pointer}/{}", items.len()));
                ("add", format!("{pointer}/-"), new_item(spot.ty, items, &rest, text)?)
            }
            _ => {
                let (key, below) = next_key(spot.ty, &rest);
                if !here[&key].is_null() {
                    return Err(format!("{key} holds a plain value, which has no parts"));
                }
                let value = new_value(type_under(spot.ty, &key)?, &Value::Null, below, text)?;
                let pointer = format!("{pointer}/{}", to_token(&key));
                // An `add` would replace a map or a list that somebody else has made meanwhile.
                self.list.extend((!below.is_empty()).then(|| json!({"op": "test", "path": pointer, "value": null})));
                ("add", pointer, value)
            }
        };
        self.written.push(pointer.clone());
        self.run(json!({"op": op, "path": pointer, "value": value}))
    }

    /// Removes fields, and gives the paths at which there is none. An error comes with its path.
    ///
    /// All are looked up before any goes, so an index means the item that has it now.
    pub(super) fn unset<'p>(&mut self, paths: &'p [String]) -> Result<Vec<&'p str>, (&'p str, String)> {
        let (object, mut absent, mut found) = (self.wanted.clone(), Vec::new(), Vec::new());
        let root = Spot::root(self.ty, [(Before, &object)]);
        for path in paths.iter().map(String::as_str) {
            let Reached { spot, rest } = root.reach(path);
            if !rest.is_empty() {
                check_way(spot.ty, &rest).map_err(|cause| (path, cause))?;
                absent.push(path);
                continue;
            }
            let pointer = spot.pointer(Before).unwrap_or_default();
            if self.written.iter().any(|set| format!("{set}/").starts_with(&format!("{pointer}/"))) {
                return Err((path, "--set writes there too".to_owned()));
            }
            self.guard(&spot).map_err(|cause| (path, cause))?;
            let mut way: Vec<_> = spot.lineage().map(|spot| (spot.key(), spot.index(Before))).collect();
            way.reverse();
            found.push((way, pointer, path));
        }
        found.sort();
        found.dedup_by(|a, b| a.1 == b.1);
        for (_, pointer, path) in found.into_iter().rev() {
            self.run(json!({"op": "remove", "path": pointer})).map_err(|cause| (path, cause))?;
        }
        Ok(absent)
    }

    fn run(&mut self, operation: Value) -> Result<(), String> {
        let applied = json_patch::apply(&mut self.wanted, &json!([operation]), Dialect::Kubernetes);
        self.list.push(operation);
        applied.map_err(|_| "the object cannot take it".to_owned())
    }

    /// Tests each item on the way to a spot: by its keys or its name, or else as a whole.
    fn guard(&mut self, spot: &Rc<Spot>) -> Result<(), String> {
        let mut way: Vec<_> = spot.lineage().filter(|spot| spot.index(Before).is_some()).collect();
        way.reverse();
        for item in way {
            let Some(list) = &item.parent else { continue };
            let twins =
                list.items().iter().filter(|other| item.step().is_some() && other.step() == item.step()).count();
            if twins > 1 {
                return Err(format!(
                    "{} stands {twins} times, and only a JSON Patch can tell those apart",
                    item.label()
                ));
            }
            self.enters_a_whole_list |= !is_merged(list);
            let pointer = item.pointer(Before).unwrap_or_default();
            if self.guarded.insert(pointer.clone()) {
                let test = |path: String, value: &Value| json!({"op": "test", "path": path, "value": value});
                match identity(item) {
                    keys if keys.is_empty() => self.list.push(test(pointer, item.at(Before))),
                    keys => self
                        .list
                        .extend(keys.iter().map(|(key, value)| test(format!("{pointer}/{}", to_token(key)), value))),
                }
            }
        }
        Ok(())
    }
}

/// Whether a strategic patch can name one of a list's items, and leave the rest alone.
fn is_merged(list: &Spot) -> bool {
    let mut seen = HashSet::new();
    // Ports are merged by their number alone, which two protocols may share.
    let is_key = |key: &str| entries(list.at(Before)).iter().all(|item| seen.insert(&item[key]));
    list.field().filter(|field| field.patch_merges()).is_some_and(|field| field.merge_key().is_none_or(is_key))
}

/// The fields that tell an item from the others of its list, if any do.
fn identity(item: &Spot) -> Map<String, Value> {
    let (value, mut keys) = (item.at(Before), item.list_keys().unwrap_or_default());
    let all = item.parent.as_ref().map_or(&[][..], |list| entries(list.at(Before)));
    if keys.is_empty()
        && value["name"].is_string()
        && all.iter().filter(|one| one["name"] == value["name"]).count() == 1
    {
        keys.push("name");
    }
    keys.into_iter().filter_map(|key| Some((key.to_owned(), value.get(key)?.clone()))).collect()
}

/// An item's value need not repeat the keys that its path gives, as a plan does not.
fn fill_in(item: &mut Value, keys: Map<String, Value>) {
    if let Some(fields) = item.as_object_mut() {
        keys.into_iter().for_each(|(key, value)| _ = fields.entry(key).or_insert(value));
    }
}

/// Whether `env[NAME]=text` stands for `env[NAME].value=text`.
fn is_shorthand(item_type: &Type, like: &Value, text: &str) -> bool {
    let has = |key: &str| item_type.field(key).is_some() || like.get(key).is_some();
    has("name") && has("value") && !text.starts_with('{')
}

/// The next key in a path, and the rest. A map of plain values has nothing below its keys, so their dots are their own.
fn next_key<'p>(ty: &Type, path: &'p str) -> (String, &'p str) {
    let is_flat = matches!(ty.shape(), Shape::Object(map) if map.fields().is_empty() && map.others().is_some_and(|values| matches!(values.shape(), Shape::Scalar(_))));
    match first_step(path) {
        _ if is_flat && !path.contains('[') => (steps(path).join("."), ""),
        (key, rest) => (key.to_owned(), rest),
    }
}

/// A new value of a type, which holds `text` at a path and nothing else. It may take after one that it is `like`.
fn new_value(ty: &Type, like: &Value, path: &str, text: &str) -> Result<Value, String> {
    // With no schema, brackets hold a key only if a path would have to put that key in brackets.
    let is_item = || path.starts_with('[') && !first_step(path).0.contains(['.', '/', ' ']);
    match ty.shape() {
        _ if path.is_empty() => typed(text, ty, like),
        Shape::List(_) => Ok(json!([new_item(ty, &[], path, text)?])),
        Shape::Any { .. } if is_item() => Ok(json!([new_item(ty, &[], path, text)?])),
        _ => {
            let (key, below) = next_key(ty, path);
            let value = new_value(type_under(ty, &key)?, &like[&key], below, text)?;
            Ok(Value::from_iter([(key, value)]))
        }
    }
}

/// The item that a path names, which is to follow a list's `items`.
fn new_item(list: &Type, items: &[Value], path: &str, text: &str) -> Result<Value, String> {
    let ((name, mut below), ty) = (first_step(path), list.item().unwrap_or(Type::any()));
    let (like, index) = (items.last().unwrap_or(&Value::Null), name.parse::<usize>().ok());
    let missing = |advice: &str| format!("the list has no item [{name}]; {advice}");
    let keys = match (list.shape(), keys_of(list, name)) {
        _ if !path.starts_with('[') => {
            return Err(format!("a list has no field {name:?}; an item's name goes in brackets"));
        }
        (Shape::List(set), _) if set.kind() == ListKind::Set && below.is_empty() => {
            return if name == text {
                typed(text, ty, like)
            } else {
                Err(missing("to add it, give that as the value too"))
            };
        }
        (_, Some(keys)) if index.is_none() || !keys.values().all(Value::is_string) => keys,
        (Shape::List(keyed), _) if keyed.kind() == ListKind::Map => {
            let mut keys: Vec<_> = keyed.keys().collect();
            keys.sort_unstable();
            return Err(missing(&format!("an item is called by its {}", keys.join("/"))));
        }
        _ if index == Some(items.len()) => Map::new(),
        _ if index.is_none() && ty.child("name").is_some() && items.iter().all(|item| item["name"].is_string()) => {
            Map::from_iter([("name".to_owned(), name.into())])
        }
        _ => return Err(missing(&format!("a new one would be [{}]", items.len()))),
    };
    // A misspelt name would otherwise start a second container.
    if !below.is_empty() && ty.field("image").is_some() && ty.field("command").is_some() {
        return Err(missing("to add a container, set it as a whole, as in containers[NAME]={image: IMAGE}"));
    }
    if below.is_empty() && is_shorthand(ty, like, text) {
        below = ".value";
    }
    let mut item = new_value(ty, like, below, text)?;
    fill_in(&mut item, keys);
    Ok(item)
}

/// Refuses a path that no object of the type could have.
fn check_way(ty: &Type, path: &str) -> Result<(), String> {
    match ty.shape() {
        _ if path.is_empty() => Ok(()),
        Shape::List(list) if path.starts_with('[') => check_way(list.item(), first_step(path).1),
        _ => {
            let (key, below) = next_key(ty, path);
            check_way(type_under(ty, &key)?, below)
        }
    }
}
