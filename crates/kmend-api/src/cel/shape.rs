//! A schema as CEL sees it: which fields there are, by which names, and how large a value can be.

use std::sync::LazyLock;

use kmend_merge::tree::json;
use kmend_schema::Release;

use super::expression::is_reserved;
use crate::json_schema::Schema;
use crate::object::Read;

const REQUEST_BYTES: u64 = 3 * 1024 * 1024;
/// What is left of a request between two quotes or brackets.
const CONTENT_BYTES: u64 = REQUEST_BYTES - 2;

/// What a rule sees of any whole object.
static IDENTITY: LazyLock<Schema> = LazyLock::new(|| identity(None, None));

/// The same, with the longest `name` and `generateName`.
fn identity(name: Option<i64>, prefix: Option<i64>) -> Schema {
    let text = |most: Option<i64>| json!({"type": "string", "maxLength": most});
    let metadata = json!({"type": "object", "properties": {"name": text(name), "generateName": text(prefix)}});
    let properties = json!({"apiVersion": text(None), "kind": text(None), "metadata": metadata});
    Schema::of(&json!({"properties": properties}), Release::NEWEST)
}

/// From 1.37 a rule's estimated cost counts on a name being short, and on any lower limit that the schema gives it.
fn identity_of(resource: &Schema) -> &Schema {
    let most = |name: &str, usual: i64| {
        let own = resource.properties.get("metadata").and_then(|metadata| metadata.properties.get(name)?.length.most);
        Some(own.map_or(usual, |own| own.min(usual)))
    };
    if resource.release.minor() < 37 {
        return &IDENTITY;
    }
    resource.identity.get_or_init(|| identity(most("name", 253), most("generateName", 252)).into())
}

#[derive(Clone, Copy)]
pub(super) enum Shape<'a> {
    /// A field of no type, which rules cannot read.
    Hidden,
    IntOrString,
    Bool,
    Int,
    Double,
    String,
    Bytes,
    Duration,
    Date,
    DateTime,
    List(&'a Schema),
    Map(&'a Schema),
    Object,
}

pub(super) fn of(schema: &Schema) -> Shape<'_> {
    match schema.kind {
        _ if schema.int_or_string => Shape::IntOrString,
        "boolean" => Shape::Bool,
        "integer" => Shape::Int,
        "number" => Shape::Double,
        "string" => match schema.format.as_ref().map_or("", |format| &format.name) {
            "byte" => Shape::Bytes,
            "duration" => Shape::Duration,
            "date" => Shape::Date,
            "date-time" => Shape::DateTime,
            _ => Shape::String,
        },
        "array" => schema.items.as_deref().map_or(Shape::Hidden, Shape::List),
        "object" => schema.values().map_or(Shape::Object, Shape::Map),
        _ => Shape::Hidden,
    }
}

pub(super) fn is_visible(schema: &Schema) -> bool {
    match of(schema) {
        Shape::Hidden => false,
        Shape::List(inner) | Shape::Map(inner) => is_visible(inner),
        _ => true,
    }
}

/// An object's property. A resource has the usual identity, unless its schema declares all of that itself.
pub(super) fn property<'a>(object: &'a Schema, name: &str) -> Option<&'a Schema> {
    fn declares(schema: &Schema, usual: &Schema) -> bool {
        let has = |(name, usual)| schema.properties.get(name).is_some_and(|own| declares(own, usual));
        usual.properties.iter().all(has)
    }
    let usual = object.is_resource.then(|| identity_of(object).properties.get(name)).flatten();
    usual.filter(|_| !declares(object, &IDENTITY)).or(object.properties.get(name))
}

/// The property that an identifier stands for: `a__dash__b` for `a-b`, and `__if__` or `if` for `if`.
pub(super) fn unescape(identifier: &str) -> Option<String> {
    let word = identifier.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = word.filter(|word| is_reserved(word)) {
        return Some(word.to_owned());
    }
    let (mut rest, mut name) = (identifier, String::new());
    while let Some((before, escape)) = rest.split_once("__") {
        // Of three underscores, the first is the name's own.
        let (before, escape) =
            escape.strip_prefix('_').map_or((before, escape), |escape| (&rest[..=before.len()], escape));
        let word;
        (word, rest) = escape.split_once("__")?;
        let signs = [("underscores", "__"), ("dot", "."), ("dash", "-"), ("slash", "/")];
        name.extend([before, signs.into_iter().find(|sign| sign.0 == word)?.1]);
    }
    Some(name + rest)
}

/// The most characters, items or entries that a value can have; none for any other value.
pub(super) fn largest(schema: &Schema) -> u64 {
    let limit = |most: Option<i64>| most.map(|most| most.max(0) as u64);
    let in_bytes = limit(schema.length.most).map(|letters| letters.saturating_mul(4));
    match of(schema) {
        Shape::IntOrString => in_bytes.unwrap_or(CONTENT_BYTES),
        Shape::String => {
            let longest_allowed = schema.allowed.iter().map(|allowed| allowed.text().len() as u64).max();
            in_bytes.or(longest_allowed).unwrap_or(CONTENT_BYTES)
        }
        Shape::Bytes => limit(schema.length.most).unwrap_or(CONTENT_BYTES),
        Shape::Duration | Shape::DateTime => 32,
        Shape::Date => 12,
        Shape::List(items) => {
            limit(schema.item_count.most).unwrap_or_else(|| CONTENT_BYTES / (fewest_bytes(items) + 1))
        }
        Shape::Map(values) => {
            limit(schema.property_count.most).unwrap_or_else(|| CONTENT_BYTES / (fewest_bytes(values) + 6))
        }
        Shape::Hidden | Shape::Bool | Shape::Int | Shape::Double | Shape::Object => 0,
    }
}

pub(super) fn most_in_a_request(schema: &Schema) -> u64 {
    REQUEST_BYTES / (fewest_bytes(schema) + 1)
}

/// The length of the shortest JSON for a value.
fn fewest_bytes(schema: &Schema) -> u64 {
    match of(schema) {
        Shape::Hidden | Shape::IntOrString | Shape::Int | Shape::Double => 1,
        Shape::String | Shape::Bytes | Shape::List(_) | Shape::Map(_) => 2,
        Shape::Duration => 3,
        Shape::Bool => 4,
        Shape::Date => 12,
        Shape::DateTime => 21,
        Shape::Object => {
            let is_sent = |(name, property): &(&String, &Schema)| {
                property.default.is_none() && schema.required.contains(name) && is_visible(property)
            };
            let sent = schema.properties.iter().filter(is_sent);
            2 + sent.map(|(name, property)| name.len() as u64 + fewest_bytes(property) + 4).sum::<u64>()
        }
    }
}
