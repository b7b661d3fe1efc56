//! Turns what a mutation's expression gives into JSON, as far as the server does: `cel/mutation` in Kubernetes.
//!
//! The server converts the fields of an `Object{…}` only one list or map deep, and has no JSON for a null there. The
//! `value` of a `JSONPatch{…}` is converted whole, unless it is such an object
//! (case mutating-policies/an-object-converts-its-values-one-level-deep).

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kmend_manifest::MAX_DEPTH;
use kmend_merge::tree::{Map, Value};
use kmend_schema::Release;

use super::depth::deeper;
use super::expression::{Failure, Patch, Stray};
use super::ty;
use super::value::{Struct, Val};
use crate::go::Quoted;

/// Lists and maps share what they hold, so a cheap value can be far larger than any object. This is about its bytes.
const LARGEST: u64 = 16 << 20;
/// The largest whole number that JSON holds exactly.
const EXACT: u64 = (1 << 53) - 1;
const NO_JSON: &str = "JSONPath valueExpression evaluated to a type that could not marshal to JSON";

pub(super) fn of(value: &Val, release: Release) -> Result<Patch, Failure> {
    measure(value, 0, &mut { LARGEST })?;
    match value {
        Val::Struct(object) => {
            let mut native = Native::default();
            Ok(Patch::Configuration(native.root(object)?, native.strays))
        }
        Val::List(operations) => {
            let mut all = Vec::new();
            for operation in operations.iter() {
                let Val::Struct(operation) = operation? else {
                    return Err("type mismatch: JSONPatchType.expression should evaluate to array of JSONPatch".into());
                };
                if release.minor() < 37 && operation.fields.get("value").is_some_and(hides_an_object) {
                    return Ok(Patch::Fatal("the value of a JSONPatch is a list or a map that holds an Object"));
                }
                all.push(json_operation(&operation)?);
            }
            Ok(Patch::Operations(all.into()))
        }
        _ => Err(format!("unsupported return type from ApplyConfiguration expression: {}", value.type_name()).into()),
    }
}

/// What a list, a map, an object or an optional holds.
fn inside<'a>(value: &Val<'a>) -> Vec<Val<'a>> {
    match value {
        Val::Struct(made) => made.fields.values().cloned().collect(),
        Val::Optional(inner) => inner.as_deref().cloned().into_iter().collect(),
        _ if matches!(value.type_name(), "list" | "map") => {
            value.pairs().into_iter().flatten().filter_map(|(_, inner)| inner.ok()).collect()
        }
        _ => Vec::new(),
    }
}

/// The walks below rely on this having passed.
fn measure(value: &Val, depth: usize, left: &mut u64) -> Result<(), Failure> {
    let bytes = match value.type_name() {
        "list" => 8 * value.weight(),
        "map" => value.pairs()?.map(|(key, _)| 8 + key.weight()).sum(),
        _ => value.weight(),
    };
    *left = left.checked_sub(1 + bytes).ok_or("the patch is larger than any object can be")?;
    if depth > MAX_DEPTH {
        return Err(format!("the patch is nested more than {MAX_DEPTH} levels deep").into());
    }
    deeper(|| inside(value).iter().try_for_each(|inner| measure(inner, depth + 1, left)))
}

fn hides_an_object(value: &Val) -> bool {
    let is_object = |inner: &Val| inner.type_name() == ty::OBJECT || deeper(|| hides_an_object(inner));
    value.is_computed() && !matches!(value, Val::Struct(_)) && inside(value).iter().any(is_object)
}

fn json_operation(operation: &Struct) -> Result<Value, Failure> {
    let mut json = kmend_merge::tree::json!({"op": "", "path": ""});
    for (&field, value) in &operation.fields {
        if let Val::Struct(object) = value {
            check_names(object)?;
        }
        json[field] = plain_json(value).map_err(|failure| failure.within(NO_JSON))?;
    }
    Ok(json)
}

/// CEL's own conversion to JSON.
fn plain_json(value: &Val) -> Result<Value, Failure> {
    Ok(match *value {
        Val::Null => Value::Null,
        Val::Int(number) if number.unsigned_abs() > EXACT => number.to_string().into(),
        Val::Uint(number) if number > EXACT => number.to_string().into(),
        Val::Duration(_) | Val::Time(_) => value.spelt()?.into(),
        Val::Optional(_) => plain_json(&value.inner()?.ok_or("optional.none() dereference")?)?,
        Val::List(ref list) => deeper(|| list.iter().map(|item| plain_json(&item?)).collect::<Result<_, _>>())?,
        Val::Map(_) | Val::StoredMap(..) | Val::Object(..) => {
            let entry = |(key, inner): (Val, Result<Val, Failure>)| {
                let misfit = |_| format!("unsupported type conversion from '{}' to string", key.type_name());
                Ok((key.text().map_err(misfit)?.to_owned(), plain_json(&inner?)?))
            };
            deeper(|| value.pairs()?.map(entry).collect::<Result<Map, Failure>>())?.into()
        }
        Val::Struct(ref object) if object.name != ty::JSON_PATCH => {
            let mut native = Native { is_for_json: true, ..Native::default() };
            let json = native.object(object)?;
            return native
                .strays
                .first()
                .map_or(Ok(json), |stray| Err(format!("proto: invalid type: {}", stray.go_type).into()));
        }
        Val::Struct(_) => return Err("cannot convert to native type: *structpb.Value".into()),
        Val::Type(_) => return Err("type conversion not supported for 'type'".into()),
        _ => scalar(value).ok_or_else(|| {
            let name = value.type_name().rsplit('.').next().unwrap_or_default();
            format!("type conversion error from '{name}' to '*structpb.Value'")
        })?,
    })
}

fn scalar(value: &Val) -> Option<Value> {
    Some(match *value {
        Val::Bool(truth) => truth.into(),
        Val::Int(number) => number.into(),
        Val::Uint(number) => number.into(),
        Val::Double(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => (number as i64).into(),
        Val::Double(number) => serde_json::Number::from_f64(number)?.into(),
        Val::Bytes(ref bytes) => BASE64_STANDARD.encode(bytes).into(),
        _ => value.text().ok()?.into(),
    })
}

/// Each object must be named for the fields that lead to it. The keys of maps do not count.
fn check_names(root: &Struct) -> Result<(), Failure> {
    fn visit(value: &Val, wanted: &str, problems: &mut Vec<String>) {
        match value {
            Val::Struct(object) => fields(object, wanted, problems),
            _ if value.is_computed() => {
                deeper(|| inside(value).iter().for_each(|inner| visit(inner, wanted, problems)))
            }
            _ => {}
        }
    }
    fn fields(object: &Struct, wanted: &str, problems: &mut Vec<String>) {
        if object.name != wanted && object.name != ty::JSON_PATCH && problems.len() < 100 {
            problems.push(format!(
                "unexpected type name {}, expected {}, which matches field name path from root Object type",
                Quoted(object.name),
                Quoted(wanted)
            ));
        }
        deeper(|| object.fields.iter().for_each(|(field, value)| visit(value, &format!("{wanted}.{field}"), problems)));
    }
    let mut problems = Vec::new();
    fields(root, root.name, &mut problems);
    if problems.is_empty() { Ok(()) } else { Err(format!("type mismatch: {}", problems.join("\n")).into()) }
}

/// Converts an `Object{…}`, and notes what the server leaves unconverted.
#[derive(Default)]
struct Native {
    /// Whether protobuf makes JSON of it, which knows bytes and unsigned numbers too.
    is_for_json: bool,
    path: Vec<Value>,
    strays: Vec<Stray>,
}

impl Native {
    fn root(&mut self, object: &Struct) -> Result<Value, Failure> {
        check_names(object)?;
        self.object(object)
    }

    fn object(&mut self, object: &Struct) -> Result<Value, Failure> {
        let fields = object.fields.iter().map(|(&name, value)| Ok((name, self.at(name.into(), value, true)?)));
        fields.collect()
    }

    fn at(&mut self, step: Value, value: &Val, opens: bool) -> Result<Value, Failure> {
        self.path.push(step);
        let json = deeper(|| self.value(value, opens));
        self.path.pop();
        json
    }

    /// A list or a map that the expression has made is converted only if this `opens` it.
    fn value(&mut self, value: &Val, opens: bool) -> Result<Value, Failure> {
        let opens = opens || !value.is_computed();
        let inner_opens = !value.is_computed();
        let json = match value {
            Val::Optional(inner) => return inner.as_ref().map_or(Ok(Value::Null), |inner| self.value(inner, opens)),
            Val::Struct(object) if object.name != ty::JSON_PATCH => Some(self.object(object)?),
            Val::Type(name) => Some((*name).into()),
            Val::List(list) if opens => {
                let items = list.iter().enumerate().map(|(index, item)| self.item(index.into(), &item?, inner_opens));
                Some(items.collect::<Result<_, _>>()?)
            }
            Val::Map(_) | Val::StoredMap(..) if opens => {
                let entries = value.pairs()?.map(|(key, inner)| {
                    let key =
                        key.text().map_err(|_| format!("a map's key is of type {}, not string", key.type_name()))?;
                    Ok((key.to_owned(), self.item(key.into(), &inner?, inner_opens)?))
                });
                Some(entries.collect::<Result<Map, Failure>>()?.into())
            }
            Val::Int(number) if self.is_for_json => scalar(&Val::Double(*number as f64)),
            Val::Uint(_) | Val::Bytes(_) if !self.is_for_json => None,
            _ => scalar(value),
        };
        Ok(json.unwrap_or_else(|| {
            let (text, syntax) = (go_text(value), go_syntax(value));
            self.strays.push(Stray { path: self.path.clone(), text, syntax, go_type: go_type(value) });
            Value::Null
        }))
    }

    /// What comes out of the request's own JSON is JSON throughout, nulls included.
    fn item(&mut self, step: Value, value: &Val, is_stored: bool) -> Result<Value, Failure> {
        if is_stored && matches!(value, Val::Null) { Ok(Value::Null) } else { self.at(step, value, false) }
    }
}

/// The type in which the server holds a value.
pub(super) fn go_type(value: &Val) -> &'static str {
    match value.type_name() {
        "int" => "int64",
        "uint" => "uint64",
        "double" => "float64",
        "bytes" => "[]uint8",
        "list" => "[]ref.Val",
        "map" => "map[ref.Val]ref.Val",
        ty::NULL => "structpb.NullValue",
        ty::DURATION => "time.Duration",
        ty::TIMESTAMP => "time.Time",
        other => other,
    }
}

fn go_text(value: &Val) -> String {
    let spaced = |texts: Vec<String>| texts.join(" ");
    match value {
        Val::Null => "NULL_VALUE".to_owned(),
        Val::Bytes(bytes) => format!("[{}]", spaced(bytes.iter().map(u8::to_string).collect())),
        Val::List(_) => format!("[{}]", spaced(deeper(|| inside(value).iter().map(go_text).collect()))),
        Val::Map(entries) => {
            let entries = entries.values().map(|(key, inner)| format!("{}:{}", go_text(key), go_text(inner)));
            format!("map[{}]", spaced(deeper(|| entries.collect())))
        }
        _ => value.spelt().unwrap_or_else(|_| value.type_name().to_owned()),
    }
}

fn go_syntax(value: &Val) -> String {
    match value {
        Val::Null => "0".to_owned(),
        Val::Uint(number) => format!("{number:#x}"),
        Val::Bytes(bytes) => {
            format!("[]uint8{{{}}}", Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#x}"))).join(", "))
        }
        _ => go_text(value),
    }
}
