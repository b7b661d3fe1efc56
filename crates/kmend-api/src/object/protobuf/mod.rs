//! Request bodies in protobuf, which Go's typed clients send for built-in kinds.
//!
//! A body becomes the JSON that says the same, zeros included, and is normalised like any other.

pub(crate) mod wire;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kmend_merge::tree::{Map, Value};
use kmend_schema::{Release, Scalar, Shape, Type, builtin};
use serde_json::Number;

use super::Read;
use wire::{Payload, Reader, WireError};

const MAGIC: &[u8] = b"k8s\0";
/// How deep the JSON may nest.
const DEEPEST: usize = 512;
const SCHEMA: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Wire(#[from] WireError),
    #[error("{0} for field {1}")]
    In(Box<Error>, String),
    #[error("empty data")]
    NoData,
    #[error("provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]")]
    NoMagic,
    #[error("empty body")]
    NoBody,
    #[error("the envelope names no kind")]
    NoKind,
    #[error("invalid UTF-8")]
    Text,
    #[error("a value out of range")]
    Range,
    #[error("invalid JSON ({0})")]
    Json(String),
    #[error("more than {DEEPEST} levels of nesting")]
    TooDeep,
}

type Result<T> = std::result::Result<T, Error>;

/// The object in a protobuf body. Of a kind that is not built in, only `apiVersion` and `kind` can be read.
pub(crate) fn decode(body: &[u8], release: Release) -> std::result::Result<Value, String> {
    envelope(body, release).map_err(|error| error.to_string())
}

fn envelope(body: &[u8], release: Release) -> Result<Value> {
    let [identity, raw] = match body.strip_prefix(MAGIC) {
        None if body.is_empty() => return Err(Error::NoData),
        None => return Err(Error::NoMagic),
        Some([]) => return Err(Error::NoBody),
        Some(envelope) => Reader(envelope).first()?,
    };
    let [api_version, kind] = Reader(bytes(identity)?).first()?;
    let (api_version, kind) = (text(api_version)?, text(kind)?);
    if kind.is_empty() {
        return Err(Error::NoKind);
    }
    let mut object = Map::new();
    // Each group has the options as its own kinds.
    let in_any_group = || release.kind("v1", kind).filter(|_| kind.ends_with("Options"));
    if let Some(ty) = release.kind(api_version, kind).or_else(in_any_group) {
        read_fields(bytes(raw)?, ty, &[], &mut object, 1)?;
    }
    object.insert("apiVersion", api_version.into());
    object.insert("kind", kind.into());
    Ok(object.into())
}

/// Adds a message's fields to `object`. `above` has the numbers that lead to a message which JSON inlines in `ty`.
fn read_fields(message: &[u8], ty: &Type, above: &[u32], object: &mut Map, depth: usize) -> Result<()> {
    let mut reader = Reader(message);
    while let Some((number, payload)) = reader.field()? {
        let leads_here = |numbers: &[u32]| numbers.starts_with(above) && numbers.get(above.len()) == Some(&number);
        let Some(field) = ty.fields().iter().find(|field| leads_here(field.protobuf_numbers())) else { continue };
        let (here, below) = field.protobuf_numbers().split_at(above.len() + 1);
        if !below.is_empty() {
            read_fields(payload.bytes()?, ty, here, object, depth)?;
            continue;
        }
        let slot = object.get_or_insert_with(field.key(), Value::default);
        read_into(slot, payload, field.ty(), depth).map_err(|error| match error {
            Error::In(..) | Error::Wire(WireError::Truncated) => error,
            _ => Error::In(error.into(), field.name().to_owned()),
        })?;
    }
    Ok(())
}

/// One occurrence of a field: it adds to a list, a map or a struct, and replaces anything else.
fn read_into(slot: &mut Value, payload: Payload, ty: &Type, depth: usize) -> Result<()> {
    match (ty.shape(), &mut *slot) {
        (Shape::Scalar(kind), _) => *slot = scalar(Some(payload), *kind)?,
        _ if depth >= DEEPEST => return Err(Error::TooDeep),
        (Shape::Any { .. }, _) => *slot = free_form(payload.bytes()?, ty, depth)?,
        _ if ty.short_name() == "FieldsV1" => *slot = free_form(payload.bytes()?, ty, depth)?,
        (Shape::List(list), Value::Array(items)) => add_items(items, payload, list.item(), depth + 1)?,
        (Shape::Object(shape), Value::Object(object)) => match shape.others() {
            Some(values) => add_entry(object, payload.bytes()?, values, depth + 1)?,
            None => read_fields(payload.bytes()?, ty, &[], object, depth + 1)?,
        },
        (shape, _) => {
            *slot = if matches!(shape, Shape::List(_)) { Value::Array(Vec::new()) } else { Map::new().into() };
            read_into(slot, payload, ty, depth)?;
        }
    }
    Ok(())
}

fn read(payload: Payload, ty: &Type, depth: usize) -> Result<Value> {
    let mut value = Value::Null;
    read_into(&mut value, payload, ty, depth)?;
    Ok(value)
}

fn add_items(items: &mut Vec<Value>, payload: Payload, ty: &Type, depth: usize) -> Result<()> {
    if let (Shape::Scalar(Scalar::Int32 | Scalar::Int64), Payload::Bytes(packed)) = (ty.shape(), payload) {
        let mut packed = Reader(packed);
        while !packed.0.is_empty() {
            items.push(read(Payload::Varint(packed.varint()?), ty, depth)?);
        }
    } else {
        items.push(read(payload, ty, depth)?);
    }
    Ok(())
}

fn add_entry(map: &mut Map, entry: &[u8], ty: &Type, depth: usize) -> Result<()> {
    let [key, value] = Reader(entry).first()?;
    let value = match ty.shape() {
        Shape::Scalar(kind) => scalar(value, *kind)?,
        // A map cannot hold a repeated field, so a message wraps it.
        Shape::List(list) => repeated(bytes(value)?, 1, |item| read(item, list.item(), depth + 1))?.into(),
        _ => read(Payload::Bytes(bytes(value)?), ty, depth)?,
    };
    map.insert(text(key)?.to_owned(), value);
    Ok(())
}

/// Each occurrence of the field numbered `wanted`.
fn repeated(message: &[u8], wanted: u32, read: impl Fn(Payload) -> Result<Value>) -> Result<Vec<Value>> {
    let (mut reader, mut items) = (Reader(message), Vec::new());
    while let Some((number, payload)) = reader.field()? {
        if number == wanted {
            items.push(read(payload)?);
        }
    }
    Ok(items)
}

/// A type that has no shape of its own: a choice within a CRD's schema, or JSON carried as bytes.
fn free_form(message: &[u8], ty: &Type, depth: usize) -> Result<Value> {
    let schema = |payload: Payload| read(payload, builtin::named(SCHEMA).unwrap_or(Type::any()), depth + 1);
    let [first, second] = Reader(message).first()?;
    Ok(match (ty.short_name(), first, second) {
        ("JSONSchemaPropsOrBool", _, Some(one)) => schema(one)?,
        ("JSONSchemaPropsOrBool", allows, None) => scalar(allows, Scalar::Bool)?,
        ("JSONSchemaPropsOrArray", _, Some(_)) => repeated(message, 2, schema)?.into(),
        ("JSONSchemaPropsOrStringArray", _, Some(_)) => {
            repeated(message, 2, |name| Ok(text(Some(name))?.into()))?.into()
        }
        ("JSONSchemaPropsOrArray" | "JSONSchemaPropsOrStringArray", Some(one), None) => schema(one)?,
        (_, raw, _) => json(bytes(raw)?, depth)?,
    })
}

fn json(raw: &[u8], depth: usize) -> Result<Value> {
    if raw.is_empty() {
        return Ok(Value::Null);
    }
    let value = kmend_merge::tree::parse_json(raw).map_err(|error| Error::Json(error.to_string()))?.value;
    if depth + levels(&value) > DEEPEST { Err(Error::TooDeep) } else { Ok(value) }
}

fn levels(value: &Value) -> usize {
    let children = value.items().iter().chain(value.entries().map(|(_, child)| child));
    usize::from(value.is_array() || value.is_object()) + children.map(levels).max().unwrap_or(0)
}

/// A scalar, or its zero if it is absent.
fn scalar(payload: Option<Payload>, kind: Scalar) -> Result<Value> {
    Ok(match kind {
        Scalar::Bytes => BASE64_STANDARD.encode(bytes(payload)?).into(),
        Scalar::Bool => (integer(payload)? != 0).into(),
        Scalar::Int32 => (integer(payload)? as i32).into(),
        Scalar::Int64 => integer(payload)?.into(),
        Scalar::Float => Number::from_f64(payload.map_or(Ok(0.0), Payload::double)?).ok_or(Error::Range)?.into(),
        Scalar::Time => time(bytes(payload)?)?.map(|(whole, _)| format!("{whole:.0}")).into(),
        Scalar::MicroTime => time(bytes(payload)?)?.map(|(_, exact)| format!("{exact:.6}")).into(),
        Scalar::Quantity => match Reader(bytes(payload)?).first()? {
            [None] => "0".into(),
            [amount] => text(amount)?.into(),
        },
        Scalar::IntOrString => match Reader(bytes(payload)?).first()? {
            [is_text, number, _] if integer(is_text)? == 0 => scalar(number, Scalar::Int32)?,
            [_, _, name] => text(name)?.into(),
        },
        _ => text(payload)?.into(),
    })
}

/// A time to the second, and exactly. The empty message is Go's zero time.
fn time(message: &[u8]) -> Result<Option<(Timestamp, Timestamp)>> {
    if message.is_empty() {
        return Ok(None);
    }
    let [seconds, nanos] = Reader(message).first()?;
    let (seconds, nanos) = (integer(seconds)?, integer(nanos)? as i32);
    let at = |nanos| Timestamp::new(seconds, nanos).map_err(|_| Error::Range);
    Ok(Some((at(0)?, at(nanos)?)))
}

fn integer(payload: Option<Payload>) -> Result<i64> {
    Ok(payload.map_or(Ok(0), Payload::varint)? as i64)
}

fn bytes(payload: Option<Payload<'_>>) -> Result<&[u8]> {
    Ok(payload.map_or(Ok(&[][..]), Payload::bytes)?)
}

fn text(payload: Option<Payload<'_>>) -> Result<&str> {
    str::from_utf8(bytes(payload)?).map_err(|_| Error::Text)
}
