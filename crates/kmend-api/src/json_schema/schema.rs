//! An OpenAPI schema, read once into a tree.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use kmend_merge::tree::Value;
use kmend_schema::Release;

use super::formats::Format;
use crate::go::regexp::Pattern;
use crate::object::Read;

/// The fields that every whole object has, whatever its schema says.
pub(crate) const IDENTITY: [&str; 3] = ["apiVersion", "kind", "metadata"];

pub(crate) const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];

#[derive(Default)]
pub(crate) struct Schema {
    /// The `type`; empty if there is none.
    pub(crate) kind: &'static str,
    pub(crate) nullable: bool,
    pub(crate) int_or_string: bool,
    pub(crate) preserves_unknown: bool,
    /// Whether it describes a whole object: the custom resource, or one embedded in it.
    pub(crate) is_resource: bool,
    pub(crate) properties: BTreeMap<String, Schema>,
    pub(crate) required: Vec<String>,
    pub(crate) others: Others,
    pub(crate) items: Option<Box<Schema>>,
    pub(crate) list: ListType,
    pub(crate) default: Option<Value>,
    /// The length of its JSON.
    pub(crate) default_bytes: usize,
    /// The `enum`.
    pub(crate) allowed: Vec<Value>,
    /// The `format`, if the server knows it.
    pub(crate) format: Option<Format>,
    pub(crate) pattern: Option<Box<Pattern>>,
    pub(crate) length: Count,
    pub(crate) item_count: Count,
    pub(crate) property_count: Count,
    pub(crate) range: Option<Box<Range>>,
    pub(crate) logic: Option<Box<Logic>>,
    /// The `x-kubernetes-validations`, as they were written.
    pub(crate) rules: Vec<Value>,
    pub(crate) holds: Holds,
    /// The release by whose rules it was read, and is applied.
    pub(crate) release: Release,
    /// What a rule sees of the `apiVersion`, `kind` and `metadata` of a whole object, where that depends on its schema.
    #[cfg_attr(not(feature = "cel"), expect(dead_code, reason = "only rules need it"))]
    pub(crate) identity: OnceLock<Box<Schema>>,
}

/// The `additionalProperties`.
#[derive(Default)]
pub(crate) enum Others {
    #[default]
    Unsaid,
    Allowed(bool),
    Like(Box<Schema>),
}

#[derive(Default, PartialEq, Eq)]
pub(crate) enum ListType {
    #[default]
    Atomic,
    Set,
    /// Items are told apart by these fields.
    Map(Vec<String>),
}

/// How many characters, items or properties there may be.
#[derive(Default)]
pub(crate) struct Count {
    pub(crate) least: Option<i64>,
    pub(crate) most: Option<i64>,
}

/// What a number must be.
#[derive(Default)]
pub(crate) struct Range {
    pub(crate) minimum: Option<f64>,
    pub(crate) maximum: Option<f64>,
    pub(crate) excludes_minimum: bool,
    pub(crate) excludes_maximum: bool,
    pub(crate) multiple_of: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Logic {
    pub(crate) any_of: Vec<Schema>,
    pub(crate) one_of: Vec<Schema>,
    pub(crate) all_of: Vec<Schema>,
    pub(crate) not: Option<Schema>,
}

/// What there is anywhere below a schema, so that a walk that looks for it can stop early.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holds {
    pub(crate) defaults: bool,
    pub(crate) resources: bool,
    pub(crate) unique_lists: bool,
    pub(crate) rules: bool,
}

impl Schema {
    pub(crate) fn of_resource(written: &Value, release: Release) -> Schema {
        Schema { is_resource: true, ..Schema::of(written, release) }
    }

    pub(crate) fn of(written: &Value, release: Release) -> Schema {
        let mut schema = Schema { release, ..Schema::default() };
        written.entries().for_each(|(keyword, value)| schema.read(keyword, value, written));
        schema.holds = schema.children().fold(Holds::default(), |holds, child| Holds {
            defaults: holds.defaults || child.holds.defaults || child.default.is_some(),
            resources: holds.resources || child.holds.resources || child.is_resource,
            unique_lists: holds.unique_lists || child.holds.unique_lists || child.list != ListType::Atomic,
            rules: holds.rules || child.has_rules(),
        });
        schema
    }

    fn read(&mut self, keyword: &str, value: &Value, written: &Value) {
        let texts = |list: &Value| list.items().iter().map(|item| item.text().to_owned()).collect();
        let release = self.release;
        let child = |written: &Value| Schema::of(written, release);
        let schemas = || value.items().iter().map(child).collect();
        match keyword {
            "type" => self.kind = TYPES.into_iter().find(|known| value == known).unwrap_or_default(),
            "nullable" => self.nullable = value.flag(),
            "properties" => {
                self.properties = value.entries().map(|(name, written)| (name.to_string(), child(written))).collect();
            }
            "required" => self.required = texts(value),
            "additionalProperties" => {
                self.others = value.as_bool().map_or_else(|| Others::Like(child(value).into()), Others::Allowed);
            }
            "items" => self.items = Some(child(value).into()),
            "default" if !value.is_null() => {
                (self.default, self.default_bytes) = (Some(value.clone()), kmend_merge::tree::to_json(value).len());
            }
            "enum" => self.allowed = value.items().to_vec(),
            "format" => self.format = Format::of(written, release),
            "pattern" => self.pattern = Some(Pattern::new(value.text()).into()),
            "minLength" => self.length.least = value.as_i64(),
            "maxLength" => self.length.most = value.as_i64(),
            "minItems" => self.item_count.least = value.as_i64(),
            "maxItems" => self.item_count.most = value.as_i64(),
            "minProperties" => self.property_count.least = value.as_i64(),
            "maxProperties" => self.property_count.most = value.as_i64(),
            "minimum" => self.range.get_or_insert_default().minimum = value.as_f64(),
            "maximum" => self.range.get_or_insert_default().maximum = value.as_f64(),
            "exclusiveMinimum" => self.range.get_or_insert_default().excludes_minimum = value.flag(),
            "exclusiveMaximum" => self.range.get_or_insert_default().excludes_maximum = value.flag(),
            "multipleOf" => self.range.get_or_insert_default().multiple_of = value.as_f64(),
            "anyOf" => self.logic.get_or_insert_default().any_of = schemas(),
            "oneOf" => self.logic.get_or_insert_default().one_of = schemas(),
            "allOf" => self.logic.get_or_insert_default().all_of = schemas(),
            "not" => self.logic.get_or_insert_default().not = Some(child(value)),
            "x-kubernetes-int-or-string" => self.int_or_string = value.flag(),
            "x-kubernetes-preserve-unknown-fields" => self.preserves_unknown = value.flag(),
            "x-kubernetes-embedded-resource" => self.is_resource = value.flag(),
            "x-kubernetes-list-type" if value == "set" => self.list = ListType::Set,
            "x-kubernetes-list-type" if value == "map" => {
                self.list = ListType::Map(texts(&written["x-kubernetes-list-map-keys"]));
            }
            "x-kubernetes-validations" => self.rules = value.items().to_vec(),
            _ => {}
        }
    }

    /// Whether it, or anything below it, has a CEL rule.
    pub(crate) fn has_rules(&self) -> bool {
        self.holds.rules || !self.rules.is_empty()
    }

    /// The schema of a map's values.
    pub(crate) fn values(&self) -> Option<&Schema> {
        match &self.others {
            Others::Like(values) => Some(values),
            Others::Unsaid | Others::Allowed(_) => None,
        }
    }

    /// The schema of what an object holds under `key`.
    pub(crate) fn child(&self, key: &str) -> Option<&Schema> {
        self.properties.get(key).or(self.values())
    }

    fn children(&self) -> impl Iterator<Item = &Schema> {
        self.properties.values().chain(self.values()).chain(self.items.as_deref())
    }
}

/// What tells an item of a list of type `map` from the others.
pub(crate) fn key_of<'a>(item: &'a Value, keys: &[String]) -> Vec<Option<&'a Value>> {
    keys.iter().map(|key| item.get(key)).collect()
}
