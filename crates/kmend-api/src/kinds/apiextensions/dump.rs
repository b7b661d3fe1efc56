//! A part of a definition as the server's faults show it: JSON with every field, under the names that Go gives them.

use kmend_merge::tree::{Value, to_json};
use kmend_schema::{Field, Shape, Type, builtin};

use crate::object::Read;

pub(super) fn dump(value: &Value, ty: &Type) -> String {
    let join = |parts: Vec<String>| parts.join(",");
    match (value, ty.shape()) {
        (Value::Null, _) => to_json(value),
        (Value::Array(items), Shape::List(list)) => {
            format!("[{}]", join(items.iter().map(|item| dump(item, list.item())).collect()))
        }
        (_, Shape::Object(object)) => {
            let entry = |(name, value): (String, String)| format!("{}:{value}", to_json(&name.into()));
            let entries: Vec<_> = match object.others() {
                Some(values) => value.entries().map(|(key, value)| (key.to_string(), dump(value, values))).collect(),
                None => {
                    in_order(ty).into_iter().map(|field| (go_name(field.name()), dump_field(value, field))).collect()
                }
            };
            format!("{{{}}}", join(entries.into_iter().map(entry).collect()))
        }
        _ => dump_union(value, ty).unwrap_or_else(|| to_json(value)),
    }
}

/// The fields in the order of the server's own type, in which `nullable` follows `type`.
fn in_order(ty: &Type) -> Vec<&Field> {
    let mut fields: Vec<&Field> = ty.fields().iter().collect();
    let after_type = ty.field("type").map_or(0, Field::position);
    fields.sort_by_key(|field| if field.name() == "nullable" { (after_type, 1) } else { (field.position(), 0) });
    fields
}

fn dump_field(holder: &Value, field: &Field) -> String {
    match holder.get(field.name()) {
        Some(value) => dump(value, field.ty()),
        None if field.is_pointer() => "null".to_owned(),
        None => to_json(&Value::zero(field.ty())),
    }
}

/// `items` or `additionalProperties`, which Go holds in a struct with a field for each form.
fn dump_union(value: &Value, ty: &Type) -> Option<String> {
    let (schema, other) = ty.name().rsplit_once("Or")?;
    let schema = builtin::named(schema)?;
    let single = if value.is_object() { dump(value, schema) } else { "null".to_owned() };
    let list: Vec<String> = value.items().iter().map(|item| dump(item, schema)).collect();
    Some(match other {
        "Bool" => format!(r#"{{"Allows":{},"Schema":{single}}}"#, *value != false),
        _ if value.is_array() => format!(r#"{{"Schema":null,"JSONSchemas":[{}]}}"#, list.join(",")),
        _ => format!(r#"{{"Schema":{single},"JSONSchemas":null}}"#),
    })
}

fn go_name(name: &str) -> String {
    match name {
        "id" | "url" => name.to_uppercase(),
        "jsonPath" => "JSONPath".to_owned(),
        _ => {
            let words = name.split(['$', '-']).filter(|word| !matches!(*word, "" | "kubernetes"));
            words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
        }
    }
}
