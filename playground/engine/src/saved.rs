//! Objects that were saved from a cluster by `get -o yaml`.
//!
//! A create drops the status, takes over every field and rewrites the last-applied annotation. Patches put them back.

use kmend_client::{Item, last_applied};
use serde_json::{Value, json};

use crate::command::Command;
use crate::scenario::{PatchKind, file};

/// Whether a server has stored the object.
pub(crate) fn is_saved(object: &Value) -> bool {
    ["uid", "resourceVersion", "managedFields"].iter().any(|key| !object["metadata"][key].is_null())
}

/// The commands that make a newly created object what it was when it was saved.
pub(crate) fn restoring(item: &Item) -> Vec<Command> {
    if !is_saved(&item.object) {
        return Vec::new();
    }
    let (status, metadata) = (&item.object["status"], &item.object["metadata"]);
    let has_status = status.is_object() && item.resource.subresources.iter().any(|name| name == "status");
    let (applied, owners) = (&metadata["annotations"][last_applied::KEY], &metadata["managedFields"]);
    // A list of one empty entry is how a client clears the owners.
    let owners = if owners[0].is_null() { json!([{}]) } else { owners.clone() };
    let patches = [
        has_status.then(|| json!({"status": status})),
        applied.is_string().then(|| json!({"metadata": {"annotations": {last_applied::KEY: applied}}})),
        Some(json!({"metadata": {"managedFields": owners}})),
    ];
    let command = |patch: Value| Command::Patch {
        target: item.clone(),
        kind: PatchKind::Merge,
        file: file("saved.json", &kmend_manifest::to_json(&patch)),
        of_status: patch.get("status").is_some(),
    };
    patches.into_iter().flatten().map(command).collect()
}
