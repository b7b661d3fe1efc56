//! Conversions from one type to another.

use super::operators::{int, uint};
use super::{Cost, Function, Run};
use crate::cel::ty;
use crate::cel::value::{Outcome, Time, Val};
use crate::go::duration::go_duration;

const SAME: Run = |a| Ok(a[0].clone());
const SPELT: Run = |a| Ok(a[0].spelt()?.into());

pub(super) const ALL: &[Function] = &[
    ("dyn", "(A) -> dyn", Cost::Unit, SAME),
    ("type", "(A) -> type(A)", Cost::Unit, |a| Ok(Val::Type(a[0].type_name()))),
    ("bool", "(bool) -> bool", Cost::Unit, SAME),
    ("bool", "(string) -> bool", Cost::Unit, |a| {
        parsed(&a[0], "bool", |text| match text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(Val::Bool(true)),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(Val::Bool(false)),
            _ => None,
        })
    }),
    ("int", "(int) -> int; (uint) -> int; (double) -> int; (duration) -> int; (timestamp) -> int", Cost::Unit, |a| {
        Ok(int(whole(&a[0]))?.into())
    }),
    ("int", "(string) -> int", Cost::Unit, |a| parsed(&a[0], "int", |text| text.parse().ok().map(Val::Int))),
    ("uint", "(uint) -> uint; (int) -> uint; (double) -> uint", Cost::Unit, |a| Ok(uint(whole(&a[0]))?.into())),
    ("uint", "(string) -> uint", Cost::Unit, |a| {
        parsed(&a[0], "uint", |text| text.parse().ok().filter(|_| !text.starts_with('+')).map(Val::Uint))
    }),
    ("double", "(double) -> double", Cost::Unit, SAME),
    ("double", "(int) -> double", Cost::Unit, |a| Ok(Val::Double(a[0].int()? as f64))),
    ("double", "(uint) -> double", Cost::Unit, |a| Ok(Val::Double(a[0].uint()? as f64))),
    ("double", "(string) -> double", Cost::Unit, |a| {
        parsed(&a[0], "double", |text| text.parse().ok().map(Val::Double))
    }),
    ("string", "(string) -> string", Cost::Unit, SAME),
    ("string", "(bytes) -> string", Cost::Copy, SPELT),
    (
        "string",
        "(bool) -> string; (int) -> string; (uint) -> string; (double) -> string; (duration) -> string; \
        (timestamp) -> string; (IP) -> string; (CIDR) -> string",
        Cost::Unit,
        SPELT,
    ),
    ("bytes", "(bytes) -> bytes", Cost::Unit, SAME),
    ("bytes", "(string) -> bytes", Cost::Encode, |a| Ok(Val::Bytes(a[0].text()?.as_bytes().into()))),
    ("duration", "(duration) -> duration", Cost::Unit, SAME),
    ("duration", "(string) -> duration", Cost::Unit, |a| {
        parsed(&a[0], ty::DURATION, |text| go_duration(text).ok().map(Val::Duration))
    }),
    // The server declares this one, and has no body for it.
    ("duration", "(int) -> duration", Cost::Unit, |_| {
        Err(format!("type conversion error from 'int' to '{}'", ty::DURATION).into())
    }),
    ("timestamp", "(timestamp) -> timestamp", Cost::Unit, SAME),
    ("timestamp", "(int) -> timestamp", Cost::Unit, |a| {
        Ok(Time::from_unix(a[0].int()?).ok_or("timestamp overflow")?.into())
    }),
    ("timestamp", "(string) -> timestamp", Cost::Unit, |a| {
        parsed(&a[0], ty::TIMESTAMP, |text| Time::parse(text).filter(|_| !text.contains(['t', 'z'])).map(Val::Time))
    }),
];

fn parsed<'a>(text: &Val, wanted: &str, parse: fn(&str) -> Option<Val<'a>>) -> Outcome<'a> {
    parse(text.text()?).ok_or_else(|| format!("type conversion error from 'string' to '{wanted}'").into())
}

fn whole(value: &Val) -> Option<i128> {
    match value {
        Val::Int(number) | Val::Duration(number) => Some((*number).into()),
        Val::Uint(number) => Some((*number).into()),
        Val::Double(number) if number.is_finite() => Some(*number as i128),
        Val::Time(time) => Some(time.unix().into()),
        _ => None,
    }
}
