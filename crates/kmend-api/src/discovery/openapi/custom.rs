//! The schemas of custom resources, as a server publishes them.

use serde_json::{Map, Value, json};

use super::builtin::{Dialect, KINDS, Style};
use crate::crd::{Definition, Version};

const OPEN: &str = "x-kubernetes-preserve-unknown-fields";
const JUNCTIONS: [&str; 4] = ["allOf", "anyOf", "oneOf", "not"];

/// `com.example.v1.Sundial`, for the kind `Sundial` in `example.com/v1`.
pub(super) fn schema_name(group: &str, version: &str, kind: &str) -> String {
    group.rsplit('.').chain([version, kind]).collect::<Vec<_>>().join(".")
}

/// The schemas of a version's objects and of its lists, with their names.
pub(super) fn schemas(definition: &Definition, version: &Version, style: Style) -> [(String, Value); 2] {
    let Definition { group, kind, list_kind, plural, .. } = definition;
    let mut object = Value::from(&version.schema());
    // A client of version 2 would refuse unknown fields beside declared ones.
    if !object.is_object() || style.dialect == Dialect::V2 && object[OPEN] == true {
        object = json!({"type": "object"});
    } else {
        publish(&mut object, style);
        add_identity(&mut object, "ConfigMap", style);
    }

    let items = style.dialect.reference(&schema_name(group, &version.name, kind));
    let items = json!({"type": "array", "description": format!("List of {plural}."), "items": items});
    let description = format!("{list_kind} is a list of {kind}");
    let mut list =
        json!({"type": "object", "description": description, "required": ["items"], "properties": {"items": items}});
    add_identity(&mut list, "Status", style);

    [(kind, object), (list_kind, list)].map(|(kind, mut schema)| {
        schema[KINDS] = json!([{"group": group, "version": version.name, "kind": kind}]);
        if !version.selectable.is_empty() {
            let fields = version.selectable.iter().map(|path| json!({"fieldPath": path}));
            schema["x-kubernetes-selectable-fields"] = fields.collect();
        }
        (schema_name(group, &version.name, kind), schema)
    })
}

/// Declares `apiVersion`, `kind` and `metadata` as the core kind `model` does.
fn add_identity(schema: &mut Value, model: &str, style: Style) {
    let Some(model) = style.release.kind("v1", model) else { return };
    for field in ["apiVersion", "kind", "metadata"].into_iter().filter_map(|name| model.field(name)) {
        let mut property = match field.ty().name() {
            "" => json!({"type": "string"}),
            name => style.dialect.reference(name),
        };
        style.describe(&mut property, model, Some(field.name()));
        schema["properties"][field.name()] = property;
    }
}

/// Turns a schema as it was written into what the dialect shows of it.
fn publish(schema: &mut Value, style: Style) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if style.release.minor() < 36 {
        keywords.retain(|keyword, _| !["example", "externalDocs"].contains(&keyword.as_str()));
    }
    match style.dialect {
        Dialect::V2 => simplify(keywords),
        Dialect::V3 => spell_out_int_or_string(keywords),
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                properties.values_mut().for_each(|child| publish(child, style))
            }
            ("items" | "additionalProperties", child) => publish(child, style),
            _ => {}
        }
    }
    if schema["x-kubernetes-embedded-resource"] == true && (style.dialect == Dialect::V3 || schema[OPEN] != true) {
        add_identity(schema, "ConfigMap", style);
        let mut required = schema["required"].as_array().cloned().unwrap_or_default();
        let lacking: Vec<&str> =
            ["kind", "apiVersion"].into_iter().filter(|name| !required.contains(&json!(name))).collect();
        required.extend(lacking.into_iter().map(Value::from));
        schema["required"] = required.into();
    }
}

fn spell_out_int_or_string(keywords: &mut Map<String, Value>) {
    if keywords.get("x-kubernetes-int-or-string") == Some(&Value::Bool(true)) {
        keywords.entry("anyOf").or_insert_with(|| json!([{"type": "integer"}, {"type": "string"}]));
    }
}

/// Drops what version 2 cannot say, and whatever would then make a client refuse a valid object.
fn simplify(keywords: &mut Map<String, Value>) {
    let is_set = |keyword: &str| keywords.get(keyword) == Some(&Value::Bool(true));
    let (nullable, open) = (is_set("nullable"), is_set(OPEN));
    let may_be_null = |name: &Value| {
        let declared = keywords.get("properties").map(|properties| &properties[name.as_str().unwrap_or_default()]);
        declared.into_iter().chain(keywords.get("additionalProperties")).any(|child| child["nullable"] == true)
    };
    let required = keywords.get("required").and_then(Value::as_array).into_iter().flatten();
    let required: Vec<Value> = required.filter(|name| !may_be_null(name)).cloned().collect();
    keywords.retain(|keyword, value| match keyword.as_str() {
        "nullable" | "default" | "required" => false,
        "items" | "properties" => !nullable && !open,
        "type" => !(nullable || open && (value == "object" || value == "array")),
        keyword => !JUNCTIONS.contains(&keyword),
    });
    if !required.is_empty() {
        keywords.insert("required".into(), required.into());
    }
}
