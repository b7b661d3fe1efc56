//! Protobuf's well-known messages, such as `google.protobuf.Duration{seconds: 5}`. Each becomes the CEL value that it
//! stands for. The checker makes such a literal a call, whose one argument maps each field to its value.

use jiff::SignedDuration;

use super::{Cost, Function};
use crate::cel::expression::Failure;
use crate::cel::value::{Entries, Key, Outcome, Time, Val};

/// With the 30 of its map, a message costs 40.
const COST: Cost = Cost::Fixed { cost: 10, parses: false };

/// Declares each message with its fields, the type that it becomes, and how.
macro_rules! messages {
    ($($name:literal {$fields:literal} -> $gives:literal: $run:expr,)*) => {
        /// The fields of a message, with their types: `seconds int; nanos int`.
        pub(in crate::cel) fn fields(name: &str) -> &'static str {
            match name {
                $(concat!("google.protobuf.", $name) => $fields,)*
                _ => "",
            }
        }

        pub(super) const ALL: &[Function] = &[$((
            concat!("google.protobuf.", $name, "{}"),
            concat!("(dyn) -> ", $gives),
            COST,
            |a| ($run as for<'a> fn(&Message<'_, 'a>) -> Outcome<'a>)(&Message { name: $name, fields: &a[0] }),
        ),)*];
    };
}

messages! {
    "Duration" {"seconds int; nanos int"} -> "duration": |m| {
        Ok(Val::Duration(m.span()?.as_nanos().clamp(i64::MIN.into(), i64::MAX.into()) as i64))
    },
    "Timestamp" {"seconds int; nanos int"} -> "timestamp": |m| {
        let span = m.span()?;
        Ok(Time::from_unix(0).and_then(|epoch| epoch.plus(span)).ok_or("timestamp overflow")?.into())
    },
    "BoolValue" {"value bool"} -> "wrapper(bool)": |m| m.field("value", Val::Bool(false)),
    "BytesValue" {"value bytes"} -> "wrapper(bytes)": |m| m.field("value", Val::Bytes([].into())),
    "DoubleValue" {"value double"} -> "wrapper(double)": |m| m.field("value", Val::Double(0.0)),
    "FloatValue" {"value double"} -> "wrapper(double)": |m| {
        Ok(f64::from(m.field("value", Val::Double(0.0))?.double()? as f32).into())
    },
    "Int32Value" {"value int"} -> "wrapper(int)": |m| Ok(Val::Int(m.small("value")?.into())),
    "Int64Value" {"value int"} -> "wrapper(int)": |m| m.field("value", Val::Int(0)),
    "StringValue" {"value string"} -> "wrapper(string)": |m| m.field("value", Val::Str("")),
    "UInt32Value" {"value uint"} -> "wrapper(uint)": |m| {
        let number = u32::try_from(m.field("value", Val::Uint(0))?.uint()?);
        Ok(Val::Uint(number.map_err(|_| m.misfit("value", "unsigned integer overflow"))?.into()))
    },
    "UInt64Value" {"value uint"} -> "wrapper(uint)": |m| m.field("value", Val::Uint(0)),
    "ListValue" {"values list(dyn)"} -> "list(dyn)": |m| json(m.field("values", std::iter::empty().collect())?),
    "Struct" {"fields map(string, dyn)"} -> "map(string, dyn)": |m| json(m.field("fields", Entries::new().into())?),
    "Value" {"null_value int; number_value double; string_value string; bool_value bool; list_value list(dyn); \
              struct_value map(string, dyn)"} -> "dyn": |m| match m.fields.pairs()?.next() {
        Some((name, value)) if name.text()? != "null_value" => json(value?),
        _ => Ok(Val::Null),
    },
    "Empty" {""} -> "dyn": |_| Ok(Entries::new().into()),
    "Any" {"type_url string; value bytes"} -> "dyn": |m| match m.fields.weight() {
        0 => Err("unsupported conversion to ref.Val: (*dynamicpb.Message)".into()),
        _ => Err(Failure::Beyond("it unpacks a google.protobuf.Any".to_owned())),
    },
}

struct Message<'v, 'a> {
    name: &'static str,
    fields: &'v Val<'a>,
}

impl<'a> Message<'_, 'a> {
    /// A field's value, which must be of the type of its `zero`.
    fn field(&self, name: &str, zero: Val<'a>) -> Outcome<'a> {
        let wanted = match zero.type_name() {
            "int" => "int64",
            "uint" => "uint64",
            "double" => "float64",
            other => other,
        };
        match self.fields.field(name, None)? {
            Some(value) if value.type_name() != zero.type_name() => {
                Err(self
                    .misfit(name, &format!("unsupported native conversion from {} to '{wanted}'", value.type_name())))
            }
            value => Ok(value.unwrap_or(zero)),
        }
    }

    fn small(&self, name: &str) -> Result<i32, Failure> {
        self.field(name, Val::Int(0))?.int()?.try_into().map_err(|_| self.misfit(name, "integer overflow"))
    }

    fn span(&self) -> Result<SignedDuration, Failure> {
        let seconds = SignedDuration::from_secs(self.field("seconds", Val::Int(0))?.int()?);
        Ok(seconds.saturating_add(SignedDuration::from_nanos(self.small("nanos")?.into())))
    }

    fn misfit(&self, field: &str, problem: &str) -> Failure {
        format!("field type conversion error for google.protobuf.{}.{field} value type: {problem}", self.name).into()
    }
}

/// A value as protobuf's JSON types hold it: each number is a double.
fn json(value: Val<'_>) -> Outcome<'_> {
    match (&value, value.type_name()) {
        (Val::Int(number), _) => Ok(Val::Double(*number as f64)),
        (Val::Uint(number), _) => Ok(Val::Double(*number as f64)),
        (Val::Duration(_) | Val::Time(_), _) => Ok(value.spelt()?.into()),
        (Val::List(list), _) => list.iter().map(|item| json(item?)).collect(),
        (_, "map") => {
            let entries = value.pairs()?.map(|(key, value)| Ok((Key::Text(key.text()?.into()), (key, json(value?)?))));
            entries.collect::<Result<Entries, Failure>>().map(Val::from)
        }
        _ => Ok(value),
    }
}
