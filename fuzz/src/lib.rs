//! Values made from a fuzzer's bytes. Their words are few, so that two values often meet on a key.

use arbitrary::{Result, Unstructured};
use kmend_schema::{Scalar, Shape, Type};
use serde_json::{Map, Value, json};

const KEYS: [&str; 6] = ["a", "b", "name", "0", "a/b", ""];
const WORDS: [&str; 16] = [
    "a",
    "b",
    "c",
    "",
    "A b",
    "é",
    "TCP",
    "None",
    "10%",
    "500m",
    "1Gi",
    "/a",
    "a.b/c",
    "10.0.0.9",
    "::1/64",
    "* * * * *",
];
const NUMBERS: [i64; 8] = [0, 1, 2, 80, -1, 65536, i32::MAX as i64, i64::MAX];

/// Any JSON.
pub fn any(bytes: &mut Unstructured, depth: usize) -> Result<Value> {
    Ok(match bytes.int_in_range(0..=if depth == 0 { 3 } else { 6 })? {
        0 => Value::Null,
        1 => bytes.arbitrary::<bool>()?.into(),
        2 => json!(bytes.choose(&NUMBERS)?),
        3 => json!(bytes.choose(&WORDS)?),
        4 => some(bytes, |bytes| any(bytes, depth - 1))?,
        _ => Value::Object(some(bytes, |bytes| Ok((bytes.choose(&KEYS)?.to_string(), any(bytes, depth - 1)?)))?),
    })
}

/// A value of a type, with now and then something else in a field.
pub fn typed(bytes: &mut Unstructured, ty: &Type, depth: usize) -> Result<Value> {
    if depth == 0 || bytes.int_in_range(0..=63)? == 63 {
        return any(bytes, depth.min(2));
    }
    Ok(match ty.shape() {
        Shape::Any { .. } => any(bytes, 2)?,
        Shape::List(list) => some(bytes, |bytes| {
            let mut item = typed(bytes, list.item(), depth - 1)?;
            for (key, ty) in list.keys().filter_map(|key| Some((key, list.item().child(key)?))) {
                if let Some(item) = item.as_object_mut() {
                    item.insert(key.to_owned(), typed(bytes, ty, 1)?);
                }
            }
            Ok(item)
        })?,
        Shape::Object(object) => Value::Object(some(bytes, |bytes| {
            let Ok(field) = bytes.choose(object.fields()) else {
                let value = typed(bytes, object.others().unwrap_or(Type::any()), depth - 1)?;
                return Ok((bytes.choose(&KEYS)?.to_string(), value));
            };
            let value = match bytes.choose(field.allowed_values()) {
                Ok(allowed) => json!(allowed),
                Err(_) => typed(bytes, field.ty(), depth - 1)?,
            };
            Ok((field.name().to_owned(), value))
        })?),
        Shape::Scalar(Scalar::Bool) => bytes.arbitrary::<bool>()?.into(),
        Shape::Scalar(Scalar::Time | Scalar::MicroTime) => json!("2025-01-31T08:00:00.000000Z"),
        Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::Float) => json!(bytes.choose(&NUMBERS)?),
        Shape::Scalar(Scalar::IntOrString | Scalar::Quantity) if bytes.arbitrary()? => json!(bytes.choose(&NUMBERS)?),
        Shape::Scalar(_) => json!(bytes.choose(&WORDS)?),
    })
}

/// Strews a strategic patch's directives over a value.
pub fn with_directives(bytes: &mut Unstructured, value: &mut Value) -> Result<()> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| with_directives(bytes, item)),
        Value::Object(map) => {
            map.values_mut().try_for_each(|value| with_directives(bytes, value))?;
            let directive = directive(bytes, map)?;
            map.extend(directive);
            Ok(())
        }
        _ => Ok(()),
    }
}

fn directive(bytes: &mut Unstructured, map: &Map<String, Value>) -> Result<Option<(String, Value)>> {
    let list = map.iter().find(|(_, value)| value.is_array());
    Ok(match bytes.int_in_range(0..=7)? {
        3 => Some(("$patch".to_owned(), json!(bytes.choose(&["delete", "replace", "merge"])?))),
        4 => Some(("$retainKeys".to_owned(), map.keys().cloned().collect())),
        5 => list.map(|(key, items)| (format!("$setElementOrder/{key}"), items.clone())),
        6 => list.map(|(key, items)| (format!("$deleteFromPrimitiveList/{key}"), items.clone())),
        7 => Some((bytes.choose(&["$patch", "$retainKeys", "$setElementOrder/env"])?.to_string(), any(bytes, 2)?)),
        _ => None,
    })
}

/// A list of JSON Patch operations.
pub fn operations(bytes: &mut Unstructured) -> Result<Value> {
    let pointer = |bytes: &mut Unstructured| -> Result<String> {
        some(bytes, |bytes| bytes.choose(&["/a", "/b", "/0", "/1", "/-", "/-1", "/01", "/a~1b", "/"]).copied())
    };
    some(bytes, |bytes| {
        let op = bytes.choose(&["add", "remove", "replace", "move", "copy", "test"])?;
        Ok(json!({"op": op, "path": pointer(bytes)?, "from": pointer(bytes)?, "value": any(bytes, 2)?}))
    })
}

/// A type that has every way of merging: keyed lists, sets, atomic parts and `$retainKeys`.
pub fn pod() -> &'static Type {
    kmend_schema::builtin::kind("v1", "Pod").expect("Pod is built in")
}

fn some<T, C: FromIterator<T>>(
    bytes: &mut Unstructured,
    mut one: impl FnMut(&mut Unstructured) -> Result<T>,
) -> Result<C> {
    (0..bytes.int_in_range(0..=4)?).map(|_| one(bytes)).collect()
}
