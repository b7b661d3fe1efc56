//! Functions of lists, and of lists taken as sets.

use std::cmp::Ordering;

use super::operators::add;
use super::{Cost, Function, Run};
use crate::cel::expression::Failure;
use crate::cel::value::{List, Outcome, Val};

const OF_ORDERED: &str = "list(int).() -> int; list(uint).() -> uint; list(double).() -> double; \
    list(bool).() -> bool; list(duration).() -> duration; list(timestamp).() -> timestamp; list(string).() -> string; \
    list(bytes).() -> bytes";
const IS_SORTED: &str = "list(int).() -> bool; list(uint).() -> bool; list(double).() -> bool; list(bool).() -> bool; \
    list(duration).() -> bool; list(timestamp).() -> bool; list(string).() -> bool; list(bytes).() -> bool";
const OF_TWO: &str = "(list(A), list(A)) -> bool";
const UNWRAP: Run = |a| a[0].list()?.iter().filter_map(|item| item.and_then(|item| item.inner()).transpose()).collect();

pub(super) const ALL: &[Function] = &[
    ("isSorted", IS_SORTED, Cost::Each, |a| {
        let list = a[0].list()?;
        any(list.iter().zip(list.iter().skip(1)).map(|(a, b)| Ok(a?.compare(&b?)?.is_gt())))
            .map(|found| (!found).into())
    }),
    ("sum", "list(int).() -> int", Cost::Each, |a| sum(&a[0].list()?, Val::Int(0))),
    ("sum", "list(uint).() -> uint", Cost::Each, |a| sum(&a[0].list()?, Val::Uint(0))),
    ("sum", "list(double).() -> double", Cost::Each, |a| sum(&a[0].list()?, Val::Double(0.0))),
    ("sum", "list(duration).() -> duration", Cost::Each, |a| sum(&a[0].list()?, Val::Duration(0))),
    ("min", OF_ORDERED, Cost::Each, |a| extreme(&a[0].list()?, Ordering::Less, "min")),
    ("max", OF_ORDERED, Cost::Each, |a| extreme(&a[0].list()?, Ordering::Greater, "max")),
    ("indexOf", "list(A).(A) -> int", Cost::Each, |a| position(a, 0..a[0].list()?.len())),
    ("lastIndexOf", "list(A).(A) -> int", Cost::Each, |a| position(a, (0..a[0].list()?.len()).rev())),
    ("includes", "dyn.(dyn) -> bool", Cost::Each, |a| {
        Ok(a[0].list().map_or_else(|_| a[0].equals(&a[1]), |list| list.contains(&a[1]))?.into())
    }),
    ("first", "list(A).() -> optional(A)", Cost::Unit, |a| Ok(Val::optional(a[0].list()?.iter().next().transpose()?))),
    ("last", "list(A).() -> optional(A)", Cost::Unit, |a| {
        Ok(Val::optional(a[0].list()?.iter().next_back().transpose()?))
    }),
    ("optional.unwrap", "(list(optional(A))) -> list(A)", Cost::Sweep, UNWRAP),
    ("unwrapOpt", "list(optional(A)).() -> list(A)", Cost::Sweep, UNWRAP),
    ("sets.contains", OF_TWO, Cost::Pairs(1), |a| Ok((!has_item(&a[1], false, &a[0])?).into())),
    ("sets.intersects", OF_TWO, Cost::Pairs(1), |a| Ok(has_item(&a[1], true, &a[0])?.into())),
    ("sets.equivalent", OF_TWO, Cost::Pairs(2), |a| {
        Ok((!has_item(&a[1], false, &a[0])? && !has_item(&a[0], false, &a[1])?).into())
    }),
];

fn any(mut outcomes: impl Iterator<Item = Result<bool, Failure>>) -> Result<bool, Failure> {
    outcomes.find(|outcome| !matches!(outcome, Ok(false))).unwrap_or(Ok(false))
}

/// Whether a list has an item that is in another, or one that is not.
fn has_item(list: &Val, is_inside: bool, other: &Val) -> Result<bool, Failure> {
    let other = other.list()?;
    any(list.list()?.iter().map(|item| Ok(other.contains(&item?)? == is_inside)))
}

fn sum<'a>(list: &List<'a>, zero: Val<'a>) -> Outcome<'a> {
    list.iter().reduce(|sum, item| add(&sum?, &item?)).unwrap_or(Ok(zero))
}

fn extreme<'a>(list: &List<'a>, better: Ordering, name: &str) -> Outcome<'a> {
    let best = list.iter().reduce(|best, item| {
        let (best, item) = (best?, item?);
        Ok(if item.compare(&best)? == better { item } else { best })
    });
    best.unwrap_or_else(|| Err(format!("{name} called on empty list").into()))
}

fn position<'a>(args: &[Val], indices: impl Iterator<Item = usize>) -> Outcome<'a> {
    let list = args[0].list()?;
    for index in indices {
        if list.get(index).map_or(Ok(false), |item| item?.equals(&args[1]))? {
            return Ok(Val::Int(index as i64));
        }
    }
    Ok(Val::Int(-1))
}
