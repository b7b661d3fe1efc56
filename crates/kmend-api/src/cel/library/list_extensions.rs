//! The functions that make one list from another: `ext.Lists` in cel-go. Kubernetes takes them from 1.35.

use std::cmp::Ordering;

use super::{Cost, Function, NO_BODY};
use crate::cel::depth;
use crate::cel::expression::Failure;
use crate::cel::value::{List, Outcome, Val};

/// What the macro `sortBy` stands for in the server's errors.
pub(in crate::cel) const SORT_BY: &str = "@sortByAssociatedKeys";

const SORT_SCALARS: &str = "list(int).() -> list(int); list(uint).() -> list(uint); list(double).() -> list(double); \
    list(bool).() -> list(bool); list(duration).() -> list(duration); list(timestamp).() -> list(timestamp)";
const SORT_TEXTS: &str = "list(string).() -> list(string); list(bytes).() -> list(bytes)";
/// Lists share their items, so a short one can be very long once it is flat.
const LONGEST_FLAT: usize = 1_000_000;

pub(super) const ALL: &[Function] = &[
    ("slice", "list(A).(int, int) -> list(A)", Cost::Slice, |a| slice(&a[0].list()?, a[1].int()?, a[2].int()?)),
    ("flatten", "list(list(A)).() -> list(A); list(dyn).(int) -> list(dyn)", Cost::Rebuild, |a| {
        let levels = a.get(1).map_or(Ok(1), Val::int)?.try_into().map_err(|_| "level must be non-negative")?;
        let mut flat = Vec::new();
        flatten(&a[0].list()?, levels, &mut flat)?;
        Ok(flat.into_iter().collect())
    }),
    ("sort", SORT_SCALARS, Cost::Square(20), |a| sorted(&a[0], &a[0])),
    ("sort", SORT_TEXTS, Cost::Square(21), |a| sorted(&a[0], &a[0])),
    (SORT_BY, "list(A).(list(B)) -> list(A)", Cost::Square(20), NO_BODY),
    ("lists.range", "(int) -> list(int)", Cost::Range, |a| Ok((0..a[0].int()?).map(Val::Int).collect())),
    ("reverse", "list(A).() -> list(A)", Cost::Rebuild, |a| a[0].list()?.iter().rev().collect()),
    ("distinct", "list(A).() -> list(A)", Cost::Square(20), |a| {
        let mut kept: Vec<Val> = Vec::new();
        for item in a[0].list()?.iter() {
            let item = item?;
            if !kept.iter().any(|earlier| item.equals(earlier).unwrap_or(false)) {
                kept.push(item);
            }
        }
        Ok(kept.into_iter().collect())
    }),
];

/// Whether the values of this type can be sorted.
pub(in crate::cel) fn is_ordered(type_name: &str) -> bool {
    use crate::cel::ty::{DURATION, TIMESTAMP};
    matches!(type_name, "int" | "uint" | "double" | "bool" | "string" | "bytes" | DURATION | TIMESTAMP)
}

/// The items of a list in the order of their keys. Those with equal keys keep their order.
pub(in crate::cel) fn sorted<'a>(list: &Val<'a>, keys: &Val<'a>) -> Outcome<'a> {
    let (list, keys) = (list.list()?, keys.list()?.iter().collect::<Result<Vec<_>, _>>()?);
    let wanted = keys.first().map_or("int", Val::type_name);
    if !is_ordered(wanted) {
        return Err("list elements must be comparable".into());
    }
    if keys.iter().any(|key| key.type_name() != wanted) {
        return Err("list elements must have the same type".into());
    }
    let is_nan = |key: &Val| key.double().is_ok_and(f64::is_nan);
    let by_key = |a: &Val, b: &Val| is_nan(a).cmp(&is_nan(b)).then_with(|| a.compare(b).unwrap_or(Ordering::Equal));
    let mut pairs: Vec<_> = keys.iter().zip(list.iter()).collect();
    pairs.sort_by(|a, b| by_key(a.0, b.0));
    pairs.into_iter().map(|(_, item)| item).collect()
}

fn slice<'a>(list: &List<'a>, start: i64, end: i64) -> Outcome<'a> {
    let problem = match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), Ok(end)) if start > end => "start index must be less than or equal to end index".to_owned(),
        (Ok(_), Ok(end)) if end > list.len() => format!("list is length {}", list.len()),
        (Ok(start), Ok(end)) => return (start..end).filter_map(|index| list.get(index)).collect(),
        _ => "negative indexes not supported".to_owned(),
    };
    Err(format!("cannot slice({start}, {end}), {problem}").into())
}

fn flatten<'a>(list: &List<'a>, levels: u64, flat: &mut Vec<Val<'a>>) -> Result<(), Failure> {
    for item in list.iter() {
        match item? {
            Val::List(inner) if levels > 0 => depth::deeper(|| flatten(&inner, levels - 1, flat))?,
            _ if flat.len() == LONGEST_FLAT => {
                return Err(Failure::Beyond("its lists and maps hold too much".to_owned()));
            }
            item => flat.push(item),
        }
    }
    Ok(())
}
