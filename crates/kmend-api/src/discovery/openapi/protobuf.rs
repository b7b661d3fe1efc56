//! A document of version 2 in protobuf, the only form in which Go's clients read it.
//!
//! The field numbers are those of gnostic's `OpenAPIv2.proto`.

use serde_json::Value;

use super::document::Entries;
use crate::object::protobuf::wire::Writer;

pub(super) fn document(info: &Value, paths: &Entries, schemas: &Entries) -> Vec<u8> {
    let mut out = Writer::default();
    out.bytes(1, "2.0");
    out.message(2, |out| plain(out, info, &[("title", 1), ("version", 2)]));
    for (number, entries) in [(8, paths), (9, schemas)] {
        out.joined(number, &Vec::from_iter(entries.values().map(Box::as_ref)));
    }
    out.0
}

/// One of a document's paths.
pub(super) fn path_entry(url: &str, item: &Value) -> Vec<u8> {
    let mut out = Writer::default();
    pair(&mut out, 2, url, item, path);
    out.0
}

/// One of a document's definitions.
pub(super) fn schema_entry(name: &str, keywords: &Value) -> Vec<u8> {
    let mut out = Writer::default();
    pair(&mut out, 1, name, keywords, schema);
    out.0
}

fn path(out: &mut Writer, item: &Value) {
    for (method, number) in [("get", 2), ("put", 3), ("post", 4), ("delete", 5), ("patch", 8)] {
        nested(out, number, item.get(method), operation);
    }
    nested(out, 9, items(&item["parameters"]), parameter);
}

fn operation(out: &mut Writer, operation: &Value) {
    plain(out, operation, &[("operationId", 5), ("produces", 6), ("consumes", 7)]);
    nested(out, 8, items(&operation["parameters"]), parameter);
    out.message(9, |out| named(out, 1, &operation["responses"], response));
    extensions(out, 13, operation);
}

fn response(out: &mut Writer, response: &Value) {
    out.message(1, |out| {
        plain(out, response, &[("description", 1)]);
        nested(out, 2, response.get("schema"), |out, body| out.message(1, |out| schema(out, body)));
    });
}

fn parameter(out: &mut Writer, parameter: &Value) {
    let outside_body = |out: &mut Writer, number, ty| {
        let fields = [("required", 1), ("in", 2), ("name", 4), ("type", ty)];
        out.message(2, |out| out.message(number, |out| plain(out, parameter, &fields)));
    };
    out.message(1, |out| match parameter["in"].as_str().unwrap_or_default() {
        "query" => outside_body(out, 3, 6),
        "path" => outside_body(out, 4, 5),
        _ => out.message(1, |out| {
            plain(out, parameter, &[("name", 2), ("in", 3), ("required", 4)]);
            nested(out, 5, parameter.get("schema"), schema);
        }),
    });
}

fn schema(out: &mut Writer, keywords: &Value) {
    const PLAIN: &[(&str, u32)] = &[
        ("$ref", 1),
        ("format", 2),
        ("title", 3),
        ("description", 4),
        ("exclusiveMaximum", 8),
        ("exclusiveMinimum", 10),
        ("maxLength", 11),
        ("minLength", 12),
        ("pattern", 13),
        ("maxItems", 14),
        ("minItems", 15),
        ("uniqueItems", 16),
        ("maxProperties", 17),
        ("minProperties", 18),
        ("required", 19),
    ];
    plain(out, keywords, PLAIN);
    for (keyword, number) in [("multipleOf", 6), ("maximum", 7), ("minimum", 9)] {
        if let Some(bound) = keywords[keyword].as_f64() {
            out.double(number, bound);
        }
    }
    nested(out, 20, items(&keywords["enum"]), any);
    nested(out, 21, keywords.get("additionalProperties"), |out, others| match others {
        Value::Bool(allowed) => out.integer(2, (*allowed).into()),
        values => out.message(1, |out| schema(out, values)),
    });
    nested(out, 22, keywords.get("type"), |out, name| out.bytes(1, name.as_str().unwrap_or_default()));
    nested(out, 23, keywords.get("items"), |out, items| out.message(1, |out| schema(out, items)));
    nested(out, 25, keywords.get("properties"), |out, properties| named(out, 1, properties, schema));
    extensions(out, 31, keywords);
}

/// Any value, as YAML.
fn any(out: &mut Writer, value: &Value) {
    out.bytes(2, kmend_manifest::to_yaml(value));
}

/// Those of an object's strings, booleans, integers and lists of strings that `fields` gives numbers to.
fn plain(out: &mut Writer, object: &Value, fields: &[(&str, u32)]) {
    for &(name, number) in fields {
        match &object[name] {
            Value::String(text) => out.bytes(number, text),
            Value::Bool(true) => out.integer(number, 1),
            Value::Array(texts) => texts.iter().for_each(|text| out.bytes(number, text.as_str().unwrap_or_default())),
            Value::Number(count) => out.integer(number, count.as_i64().unwrap_or_default() as u64),
            _ => {}
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// One message for each of `values`.
fn nested<'a>(
    out: &mut Writer,
    number: u32,
    values: impl IntoIterator<Item = &'a Value>,
    write: fn(&mut Writer, &Value),
) {
    for value in values {
        out.message(number, |out| write(out, value));
    }
}

/// An object's entries, as messages of a name and a value.
fn named(out: &mut Writer, number: u32, object: &Value, write: fn(&mut Writer, &Value)) {
    pairs(out, number, object.as_object().into_iter().flatten().collect(), write);
}

fn extensions(out: &mut Writer, number: u32, object: &Value) {
    pairs(
        out,
        number,
        object.as_object().into_iter().flatten().filter(|(name, _)| name.starts_with("x-")).collect(),
        any,
    );
}

fn pairs(out: &mut Writer, number: u32, mut entries: Vec<(&String, &Value)>, write: fn(&mut Writer, &Value)) {
    entries.sort_by_key(|(name, _)| *name);
    entries.into_iter().for_each(|(name, value)| pair(out, number, name, value, write));
}

fn pair(out: &mut Writer, number: u32, name: &str, value: &Value, write: fn(&mut Writer, &Value)) {
    out.message(number, |out| {
        out.bytes(1, name);
        out.message(2, |out| write(out, value));
    });
}
