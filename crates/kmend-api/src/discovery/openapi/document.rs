//! A whole document: paths, and the schemas that they lead to.

use kmend_schema::builtin;
use serde_json::{Map, Value, json};

use super::builtin::{Dialect, Style};
use super::{custom, paths};
use crate::discovery::catalog::{GroupVersion, Origin};
use crate::object::Read;

pub(super) fn build(versions: &[&GroupVersion], style: Style) -> Value {
    let (mut paths, mut schemas) = (Map::new(), Map::new());
    for version in versions {
        for resource in &version.resources {
            paths.extend(paths::of(version, resource, style.dialect));
            if let Origin::Custom(definition, served) = resource.origin {
                schemas.extend(custom::schemas(definition, served, style));
            }
        }
    }
    let mut wanted = Vec::new();
    paths.values().chain(schemas.values()).for_each(|part| references(part, &mut wanted));
    while let Some(ty) = wanted.pop() {
        if !schemas.contains_key(ty.name()) {
            let schema = style.definition(ty);
            references(&schema, &mut wanted);
            schemas.insert(ty.name().to_owned(), schema);
        }
    }

    let release = builtin::VERSION.rsplit_once('.').map(|(release, _)| release);
    let mut document = json!({"info": {"title": "Kubernetes", "version": release}});
    document["paths"] = paths.into();
    match style.dialect {
        Dialect::V2 => (document["swagger"], document["definitions"]) = ("2.0".into(), schemas.into()),
        Dialect::V3 => (document["openapi"], document["components"]["schemas"]) = ("3.0.0".into(), schemas.into()),
    }
    document
}

/// Adds the built-in types that `part` refers to.
fn references(part: &Value, found: &mut Vec<&'static kmend_schema::Type>) {
    found.extend(part["$ref"].as_str().and_then(|target| builtin::named(target.rsplit('/').next()?)));
    for child in part.items().iter().chain(part.entries().map(|(_, child)| child)) {
        references(child, found);
    }
}
