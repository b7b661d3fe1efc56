//! Writes the table of resources, from discovery.

use std::fmt::Write;

use serde_json::Value;

use crate::{Result, items, text, texts, types};

pub(crate) fn generate(api: &Value) -> Result<String> {
    let kinds = types::kinds(&api["schemas"]);
    let mut rows = Vec::new();
    for list in items(&api["discovery"]) {
        let api_version = text(&list["groupVersion"]);
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        for resource in items(&list["resources"]).filter(|resource| !text(&resource["name"]).contains('/')) {
            let [plural, singular, kind, hash] =
                ["name", "singularName", "kind", "storageVersionHash"].map(|name| text(&resource[name]));
            let [short_names, categories, verbs] =
                ["shortNames", "categories", "verbs"].map(|name| texts(&resource[name]));
            let ty = kinds.get(&(kind, api_version.to_owned())).ok_or(format!("no schema for {kind}"))?;
            let mut row = String::from("    Resource {\n");
            writeln!(row, "        group: {group:?}, version: {version:?}, api_version: {api_version:?},")?;
            writeln!(row, "        kind: {kind:?}, plural: {plural:?}, singular: {singular:?}, ty: &types::{ty},")?;
            writeln!(row, "        short_names: &{short_names:?}, categories: &{categories:?},")?;
            writeln!(row, "        namespaced: {}, storage_version_hash: {hash:?},", resource["namespaced"])?;
            writeln!(row, "        verbs: &{verbs:?},")?;
            writeln!(row, "        subresources: &[{}],\n    }},", subresources(list, plural))?;
            rows.push(row);
        }
    }
    let mut code = String::from("use super::types;\nuse crate::{Resource, Subresource};\n\n");
    writeln!(code, "pub(crate) const VERSION: &str = {};\n", api["version"])?;
    writeln!(code, "pub(crate) static ALL: [Resource; {}] = [\n{}];", rows.len(), rows.concat())?;
    Ok(code)
}

fn subresources(list: &Value, plural: &str) -> String {
    let rows = items(&list["resources"]).filter_map(|resource| {
        let name = text(&resource["name"]).strip_prefix(plural)?.strip_prefix('/')?;
        let [group, version, kind] = ["group", "version", "kind"].map(|name| text(&resource[name]));
        let verbs = texts(&resource["verbs"]);
        let facts =
            format!("name: {name:?}, group: {group:?}, version: {version:?}, kind: {kind:?}, verbs: &{verbs:?}");
        Some(format!("\n            Subresource {{ {facts} }},"))
    });
    rows.collect()
}
