//! What a definition is warned of: parts of its schemas that do less than they seem to.

use std::collections::{BTreeSet, HashSet};

use kmend_merge::tree::Value;
use kmend_schema::Release;

use crate::go::Quoted;
use crate::json_schema::formats::Format;
use crate::object::Read;
use crate::validation::At;

/// An update gets only the warnings that the stored definition would not.
pub(super) fn of_schemas(versions: At) {
    let release = versions.release();
    let mut given: HashSet<String> = versions.old().into_iter().flat_map(|old| warnings(old, release)).collect();
    let new = warnings(versions.value(), release).into_iter().filter(|warning| given.insert(warning.clone()));
    new.for_each(|warning| versions.warn_plainly(warning));
}

fn warnings(versions: &Value, release: Release) -> Vec<String> {
    let (mut formats, mut sets) = (Vec::new(), BTreeSet::new());
    let mut pending: Vec<&Value> =
        versions.items().iter().rev().map(|each| each.at("schema.openAPIV3Schema")).collect();
    while let Some(schema) = pending.pop() {
        let (format, item_type) = (schema["format"].text(), schema["items"]["type"].text());
        let is_told = schema["type"] == "string" || release.minor() >= 36;
        if !format.is_empty() && is_told && Format::of(schema, release).is_none() {
            formats.push(format!("unrecognized format {}", Quoted(format)));
        }
        if release.minor() >= 37 && schema["x-kubernetes-list-type"] == "set" && matches!(item_type, "object" | "array")
        {
            sets.insert(format!(
                "x-kubernetes-list-type: set for items of type \"{item_type}\" is not supported by server-side apply or \
                CEL validation rules"
            ));
        }
        let start = pending.len();
        pending.extend(schema["items"].as_object().map(|_| &schema["items"]));
        pending.extend(schema["properties"].entries().map(|(_, child)| child));
        pending.extend(schema.get("additionalProperties"));
        pending[start..].reverse();
    }
    formats.into_iter().chain(sets).collect()
}
