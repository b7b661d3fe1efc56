//! Types read at run time, from a CustomResourceDefinition or from a cluster's OpenAPI v3 document.
//!
//! Reading never fails: whatever a schema leaves unsaid is taken to be any JSON.

use std::collections::HashMap;

use serde_json::Value;

use crate::builtin;
use crate::field::{self, Field};
use crate::link::{Link, Text};
use crate::members::Members;
use crate::types::{ANY, List, ListKind, Object, Scalar, Shape, Type};

/// The type of a custom resource, from one version's `openAPIV3Schema`.
/// As on a server, `apiVersion`, `kind` and `metadata` are added to it and to each embedded resource.
///
/// ```
/// use serde_json::json;
///
/// let schema = json!({"type": "object", "properties": {"spec": {"type": "object"}}});
/// let ty = kmend_schema::openapi::custom_resource(&schema);
/// assert!(ty.child("metadata").unwrap().field("labels").is_some());
/// ```
pub fn custom_resource(schema: &Value) -> Type {
    Reader::new(&Value::Null).read(schema, Place { open: false, resource: true })
}

/// The type with this `apiVersion` and `kind` in an OpenAPI v3 document, such as `/openapi/v3/apis/apps/v1`.
pub fn kind(document: &Value, api_version: &str, kind: &str) -> Option<Type> {
    let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
    let is_wanted = |gvk: &Value| gvk["group"] == group && gvk["version"] == version && gvk["kind"] == kind;
    let schemas = &document["components"]["schemas"];
    let (name, _) = schemas
        .as_object()?
        .iter()
        .find(|(_, schema)| items(&schema["x-kubernetes-group-version-kind"]).any(is_wanted))?;
    Some(Type::clone(&Reader::new(schemas).named(name)))
}

/// References are followed this deep, so that a chain of them cannot exhaust the stack.
const DEEPEST_REFERENCE: usize = 64;

/// What a schema inherits from where it stands.
#[derive(Clone, Copy, Default)]
struct Place {
    /// An ancestor preserves unknown fields.
    open: bool,
    /// The schema describes a whole Kubernetes object.
    resource: bool,
}

struct Reader<'a> {
    schemas: &'a Value,
    known: HashMap<&'a str, Link<Type>>,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn new(schemas: &'a Value) -> Self {
        Reader { schemas, known: HashMap::new(), depth: 0 }
    }

    fn named(&mut self, name: &'a str) -> Link<Type> {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        // A quantity, a time or raw JSON is more than its schema says, and the same in every version.
        if let Some(special) = builtin::named(name).filter(|ty| ty.fields().is_empty()) {
            return Link::Static(special);
        }
        if self.depth == DEEPEST_REFERENCE {
            return Link::Static(&ANY);
        }
        // Where a type contains itself, the inner one is read as any JSON.
        self.known.insert(name, Link::Static(&ANY));
        self.depth += 1;
        let ty = Type { name: Link::shared(name), ..self.read(&self.schemas[name], Place::default()) };
        self.depth -= 1;
        let ty = Link::shared(ty);
        self.known.insert(name, ty.clone());
        ty
    }

    fn link(&mut self, schema: &'a Value, open: bool) -> Link<Type> {
        let reference = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str());
        let Some(name) = reference.and_then(|reference| reference.rsplit('/').next()) else {
            let resource = schema["x-kubernetes-embedded-resource"] == true;
            return Link::shared(self.read(schema, Place { open, resource }));
        };
        let target = self.named(name);
        match (&target.shape, schema["x-kubernetes-map-type"].as_str()) {
            (Shape::Object(object), Some(map_type)) => {
                let shape = Shape::Object(Object { atomic: map_type == "atomic", ..object.clone() });
                Link::shared(Type { shape, ..Type::clone(&target) })
            }
            _ => target,
        }
    }

    fn read(&mut self, schema: &'a Value, mut place: Place) -> Type {
        place.open |= schema["x-kubernetes-preserve-unknown-fields"] == true;
        let atomic = schema["x-kubernetes-map-type"] == "atomic";
        let format = schema["format"].as_str().unwrap_or_default();
        Type::unnamed(match schema["type"].as_str().unwrap_or_default() {
            "string" if format.is_empty() => Shape::Scalar(Scalar::String),
            "string" if format == "byte" => Shape::Scalar(Scalar::Bytes),
            "string" => Shape::Scalar(Scalar::Formatted),
            "boolean" => Shape::Scalar(Scalar::Bool),
            "integer" if format == "int32" => Shape::Scalar(Scalar::Int32),
            "integer" => Shape::Scalar(Scalar::Int64),
            "number" => Shape::Scalar(Scalar::Float),
            "array" => Shape::List(self.list(schema, place.open)),
            "object" => Shape::Object(self.object(schema, place, atomic)),
            _ if place.resource || schema["properties"].is_object() => {
                Shape::Object(self.object(schema, place, atomic))
            }
            _ => Shape::Any { atomic },
        })
    }

    fn list(&mut self, schema: &'a Value, open: bool) -> List {
        let texts = |name: &str| items(&schema[name]).filter_map(Value::as_str).map(Text::shared).collect();
        let merged = strategies(schema) & field::MERGE != 0;
        let (kind, keys): (_, Vec<Text>) = match (schema["x-kubernetes-list-type"].as_str(), merge_key(schema)) {
            (Some("map"), _) => (ListKind::Map, texts("x-kubernetes-list-map-keys")),
            (Some("set"), _) => (ListKind::Set, Vec::new()),
            (None, Some(key)) if merged => (ListKind::Map, vec![key]),
            (None, None) if merged => (ListKind::Set, Vec::new()),
            _ => (ListKind::Atomic, Vec::new()),
        };
        List { item: self.link(&schema["items"], open), kind, keys: Link::shared(keys) }
    }

    fn object(&mut self, schema: &'a Value, place: Place, atomic: bool) -> Object {
        let mut fields = if place.resource { identity_fields() } else { Vec::new() };
        let identity = fields.len();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            if fields[..identity].iter().all(|field| field.name() != name) {
                let required = items(&schema["required"]).any(|required| required == name);
                fields.push(self.field(name, property, required, place.open));
            }
        }
        let others = match &schema["additionalProperties"] {
            values @ Value::Object(_) => Some(self.link(values, place.open)),
            Value::Bool(allowed) => allowed.then_some(Link::Static(&ANY)),
            _ => (place.open || fields.is_empty()).then_some(Link::Static(&ANY)),
        };
        Object { members: Members::of(fields), others, atomic }
    }

    fn field(&mut self, name: &str, schema: &'a Value, required: bool, open: bool) -> Field {
        Field {
            flags: strategies(schema) | if required { field::REQUIRED } else { 0 },
            merge_key: merge_key(schema),
            default: schema.get("default").map(|default| Link::shared(default.to_string())),
            ..Field::plain(name, self.link(schema, open))
        }
    }
}

fn identity_fields() -> Vec<Field> {
    static STRING: Type = Type::unnamed(Shape::Scalar(Scalar::String));
    let fields = [("apiVersion", &STRING), ("kind", &STRING), ("metadata", builtin::object_meta())];
    fields.map(|(name, ty)| Field::plain(name, Link::Static(ty))).into()
}

fn merge_key(schema: &Value) -> Option<Text> {
    schema["x-kubernetes-patch-merge-key"].as_str().map(Link::shared)
}

fn strategies(schema: &Value) -> u8 {
    let named = schema["x-kubernetes-patch-strategy"].as_str().unwrap_or_default().split(',');
    named.fold(0, |flags, strategy| match strategy {
        "merge" => flags | field::MERGE,
        "retainKeys" => flags | field::RETAIN_KEYS,
        "replace" => flags | field::REPLACE,
        _ => flags,
    })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
