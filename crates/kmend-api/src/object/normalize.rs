//! What a round trip through Go's types does to a value: zeros are dropped or written, scalars take their canonical
//! form, and unknown fields go. The same walk can fill in defaults.

use std::fmt::{self, Write};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use kmend_merge::tree::{Map, Value};
use kmend_schema::{Object, Scalar, Shape, Type, builtin};

use super::erased::{Erased, Loss, Token};
use super::{Defaults, Quantity, is_zero};
use crate::go::time;
use crate::request::Status;

/// Go lets the unused bits of the last character be anything.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireCanonical),
);

/// Which of the server's two decoders a value meets. They word their errors differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decoder {
    /// Reads JSON text: a body, or the result of a JSON or merge patch.
    Text,
    /// Reads the result of a strategic patch or an apply. It takes `1.0` for an integer.
    Merged,
}

/// Normalises a value of a built-in type, and tells what that has erased.
pub(crate) fn normalize(value: &mut Value, ty: &Type) -> Result<Erased, String> {
    normalize_as(Decoder::Text, value, ty, None)
}

/// With `defaults`, each struct inside the value gets its defaults as soon as it is normalised. The value's own are left.
pub(crate) fn normalize_as(
    decoder: Decoder,
    value: &mut Value,
    ty: &Type,
    defaults: Option<Defaults>,
) -> Result<Erased, String> {
    let mut walk = Walk { decoder, defaults, erased: Erased::default() };
    walk.value(value, ty, None).map(|()| walk.erased)
}

/// Leaves an object of a built-in type as a round trip through Go's types would, without defaults: unknown fields
/// go, zeros are dropped or written, and quantities and times take their canonical form.
///
/// ```
/// let pod = kmend_schema::builtin::kind("v1", "Pod").unwrap();
/// let mut object = serde_json::json!({"spec": {"hostPID": false, "overhead": {"cpu": 0.5}}});
/// kmend_api::round_trip(&mut object, pod)?;
/// assert_eq!(object["spec"], serde_json::json!({"containers": null, "overhead": {"cpu": "500m"}}));
/// # Ok::<(), kmend_api::Status>(())
/// ```
pub fn round_trip(object: &mut serde_json::Value, ty: &Type) -> Result<(), Status> {
    let mut tree = Value::from(&*object);
    normalize(&mut tree, ty).map_err(Status::bad_request)?;
    *object = (&tree).into();
    Ok(())
}

/// Whether Go holds the type in a struct, which `omitempty` never leaves out.
fn is_go_struct(ty: &Type) -> bool {
    !ty.name().is_empty()
}

/// Where a value stands, spelt out only for a message.
struct Place<'a> {
    parent: Option<&'a Place<'a>>,
    step: Step<'a>,
}

enum Step<'a> {
    Field(&'a Type, &'a str),
    Key(&'a str),
    Index(usize),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parent.map_or(Ok(()), |parent| parent.fmt(f))?;
        match self.step {
            Step::Field(_, name) | Step::Key(name) if self.parent.is_some() => write!(f, ".{name}"),
            Step::Field(_, name) | Step::Key(name) => f.write_str(name),
            Step::Index(index) => write!(f, "[{index}]"),
        }
    }
}

struct Walk<'a> {
    decoder: Decoder,
    defaults: Option<Defaults<'a>>,
    erased: Erased,
}

impl Walk<'_> {
    fn value(&mut self, value: &mut Value, ty: &Type, place: Option<&Place>) -> Result<(), String> {
        if let Some(loss) = loss(value, ty) {
            let steps = std::iter::successors(place, |place| place.parent).map(|place| match place.step {
                Step::Field(_, name) | Step::Key(name) => Token::Name(name.to_owned()),
                Step::Index(index) => Token::Index(index),
            });
            let mut tokens: Vec<Token> = steps.collect();
            tokens.reverse();
            self.erased.losses.push((tokens, loss));
        }
        match (ty.shape(), &mut *value) {
            (Shape::Scalar(Scalar::Bytes), Value::Null) => *value = "".into(),
            (_, Value::Null) => *value = self.defaulted(Value::zero(ty), ty),
            (Shape::Scalar(scalar), _) => self.scalar(value, *scalar, ty, place)?,
            (Shape::Object(object), Value::Object(entries)) => match object.others() {
                None => {
                    self.structure(entries, object, ty, place)?;
                    if let Some(defaults) = self.defaults.filter(|_| place.is_some()) {
                        defaults.fill_own(value, ty);
                    }
                }
                Some(values) => entries.iter_mut().try_for_each(|(key, value)| {
                    self.value(value, values, Some(&Place { parent: place, step: Step::Key(key) }))
                })?,
            },
            (Shape::List(list), Value::Array(items)) => self.items(items, list.item(), place)?,
            (Shape::Any { .. }, _) if ty.name().contains("JSONSchemaPropsOr") => self.schema_union(value, ty, place)?,
            (Shape::Any { .. }, _) => {}
            _ => return Err(self.mismatch(value, ty, place)),
        }
        Ok(())
    }

    fn defaulted(&self, mut zero: Value, ty: &Type) -> Value {
        if let Some(defaults) = self.defaults {
            defaults.fill(&mut zero, ty);
        }
        zero
    }

    fn items(&mut self, items: &mut [Value], ty: &Type, parent: Option<&Place>) -> Result<(), String> {
        let mut items = items.iter_mut().enumerate();
        items.try_for_each(|(index, item)| self.value(item, ty, Some(&Place { parent, step: Step::Index(index) })))
    }

    fn structure(
        &mut self,
        entries: &mut Map,
        object: &Object,
        ty: &Type,
        parent: Option<&Place>,
    ) -> Result<(), String> {
        let (mut dropped, mut written) = (Vec::new(), 0);
        for (name, value) in entries.iter_mut() {
            let place = Place { parent, step: Step::Field(ty, name) };
            let Some(field) = ty.field_at(name) else {
                self.erased.unknown.push(place.to_string());
                dropped.push(name.clone());
                continue;
            };
            let is_text = matches!((field.ty().shape(), &*value), (Shape::Scalar(Scalar::String), Value::String(_)));
            if !is_text && !value.is_null() {
                self.value(value, field.ty(), Some(&place))?;
            }
            let is_omitted = field.omits_empty() && !field.is_pointer() && is_zero(value) && !is_go_struct(field.ty());
            if value.is_null() || is_omitted {
                dropped.push(name.clone());
            } else {
                written += usize::from(field.is_always_written());
            }
        }
        dropped.iter().for_each(|name| _ = entries.remove(name));
        if written < object.always_written().len() {
            for field in object.always_written() {
                entries.get_or_insert_with(field.key(), || self.defaulted(Value::zero_of(field), field.ty()));
            }
        }
        Ok(())
    }

    /// A CRD's `items`, `additionalProperties` or `dependencies`: a schema, or else a list or a boolean.
    /// Go reads these with code of its own, which says nothing of unknown fields.
    fn schema_union(&mut self, value: &mut Value, ty: &Type, place: Option<&Place>) -> Result<(), String> {
        let (schema, other) = ty.name().rsplit_once("Or").unwrap_or_default();
        let schema = builtin::named(schema).unwrap_or(Type::any());
        let mut quiet = Walk { decoder: Decoder::Text, defaults: None, erased: Erased::default() };
        match (other, &mut *value) {
            (_, Value::Object(_)) => quiet.value(value, schema, None)?,
            ("Array", Value::Array(items)) if !items.is_empty() => quiet.items(items, schema, place)?,
            ("Bool", Value::Bool(_)) | ("StringArray", Value::Array(_)) => {}
            ("Bool", _) => return Err("boolean or JSON schema expected".to_owned()),
            _ => *value = Value::Null,
        }
        Ok(())
    }

    fn scalar(&self, value: &mut Value, scalar: Scalar, ty: &Type, place: Option<&Place>) -> Result<(), String> {
        let canonical: Value = match (scalar, &*value) {
            (Scalar::String | Scalar::Formatted | Scalar::IntOrString, Value::String(_))
            | (Scalar::Bool, Value::Bool(_))
            | (Scalar::Float, Value::Number(_)) => return Ok(()),
            (Scalar::Quantity, Value::String(text)) if Quantity::is_plain(text) => return Ok(()),
            (Scalar::Int32 | Scalar::Int64 | Scalar::IntOrString, Value::Number(number)) => {
                if number.as_i64().is_some_and(|integer| i32::try_from(integer).is_ok()) {
                    return Ok(());
                }
                let whole_float = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2f64.powi(63));
                let lenient = whole_float.filter(|_| self.decoder == Decoder::Merged).map(|float| float as i64);
                let fits = |integer: &i64| scalar == Scalar::Int64 || i32::try_from(*integer).is_ok();
                number.as_i64().or(lenient).filter(fits).ok_or_else(|| self.mismatch(value, ty, place))?.into()
            }
            (Scalar::Quantity, Value::String(text)) => {
                match Quantity::respell(text.trim()).map_err(|e| e.to_string())? {
                    None if text.trim().len() == text.len() => return Ok(()),
                    respelt => respelt.unwrap_or_else(|| text.trim().to_owned()).into(),
                }
            }
            (Scalar::Quantity, _) => {
                let text = kmend_merge::tree::to_json(value);
                Quantity::respell(&text).map_err(|error| error.to_string())?.unwrap_or(text).into()
            }
            (Scalar::Time, Value::String(text)) => time::canonical(text, false)?.into(),
            (Scalar::MicroTime, Value::String(text)) => time::canonical(text, true)?.into(),
            (Scalar::Bytes, Value::String(text)) => {
                let prefix = if self.decoder == Decoder::Merged { "error decoding from json: " } else { "" };
                BASE64.encode(decode_base64(text).map_err(|cause| format!("{prefix}{cause}"))?).into()
            }
            (Scalar::Bytes, Value::Array(items)) => {
                let bytes: Option<Vec<u8>> = items.iter().map(|item| item.as_u64()?.try_into().ok()).collect();
                BASE64.encode(bytes.ok_or_else(|| self.mismatch(value, ty, place))?).into()
            }
            _ => return Err(self.mismatch(value, ty, place)),
        };
        *value = canonical;
        Ok(())
    }

    fn mismatch(&self, value: &Value, ty: &Type, place: Option<&Place>) -> String {
        let wanted = go_name(ty);
        let is_integer = matches!(ty.shape(), Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::IntOrString));
        let (json_kind, go_kind) = match value {
            Value::Number(number) if number.is_f64() => ("number", "float64"),
            Value::Number(_) => ("number", "int64"),
            Value::String(_) => ("string", "string"),
            Value::Array(_) => ("array", "slice"),
            Value::Object(_) => ("object", "map"),
            Value::Bool(_) | Value::Null => ("bool", "bool"),
        };
        // An int-or-string reads itself, from JSON text, in either decoder.
        let reads_itself = self.decoder == Decoder::Merged && matches!(ty.shape(), Shape::Scalar(Scalar::IntOrString));
        let place = place.filter(|_| !reads_itself);
        if self.decoder == Decoder::Merged && !reads_itself && !(is_integer && value.is_i64()) {
            return match ty.shape() {
                Shape::Object(object) if object.others().is_none() => format!("cannot restore struct from: {go_kind}"),
                Shape::Object(_) => format!("cannot restore map from {go_kind}"),
                Shape::List(_) => format!("cannot restore slice from {go_kind}"),
                _ if is_integer && value.is_f64() || wanted == "string" && value.is_i64() => {
                    format!("cannot convert {go_kind} to {wanted}")
                }
                _ => format!("unrecognized type: {wanted}"),
            };
        }
        let mut message = format!("json: cannot unmarshal {json_kind}");
        if is_integer && value.is_number() {
            let _ = write!(message, " {}", kmend_merge::tree::to_json(value));
        }
        let mut fields: Vec<(&Type, &str)> = std::iter::successors(place, |place| place.parent)
            .filter_map(|place| if let Step::Field(owner, name) = place.step { Some((owner, name)) } else { None })
            .collect();
        let Some((owner, _)) = fields.first().copied() else {
            return format!("{message} into Go value of type {wanted}");
        };
        fields.reverse();
        let path = fields.iter().map(|(_, name)| *name).collect::<Vec<_>>().join(".");
        format!("{message} into Go struct field {}.{path} of type {wanted}", owner.short_name())
    }
}

/// What normalising will erase of this value itself, whatever it does to those inside.
fn loss(value: &Value, ty: &Type) -> Option<Loss> {
    match (ty.shape(), value) {
        (Shape::List(_), Value::Array(items)) => items.is_empty().then_some(Loss::Empty),
        (Shape::Object(map), Value::Object(entries)) if map.others().is_some() => {
            entries.is_empty().then_some(Loss::Empty)
        }
        // Its zero is written out as `"0"`.
        (Shape::Object(_), Value::Object(fields)) if ty.name().ends_with(".ResourceFieldSelector") => {
            fields.get("divisor").is_none_or(Value::is_null).then_some(Loss::Spelling)
        }
        (Shape::Scalar(Scalar::Bytes), Value::Null) => Some(Loss::NullBytes),
        (Shape::Scalar(Scalar::Quantity), Value::String(text)) => {
            (!Quantity::is_plain(text) && is_respelt(text.trim())).then_some(Loss::Spelling)
        }
        (Shape::Scalar(Scalar::Quantity), Value::Number(number)) => {
            is_respelt(&number.to_string()).then_some(Loss::Spelling)
        }
        _ => None,
    }
}

/// Go keeps a quantity's text beside its amount, but not that of a multiple of 8 such as `8Gi`, which `8192Mi` equals.
fn is_respelt(text: &str) -> bool {
    let Ok(Some(canonical)) = Quantity::respell(text) else { return false };
    let binary = |text: &str| text.strip_suffix('i')?.strip_suffix(char::is_alphabetic)?.parse::<i64>().ok();
    binary(text).and(binary(&canonical)).is_none_or(|number| number % 8 != 0)
}

/// The bytes of a base64 string, in which line ends are skipped.
pub(crate) fn decode_base64(text: &str) -> Result<Vec<u8>, String> {
    let is_line_end = |letter| letter == '\n' || letter == '\r';
    BASE64.decode(text.replace(is_line_end, "")).map_err(|_| {
        let is_digit = |letter: char| letter.is_ascii_alphanumeric() || "+/".contains(letter) || is_line_end(letter);
        let digits = text.find(|letter| !is_digit(letter)).unwrap_or(text.len());
        let in_last_group = text[..digits].chars().filter(|letter| !is_line_end(*letter)).count() % 4;
        let rest = &text[digits..];
        let at = match (in_last_group, rest.as_bytes()) {
            (_, []) => digits - in_last_group,
            (2, [b'=']) => text.len(),
            (2, [b'=', b'=', ..]) => digits + 2,
            (3, [b'=', ..]) => digits + 1,
            _ => digits,
        };
        format!("illegal base64 data at input byte {at}")
    })
}

fn go_name(ty: &Type) -> String {
    match ty.shape() {
        Shape::Scalar(Scalar::Bool) => "bool".to_owned(),
        Shape::Scalar(Scalar::Int32 | Scalar::IntOrString) => "int32".to_owned(),
        Shape::Scalar(Scalar::Int64) => "int64".to_owned(),
        Shape::Scalar(Scalar::Float) => "float64".to_owned(),
        Shape::Scalar(Scalar::Bytes) => "[]uint8".to_owned(),
        Shape::Scalar(_) => "string".to_owned(),
        Shape::List(list) => format!("[]{}", go_name(list.item())),
        Shape::Object(object) if ty.name().is_empty() => match object.others().map(|values| (values, values.shape())) {
            Some((_, Shape::Scalar(Scalar::Quantity))) => "v1.ResourceList".to_owned(),
            values => format!("map[string]{}", values.map(|(values, _)| go_name(values)).unwrap_or_default()),
        },
        _ => ty.name().rmatch_indices('.').nth(1).map_or(ty.name(), |(at, _)| &ty.name()[at + 1..]).to_owned(),
    }
}
