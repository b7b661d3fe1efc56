//! A definition's new schema has no place for a field that its objects have.

use std::collections::BTreeSet;

use serde_json::Value;

use super::removals::all_of;
use super::{Loss, Trap, Write, listed};
use crate::json::{entries, text};
use crate::object::resource::Resource;

const OPEN: &str = "x-kubernetes-preserve-unknown-fields";

pub(super) fn find(write: &Write) -> Option<Trap> {
    let session = write.session.filter(|_| write.item.is_definition())?;
    let (old, new) = (&write.live["spec"], &write.file()["spec"]);
    let mut narrowed = comparisons(old, new);
    narrowed.retain(|comparison| narrows(comparison.old, comparison.new));
    if narrowed.is_empty() || write.merged()["spec"]["preserveUnknownFields"] == true {
        return None;
    }
    let is_converted = write.merged()["spec"]["conversion"]["strategy"] == "Webhook";
    let (mut fields, mut holders, mut unlisted) = (BTreeSet::new(), BTreeSet::new(), None);
    for Comparison { version, old: was, new: is, role } in narrowed {
        if role == Role::NextStorage && is_converted {
            continue;
        }
        let objects = all_of(&session.quiet(), Resource::defined_by(old, version), "");
        for item in objects.map_err(|cause| unlisted = Some(cause)).unwrap_or_default() {
            let writers = entries(&item.object["metadata"]["managedFields"]);
            let is_used = writers.iter().any(|entry| entry["apiVersion"] == item.object["apiVersion"]);
            let lost = pruned(&item.object, was, is, true);
            if !lost.is_empty() && (role != Role::Served || is_used) {
                fields.extend(lost.iter().map(|path| path.trim_start_matches('.').to_owned()));
                holders.insert([item.namespace, item.name].join("/").trim_start_matches('/').to_owned());
            }
        }
    }
    let message = match listed(fields.into_iter()).zip(listed(holders.into_iter())) {
        Some((fields, holders)) => format!(
            "the new schema lacks {fields}, so that vanishes from reads of {holders}, and is gone after the next write"
        ),
        None => format!("the new schema lacks fields, and the objects cannot be listed: {}", unlisted?.message()),
    };
    let trap = Trap::new("definition-drops-stored-field", message, "keep the field until the objects have moved");
    Some(trap.about(write, &[write.spot(&["spec", "versions"])]).losing(Loss::Unasked))
}

/// Objects as they read in one version today, and a schema that is going to prune them.
struct Comparison<'a> {
    version: &'a str,
    old: &'a Value,
    new: &'a Value,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The version in which the objects are stored.
    Storage,
    /// The one in which they will be. It prunes them as they are unless a webhook converts them.
    NextStorage,
    /// Any other, which prunes only what is written in it.
    Served,
}

fn comparisons<'a>(old: &'a Value, new: &'a Value) -> Vec<Comparison<'a>> {
    let schema = |version: &'a Value| &version["schema"]["openAPIV3Schema"];
    let served = || entries(&old["versions"]).iter().filter(|version| version["served"] == true);
    let compare =
        |was: &'a Value, is, role| Comparison { version: text(&was["name"]), old: schema(was), new: is, role };
    let compare_with = |version: &'a Value| {
        let same = served().find(|was| was["name"] == version["name"]);
        let stored = served().max_by_key(|was| was["storage"] == true);
        let next = stored.filter(|was| version["storage"] == true && was["name"] != version["name"]);
        let role = |was: &Value| if was["storage"] == true { Role::Storage } else { Role::Served };
        let same = same.map(|was| compare(was, schema(version), role(was)));
        same.into_iter().chain(next.map(|was| compare(was, schema(version), Role::NextStorage)))
    };
    entries(&new["versions"]).iter().filter(|version| schema(version).is_object()).flat_map(compare_with).collect()
}

/// The schema of an object's field, if the schema names it or takes any key.
fn child<'s>(schema: &'s Value, key: &str) -> Option<&'s Value> {
    schema["properties"].get(key).or(schema.get("additionalProperties").filter(|others| **others != false))
}

/// Whether the new schema may prune something that the old one keeps.
fn narrows(old: &Value, new: &Value) -> bool {
    let is_lost = |was: &Value, is: Option<&Value>| is.map_or(new[OPEN] != true, |is| narrows(was, is));
    let mut named = old["properties"].as_object().into_iter().flatten().filter(|(key, _)| !is_identity(key, new));
    let mut added = new["properties"].as_object().into_iter().flatten().filter(|(key, _)| child(old, key).is_none());
    old != new
        && (old[OPEN] == true && (new[OPEN] != true || added.next().is_some())
            || named.any(|(key, was)| is_lost(was, child(new, key)))
            || ["additionalProperties", "items"]
                .iter()
                .any(|key| old.get(key).is_some_and(|was| is_lost(was, new.get(key)))))
}

/// Whether a key is one that every resource has, whatever its schema says.
fn is_identity(key: &str, schema: &Value) -> bool {
    ["apiVersion", "kind", "metadata"].contains(&key) && schema["x-kubernetes-embedded-resource"] == true
}

/// The paths in `value` that the new schema prunes, but for those that hold only what the old one fills in.
fn pruned(value: &Value, old: &Value, new: &Value, is_root: bool) -> Vec<String> {
    let below = |step: String, paths: Vec<String>| paths.into_iter().map(move |path| format!("{step}{path}"));
    let in_field = |(key, field): (&String, &Value)| {
        let was = child(old, key).unwrap_or(&Value::Null);
        let paths = match child(new, key) {
            _ if is_identity(key, new) || is_root && ["apiVersion", "kind", "metadata"].contains(&key.as_str()) => {
                vec![]
            }
            Some(is) => pruned(field, was, is, false),
            None if new[OPEN] == true || is_filled_in(field, was) => vec![],
            None => vec![String::new()],
        };
        below(format!(".{key}"), paths)
    };
    match value {
        Value::Object(fields) => fields.iter().flat_map(in_field).collect(),
        Value::Array(items) if new[OPEN] != true => {
            let in_item = |item| below("[*]".to_owned(), pruned(item, &old["items"], &new["items"], false));
            items.iter().flat_map(in_item).collect()
        }
        _ => Vec::new(),
    }
}

fn is_filled_in(value: &Value, schema: &Value) -> bool {
    let is_default = |(key, field): (&String, &Value)| is_filled_in(field, &schema["properties"][key]);
    *value == schema["default"] || value.as_object().is_some_and(|fields| fields.iter().all(is_default))
}
