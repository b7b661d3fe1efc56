//! The values of a running expression. What comes from the object is borrowed, and converted only as it is read.

mod compare;
mod list;
mod structs;
mod time;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::rc::Rc;
use std::sync::LazyLock;

use cel::common::ast::LiteralValue;
use ipnet::IpNet;
use kmend_merge::tree::{Map, Value};

pub(super) use self::compare::Key;
pub(super) use self::list::List;
pub(super) use self::structs::Struct;
pub(super) use self::time::Time;
use super::expression::Failure;
use super::inputs::{Check, Decision};
use super::shape::{self, Shape};
use super::ty;
use crate::go::duration;
use crate::go::regexp::Pattern;
use crate::go::types::go_type;
use crate::go::url::Url;
use crate::json_schema::{Schema, times};
use crate::object::Quantity;

pub(super) const NO_OVERLOAD: &str = "no such overload";

/// Stands for the schema of what admission reads: any JSON, typed by its values alone.
static UNTYPED: LazyLock<Schema> = LazyLock::new(Schema::default);

pub(super) type Outcome<'a> = Result<Val<'a>, Failure>;
pub(super) type Entries<'a> = BTreeMap<Key, (Val<'a>, Val<'a>)>;

#[derive(Clone)]
pub(super) enum Val<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    /// A string of the object or of the expression.
    Str(&'a str),
    /// A string that was computed.
    Text(Rc<str>),
    /// A string that keeps its compiled form.
    Pattern(&'a Pattern),
    Bytes(Rc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Time(Time),
    List(List<'a>),
    /// A map that was computed.
    Map(Rc<Entries<'a>>),
    /// A map of the object, with the schema of its values.
    StoredMap(&'a Map, &'a Schema),
    Object(&'a Map, &'a Schema),
    Struct(Rc<Struct<'a>>),
    Optional(Option<Rc<Val<'a>>>),
    Type(&'static str),
    Quantity(Rc<Amount>),
    Url(Rc<Url>),
    Ip(IpAddr),
    Cidr(IpNet),
    Semver(Rc<semver::Version>),
    Format(&'static str),
    Check(Stage, Rc<Check<'a>>),
    Decision(Rc<Decision>),
}

/// How far a question to the authorizer has been built. Each stage is a type of its own in CEL.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Authorizer,
    Path,
    Group,
    Resource,
}

pub(super) struct Amount {
    pub(super) quantity: Quantity,
    /// Whether the server holds it as an integer, which depends on how it was spelt.
    pub(super) is_integer: bool,
}

/// Makes a value from what a variant holds, and reads that from a value which the overload says is of this variant.
macro_rules! variants {
    ($($name:ident: $variant:ident($holds:ty),)*) => {$(
        impl<'a> From<$holds> for Val<'a> {
            fn from(held: $holds) -> Val<'a> {
                Val::$variant(held)
            }
        }

        impl<'a> Val<'a> {
            pub(super) fn $name(&self) -> Result<$holds, Failure> {
                if let Val::$variant(held) = self { Ok(Clone::clone(held)) } else { Err(NO_OVERLOAD.into()) }
            }
        }
    )*};
}

variants! {
    bool: Bool(bool),
    int: Int(i64),
    uint: Uint(u64),
    double: Double(f64),
    bytes: Bytes(Rc<[u8]>),
    time: Time(Time),
    list: List(List<'a>),
    amount: Quantity(Rc<Amount>),
    url: Url(Rc<Url>),
    ip: Ip(IpAddr),
    cidr: Cidr(IpNet),
    semver: Semver(Rc<semver::Version>),
}

impl From<String> for Val<'_> {
    fn from(text: String) -> Self {
        Val::Text(text.into())
    }
}

impl<'a> From<Entries<'a>> for Val<'a> {
    fn from(entries: Entries<'a>) -> Val<'a> {
        Val::Map(entries.into())
    }
}

impl<'a> Val<'a> {
    pub(super) fn literal(literal: &'a LiteralValue) -> Val<'a> {
        match literal {
            LiteralValue::Null => Val::Null,
            LiteralValue::Boolean(truth) => Val::Bool(*truth.inner()),
            LiteralValue::Int(number) => Val::Int(*number.inner()),
            LiteralValue::UInt(number) => Val::Uint(*number.inner()),
            LiteralValue::Double(number) => Val::Double(*number.inner()),
            LiteralValue::String(text) => Val::Str(text.inner()),
            LiteralValue::Bytes(bytes) => Val::Bytes(bytes.inner().into()),
        }
    }

    /// A value that has no schema.
    pub(super) fn json(value: &'a Value) -> Val<'a> {
        match value {
            Value::Null => Val::Null,
            Value::Bool(truth) => Val::Bool(*truth),
            Value::Number(number) => {
                number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Val::Int)
            }
            Value::String(text) => Val::Str(text),
            Value::Array(items) => List::stored(items, &UNTYPED, &UNTYPED).into(),
            Value::Object(entries) => Val::StoredMap(entries, &UNTYPED),
        }
    }

    /// What tells one map or list of an object from the others.
    pub(super) fn address(&self) -> Option<usize> {
        match self {
            Val::StoredMap(entries, _) => Some(std::ptr::from_ref(*entries).addr()),
            Val::List(list) => list.address(),
            Val::Optional(inner) => inner.as_ref()?.address(),
            _ => None,
        }
    }

    /// A part of the object, as its schema types it. Ratcheting can leave a value that is not of its type.
    pub(super) fn stored(value: &'a Value, schema: &'a Schema) -> Outcome<'a> {
        if std::ptr::eq(schema, &*UNTYPED) {
            return Ok(Val::json(value));
        }
        let converted = match (shape::of(schema), value) {
            (_, Value::Null) if !schema.nullable => {
                return Err("invalid data, got null for schema with nullable=false".into());
            }
            (_, Value::Null) => Some(Val::Null),
            (Shape::Bool, Value::Bool(truth)) => Some(Val::Bool(*truth)),
            (Shape::Int | Shape::IntOrString, Value::Number(number)) => number.as_i64().map(Val::Int),
            (Shape::Double, Value::Number(number)) => number.as_f64().map(Val::Double),
            (Shape::String | Shape::IntOrString, Value::String(text)) => Some(Val::Str(text)),
            (Shape::Bytes, Value::String(text)) => {
                crate::object::normalize::decode_base64(text).ok().map(|bytes| Val::Bytes(bytes.into()))
            }
            (Shape::Duration, Value::String(text)) => duration::duration(text).map(Val::Duration),
            (Shape::Date, Value::String(text)) => {
                times::date(text).and_then(|date| Time::new(date.into(), 0)).map(Val::Time)
            }
            (Shape::DateTime, Value::String(text)) => Time::parse(text).map(Val::Time),
            (Shape::List(item), Value::Array(items)) => Some(List::stored(items, item, schema).into()),
            (Shape::Map(values), Value::Object(entries)) => Some(Val::StoredMap(entries, values)),
            (Shape::Object, Value::Object(entries)) => Some(Val::Object(entries, schema)),
            _ => None,
        };
        converted.ok_or_else(|| misfit(value, schema).into())
    }

    pub(super) fn optional(inner: Option<Val<'a>>) -> Val<'a> {
        Val::Optional(inner.map(Rc::new))
    }

    /// What an optional holds.
    pub(super) fn inner(&self) -> Result<Option<Val<'a>>, Failure> {
        if let Val::Optional(inner) = self { Ok(inner.as_deref().cloned()) } else { Err(NO_OVERLOAD.into()) }
    }

    pub(super) fn text(&self) -> Result<&str, Failure> {
        match self {
            Val::Str(text) => Ok(text),
            Val::Text(text) => Ok(text),
            Val::Pattern(pattern) => Ok(&pattern.source),
            _ => Err(NO_OVERLOAD.into()),
        }
    }

    pub(super) fn nanoseconds(&self) -> Result<i64, Failure> {
        if let Val::Duration(nanoseconds) = self { Ok(*nanoseconds) } else { Err(NO_OVERLOAD.into()) }
    }

    /// What `string()` gives.
    pub(super) fn spelt(&self) -> Result<String, Failure> {
        Ok(match self {
            Val::Bool(truth) => truth.to_string(),
            Val::Int(number) => number.to_string(),
            Val::Uint(number) => number.to_string(),
            Val::Double(number) if number.is_nan() => "NaN".to_owned(),
            Val::Double(number) if number.is_infinite() => if *number < 0.0 { "-Inf" } else { "+Inf" }.to_owned(),
            Val::Double(number) => kmend_merge::tree::to_go_text(&(*number).into()),
            Val::Bytes(bytes) => {
                str::from_utf8(bytes).map_err(|_| "invalid UTF-8 in bytes, cannot convert to string")?.to_owned()
            }
            Val::Duration(nanoseconds) => {
                format!("{}s", (nanoseconds / duration::SECOND) as f64 + (nanoseconds % duration::SECOND) as f64 / 1e9)
            }
            Val::Time(time) => time.to_string(),
            Val::Ip(address) => address.to_string(),
            Val::Cidr(range) => range.to_string(),
            _ => self.text()?.to_owned(),
        })
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Val::Null => ty::NULL,
            Val::Bool(_) => "bool",
            Val::Int(_) => "int",
            Val::Uint(_) => "uint",
            Val::Double(_) => "double",
            Val::Str(_) | Val::Text(_) | Val::Pattern(_) => "string",
            Val::Bytes(_) => "bytes",
            Val::Duration(_) => ty::DURATION,
            Val::Time(_) => ty::TIMESTAMP,
            Val::List(_) => "list",
            Val::Map(_) | Val::StoredMap(..) | Val::Object(..) => "map",
            Val::Struct(made) if made.name == ty::JSON_PATCH => ty::JSON_PATCH,
            Val::Struct(_) => ty::OBJECT,
            Val::Optional(_) => ty::OPTIONAL,
            Val::Type(_) => "type",
            Val::Quantity(_) => "kubernetes.Quantity",
            Val::Url(_) => "kubernetes.URL",
            Val::Ip(_) => "net.IP",
            Val::Cidr(_) => "net.CIDR",
            Val::Semver(_) => "kubernetes.Semver",
            Val::Format(_) => "kubernetes.NamedFormat",
            Val::Check(Stage::Authorizer, _) => "kubernetes.authorization.Authorizer",
            Val::Check(Stage::Path, _) => "kubernetes.authorization.PathCheck",
            Val::Check(Stage::Group, _) => "kubernetes.authorization.GroupCheck",
            Val::Check(Stage::Resource, _) => "kubernetes.authorization.ResourceCheck",
            Val::Decision(_) => "kubernetes.authorization.Decision",
        }
    }

    /// Whether it is, or holds, a list or a map that is no part of the object.
    pub(super) fn is_computed(&self) -> bool {
        match self {
            Val::List(list) => !list.is_stored(),
            Val::Optional(Some(inner)) => inner.is_computed(),
            other => matches!(other, Val::Map(_) | Val::Struct(_)),
        }
    }

    /// How many bytes, items or entries it has; one for any other value.
    pub(super) fn weight(&self) -> u64 {
        let weight = match self {
            Val::Str(text) => text.len(),
            Val::Text(text) => text.len(),
            Val::Pattern(pattern) => pattern.source.len(),
            Val::Bytes(bytes) => bytes.len(),
            Val::List(list) => list.len(),
            Val::Map(entries) => entries.len(),
            Val::Struct(made) => made.fields.len(),
            Val::StoredMap(entries, _) | Val::Object(entries, _) => entries.len(),
            _ => 1,
        };
        weight as u64
    }

    /// What a map holds under `name`, or an object under `property`. A property that is null counts as absent.
    pub(super) fn field(&self, name: &str, property: Option<&str>) -> Result<Option<Val<'a>>, Failure> {
        let found = match self {
            Val::Map(entries) => return Ok(entries.get(&Key::Text(name.into())).map(|(_, value)| value.clone())),
            Val::StoredMap(entries, values) => entries.get(name).map(|value| (value, *values)),
            Val::Object(entries, schema) => property
                .and_then(|property| entries.get(property).zip(shape::property(schema, property)))
                .filter(|(value, _)| !value.is_null()),
            Val::List(_) => return Err("unsupported index type 'string' in list".into()),
            _ => None,
        };
        found.map(|(value, schema)| Val::stored(value, schema)).transpose()
    }

    /// The value itself, if it may stand between square brackets.
    pub(super) fn as_index(&self) -> Result<&Val<'a>, Failure> {
        let unfit = match self {
            _ if matches!(self.type_name(), "string" | "int" | "uint" | "double" | "bool") => return Ok(self),
            Val::Null => "types.Null",
            Val::List(_) => "*types.baseList",
            Val::Map(_) => "*types.baseMap",
            Val::StoredMap(..) => "map[string]interface {}",
            Val::Type(_) => "*types.Type",
            Val::Quantity(_) => "cel.Quantity",
            other => other.type_name(),
        };
        Err(format!("invalid qualifier type: {unfit}").into())
    }

    /// What a map, or an object that is taken for one, holds under any key.
    pub(super) fn get(&self, key: &Val) -> Result<Option<Val<'a>>, Failure> {
        match (self, key.text()) {
            (Val::Map(entries), _) => Ok(entries.get(&Key::of_scalar(key)?).map(|(_, value)| value.clone())),
            (Val::Object(..), Ok(name)) => self.field(name, shape::unescape(name).as_deref()),
            (_, Ok(name)) => self.field(name, None),
            _ => Ok(None),
        }
    }

    /// Each index and item of a list, or key and value of a map.
    pub(super) fn pairs(&self) -> Result<Box<dyn Iterator<Item = (Val<'a>, Outcome<'a>)> + '_>, Failure> {
        Ok(match *self {
            Val::List(ref list) => Box::new((0..).map(Val::Int).zip(list.iter())),
            Val::Map(ref entries) => Box::new(entries.values().map(|(key, value)| (key.clone(), Ok(value.clone())))),
            Val::StoredMap(entries, values) => {
                Box::new(entries.iter().map(|(key, value)| (Val::Str(key), Val::stored(value, values))))
            }
            Val::Object(entries, schema) => {
                Box::new(entries.iter().filter_map(|(key, value)| {
                    Some((Val::Str(key), Val::stored(value, shape::property(schema, key)?)))
                }))
            }
            _ => {
                let (initial, rest) = self.type_name().trim_end_matches("_type").split_at(1);
                return Err(format!("got 'types.{}{rest}', expected iterable type", initial.to_uppercase()).into());
            }
        })
    }
}

/// Why a value of the object cannot be read as its schema types it.
fn misfit(value: &Value, schema: &Schema) -> String {
    let wanted = match (schema.kind, value, &schema.format) {
        ("string", Value::String(text), Some(format)) => {
            return format!("Invalid {} formatted string {text}", format.name);
        }
        ("array", ..) => "an array for the provided schema with type=array".to_owned(),
        ("object", ..) => "a map for the provided schema with type=object".to_owned(),
        ("", ..) => "XIntOrString value to be either a string or integer".to_owned(),
        ("integer", ..) => format!("int, got {}", go_type(value)),
        ("number", ..) => format!("float, got {}", go_type(value)),
        ("boolean", ..) => format!("bool, got {}", go_type(value)),
        (kind, ..) => format!("{kind}, got {}", go_type(value)),
    };
    format!("invalid data, expected {wanted}")
}
