//! A whole document: paths, and the schemas that they lead to.
//!
//! Each path and schema is encoded as soon as it is made, since a tree takes about ten times the room of its text.

use std::collections::{BTreeMap, HashSet};

use kmend_manifest::{write_json, write_json_string};
use kmend_schema::{Release, Type};
use serde_json::{Value, json};

use super::builtin::{Dialect, Style};
use super::{custom, paths, protobuf};
use crate::discovery::catalog::{GroupVersion, Origin};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Json,
    Protobuf,
}

/// The encoded entries of one of a document's maps, by name.
pub(super) type Entries = BTreeMap<String, Box<[u8]>>;

pub(super) fn build(versions: &[&GroupVersion], style: Style, encoding: Encoding) -> Vec<u8> {
    let [encode_path, encode_schema]: [fn(&str, &Value) -> Vec<u8>; 2] = match encoding {
        Encoding::Json => [json_entry, json_entry],
        Encoding::Protobuf => [protobuf::path_entry, protobuf::schema_entry],
    };
    let (mut paths, mut schemas) = (Entries::new(), Entries::new());
    let mut wanted = Wanted { release: style.release, seen: HashSet::new(), waiting: Vec::new() };
    for version in versions {
        for resource in &version.resources {
            for (url, path) in paths::of(version, resource, style.dialect) {
                wanted.add_references(&path);
                paths.insert(url.clone(), encode_path(&url, &path).into());
            }
            let Origin::Custom(definition, served) = resource.origin else { continue };
            for (name, schema) in custom::schemas(definition, served, style) {
                wanted.add_references(&schema);
                schemas.insert(name.clone(), encode_schema(&name, &schema).into());
            }
        }
    }
    while let Some(ty) = wanted.waiting.pop() {
        if !schemas.contains_key(ty.name()) {
            let schema = style.definition(ty);
            wanted.add_references(&schema);
            schemas.insert(ty.name().to_owned(), encode_schema(ty.name(), &schema).into());
        }
    }
    let info = json!({"title": "Kubernetes", "version": style.release.to_string()});
    match encoding {
        Encoding::Json => json_document(&info, &paths, &schemas, style.dialect),
        Encoding::Protobuf => protobuf::document(&info, &paths, &schemas),
    }
}

/// The built-in types that a document refers to.
struct Wanted {
    release: Release,
    seen: HashSet<&'static str>,
    /// Those whose schemas are yet to be added.
    waiting: Vec<&'static Type>,
}

impl Wanted {
    fn add_references(&mut self, part: &Value) {
        let named = part["$ref"].as_str().and_then(|target| self.release.named(target.rsplit('/').next()?));
        self.waiting.extend(named.filter(|ty| self.seen.insert(ty.name())));
        match part {
            Value::Array(items) => items.iter().for_each(|item| self.add_references(item)),
            Value::Object(entries) => entries.values().for_each(|child| self.add_references(child)),
            _ => {}
        }
    }
}

fn json_entry(name: &str, value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    write_json_string(&mut out, name);
    out.push(b':');
    write_json(&mut out, value);
    out
}

/// Its keys are sorted, as in all JSON that kmend writes.
fn json_document(info: &Value, paths: &Entries, schemas: &Entries, dialect: Dialect) -> Vec<u8> {
    fn joined(entries: &Entries) -> impl Iterator<Item = &[u8]> {
        entries.values().flat_map(|entry| [&b","[..], entry]).skip(1)
    }
    let info = kmend_manifest::to_json(info);
    let (head, middle, tail) = match dialect {
        Dialect::V2 => (r#"{"definitions":{"#, [r#"},"info":"#, &info, r#","paths":{"#], r#"},"swagger":"2.0"}"#),
        Dialect::V3 => {
            (r#"{"components":{"schemas":{"#, [r#"}},"info":"#, &info, r#","openapi":"3.0.0","paths":{"#], "}}")
        }
    };
    let pieces = [head.as_bytes()].into_iter().chain(joined(schemas)).chain(middle.map(str::as_bytes));
    Vec::from_iter(pieces.chain(joined(paths)).chain([tail.as_bytes()])).concat()
}
