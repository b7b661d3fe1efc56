//! An OpenAPI schema, read once into a tree.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::fields::Read;

/// The fields that every whole object has, whatever its schema says.
pub(super) const IDENTITY: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Default)]
pub(super) struct Schema {
    /// The `type`; empty if there is none.
    pub(super) kind: &'static str,
    pub(super) nullable: bool,
    pub(super) preserves_unknown: bool,
    /// Whether it describes a whole object: the custom resource, or one embedded in it.
    pub(super) is_resource: bool,
    pub(super) properties: BTreeMap<String, Schema>,
    pub(super) others: Others,
    pub(super) items: Option<Box<Schema>>,
    pub(super) default: Option<Value>,
    /// Whether anything below it has a default.
    pub(super) holds_defaults: bool,
}

/// The `additionalProperties`.
#[derive(Default)]
pub(super) enum Others {
    #[default]
    Unsaid,
    Allowed(bool),
    Like(Box<Schema>),
}

impl Schema {
    pub(super) fn of_resource(written: &Value) -> Schema {
        Schema { is_resource: true, ..Schema::of(written) }
    }

    pub(super) fn of(written: &Value) -> Schema {
        let mut schema = Schema::default();
        for (keyword, value) in written.entries() {
            match keyword.as_str() {
                "type" => schema.kind = TYPES.into_iter().find(|known| value == known).unwrap_or_default(),
                "nullable" => schema.nullable = value.flag(),
                "x-kubernetes-preserve-unknown-fields" => schema.preserves_unknown = value.flag(),
                "x-kubernetes-embedded-resource" => schema.is_resource = value.flag(),
                "properties" => {
                    schema.properties = value.entries().map(|(name, child)| (name.clone(), Schema::of(child))).collect()
                }
                "additionalProperties" => {
                    schema.others =
                        value.as_bool().map_or_else(|| Others::Like(Schema::of(value).into()), Others::Allowed)
                }
                "items" => schema.items = Some(Schema::of(value).into()),
                "default" if !value.is_null() => schema.default = Some(value.clone()),
                _ => {}
            }
        }
        let holds_defaults = schema.children().any(|child| child.holds_defaults || child.default.is_some());
        Schema { holds_defaults, ..schema }
    }

    /// The schema of a map's values.
    pub(super) fn values(&self) -> Option<&Schema> {
        match &self.others {
            Others::Like(values) => Some(values),
            Others::Unsaid | Others::Allowed(_) => None,
        }
    }

    /// The schema of what an object holds under `key`.
    pub(super) fn child(&self, key: &str) -> Option<&Schema> {
        self.properties.get(key).or(self.values())
    }

    fn children(&self) -> impl Iterator<Item = &Schema> {
        self.properties.values().chain(self.values()).chain(self.items.as_deref())
    }
}

pub(super) const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
