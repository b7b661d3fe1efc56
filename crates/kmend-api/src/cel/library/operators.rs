//! Arithmetic, comparisons, indexing, and optional values.

use super::{Cost, Function, NO_BODY, Run};
use crate::cel::expression::Failure;
use crate::cel::value::{Outcome, Val};

const ARITHMETIC: &str = "(int, int) -> int; (uint, uint) -> uint; (double, double) -> double";
const ORDERED: &str = "(int, int) -> bool; (int, uint) -> bool; (int, double) -> bool; (uint, int) -> bool; \
    (uint, uint) -> bool; (uint, double) -> bool; (double, int) -> bool; (double, uint) -> bool; \
    (double, double) -> bool; (bool, bool) -> bool; (duration, duration) -> bool; (timestamp, timestamp) -> bool";
const ORDERED_TEXTS: &str = "(string, string) -> bool; (bytes, bytes) -> bool";
const OPTIONAL_INDEX: &str = "(list(A), int) -> optional(A); (map(A, B), A) -> optional(B)";
const INDEX_OF_OPTIONAL: &str = "(optional(list(A)), int) -> optional(A); (optional(map(A, B)), A) -> optional(B)";

const LESS: Run = |a| Ok(a[0].compare(&a[1])?.is_lt().into());
const AT_MOST: Run = |a| Ok(a[0].compare(&a[1])?.is_le().into());
const GREATER: Run = |a| Ok(a[0].compare(&a[1])?.is_gt().into());
const AT_LEAST: Run = |a| Ok(a[0].compare(&a[1])?.is_ge().into());
pub(super) const ALL: &[Function] = &[
    ("_==_", "(A, A) -> bool", Cost::Equal, |a| Ok(a[0].equals(&a[1])?.into())),
    ("_!=_", "(A, A) -> bool", Cost::Compare, |a| Ok((!a[0].equals(&a[1])?).into())),
    ("_<_", ORDERED, Cost::Unit, LESS),
    ("_<_", ORDERED_TEXTS, Cost::Compare, LESS),
    ("_<=_", ORDERED, Cost::Unit, AT_MOST),
    ("_<=_", ORDERED_TEXTS, Cost::Compare, AT_MOST),
    ("_>_", ORDERED, Cost::Unit, GREATER),
    ("_>_", ORDERED_TEXTS, Cost::Compare, GREATER),
    ("_>=_", ORDERED, Cost::Unit, AT_LEAST),
    ("_>=_", ORDERED_TEXTS, Cost::Compare, AT_LEAST),
    ("!_", "(bool) -> bool", Cost::Unit, |a| Ok((!a[0].bool()?).into())),
    ("_?_:_", "(bool, A, A) -> A", Cost::Unit, NO_BODY),
    ("-_", "(int) -> int", Cost::Unit, |a| Ok(a[0].int()?.checked_neg().ok_or("integer overflow")?.into())),
    ("-_", "(double) -> double", Cost::Unit, |a| Ok((-a[0].double()?).into())),
    ("_+_", ARITHMETIC, Cost::Unit, |a| add(&a[0], &a[1])),
    ("_-_", ARITHMETIC, Cost::Unit, |a| arithmetic(&a[0], &a[1], i128::checked_sub, |a, b| a - b)),
    ("_*_", ARITHMETIC, Cost::Unit, |a| arithmetic(&a[0], &a[1], i128::checked_mul, |a, b| a * b)),
    ("_/_", ARITHMETIC, Cost::Unit, |a| {
        arithmetic(&a[0], divisor(&a[1], "division")?, i128::checked_div, |a, b| a / b)
    }),
    ("_%_", "(int, int) -> int; (uint, uint) -> uint", Cost::Unit, |a| {
        arithmetic(&a[0], divisor(&a[1], "modulus")?, i128::checked_rem, |a, b| a % b)
    }),
    ("_+_", "(string, string) -> string", Cost::Concat, |a| Ok([a[0].text()?, a[1].text()?].concat().into())),
    ("_+_", "(bytes, bytes) -> bytes", Cost::Concat, |a| {
        Ok(Val::Bytes([a[0].bytes()?, a[1].bytes()?].concat().into()))
    }),
    ("_+_", "(list(A), list(A)) -> list(A)", Cost::Append, |a| Ok(a[0].list()?.plus(a[1].list()?)?.into())),
    ("@in", "(A, list(A)) -> bool", Cost::Member, |a| Ok(a[1].list()?.contains(&a[0])?.into())),
    ("@in", "(A, map(A, B)) -> bool", Cost::Unit, |a| Ok(a[1].get(&a[0])?.is_some().into())),
    ("_[_]", "(list(A), int) -> A; (map(A, B), A) -> B", Cost::Unit, NO_BODY),
    ("_[_]", INDEX_OF_OPTIONAL, Cost::Unit, NO_BODY),
    ("_[?_]", OPTIONAL_INDEX, Cost::Unit, NO_BODY),
    ("_[?_]", INDEX_OF_OPTIONAL, Cost::Unit, NO_BODY),
    ("size", "(string) -> int; string.() -> int", Cost::Unit, |a| Ok(Val::Int(a[0].text()?.chars().count() as i64))),
    (
        "size",
        "(list(A)) -> int; list(A).() -> int; (map(A, B)) -> int; map(A, B).() -> int; (bytes) -> int; bytes.() -> int",
        Cost::Unit,
        |a| Ok(Val::Int(a[0].weight() as i64)),
    ),
    ("optional.of", "(A) -> optional(A)", Cost::Unit, |a| Ok(Val::optional(Some(a[0].clone())))),
    ("optional.ofNonZeroValue", "(A) -> optional(A)", Cost::Unit, |a| {
        Ok(Val::optional((!is_zero(&a[0])).then(|| a[0].clone())))
    }),
    ("optional.none", "() -> optional(A)", Cost::Unit, |_| Ok(Val::Optional(None))),
    ("hasValue", "optional(A).() -> bool", Cost::Unit, |a| Ok(a[0].inner()?.is_some().into())),
    ("value", "optional(A).() -> A", Cost::Unit, |a| Ok(a[0].inner()?.ok_or("optional.none() dereference")?)),
    ("or", "optional(A).(optional(A)) -> optional(A)", Cost::Unit, NO_BODY),
    ("orValue", "optional(A).(A) -> A", Cost::Unit, NO_BODY),
];

fn arithmetic<'a>(a: &Val, b: &Val, whole: fn(i128, i128) -> Option<i128>, float: fn(f64, f64) -> f64) -> Outcome<'a> {
    match (a, b) {
        (Val::Int(a), Val::Int(b)) => Ok(Val::Int(int(whole((*a).into(), (*b).into()))?)),
        (Val::Uint(a), Val::Uint(b)) => Ok(Val::Uint(uint(whole((*a).into(), (*b).into()))?)),
        _ => Ok(float(a.double()?, b.double()?).into()),
    }
}

pub(super) fn add<'a>(a: &Val, b: &Val) -> Outcome<'a> {
    match (a, b) {
        (Val::Duration(a), Val::Duration(b)) => Ok(Val::Duration(int(Some(i128::from(*a) + i128::from(*b)))?)),
        _ => arithmetic(a, b, i128::checked_add, |a, b| a + b),
    }
}

pub(super) fn int(number: Option<i128>) -> Result<i64, Failure> {
    Ok(number.and_then(|number| number.try_into().ok()).ok_or("integer overflow")?)
}

pub(super) fn uint(number: Option<i128>) -> Result<u64, Failure> {
    Ok(number.and_then(|number| number.try_into().ok()).ok_or("unsigned integer overflow")?)
}

fn divisor<'v, 'a>(value: &'v Val<'a>, operation: &str) -> Result<&'v Val<'a>, Failure> {
    if matches!(value, Val::Int(0) | Val::Uint(0)) { Err(format!("{operation} by zero").into()) } else { Ok(value) }
}

/// What is neither a list nor a map has no keys.
fn look_up<'a>(holder: &Val<'a>, key: &Val) -> Result<Option<Val<'a>>, Failure> {
    let (Val::List(list), key) = (holder, key.as_index()?) else { return holder.get(key) };
    let index = match *key {
        Val::Int(index) => index,
        Val::Uint(index) => index as i64,
        Val::Double(index) if index.fract() == 0.0 => index as i64,
        Val::Double(index) => return Err(format!("unsupported index value {index} in list").into()),
        _ => return Err(format!("unsupported index type '{}' in list", key.type_name()).into()),
    };
    usize::try_from(index).ok().and_then(|index| list.get(index)).transpose()
}

/// `holder[key]`, which takes values of any types.
pub(in crate::cel) fn index<'a>(holder: &Val<'a>, key: &Val) -> Outcome<'a> {
    let problem = match holder {
        Val::Optional(_) => return optional_index(holder, key),
        Val::List(_) => "index out of bounds",
        _ => "no such key",
    };
    look_up(holder, key)?.map_or_else(|| Err(format!("{problem}: {}", key.spelt()?).into()), Ok)
}

/// `holder[?key]`.
pub(in crate::cel) fn optional_index<'a>(holder: &Val<'a>, key: &Val) -> Outcome<'a> {
    let holder = holder.inner().unwrap_or_else(|_| Some(holder.clone()));
    Ok(Val::optional(holder.map_or(Ok(None), |holder| look_up(&holder, key))?))
}

fn is_zero(value: &Val) -> bool {
    match value {
        Val::Null | Val::Bool(false) | Val::Int(0) | Val::Uint(0) | Val::Double(0.0) | Val::Duration(0) => true,
        Val::Time(time) => time.utc() == jiff::civil::date(1, 1, 1).at(0, 0, 0, 0),
        _ => value.weight() == 0,
    }
}
