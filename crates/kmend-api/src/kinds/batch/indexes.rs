//! Lists of a Job's indexes, such as `1,3-5`.

use std::ops::RangeInclusive;

use crate::go::Quoted;

/// The ranges of a list, whose numbers must rise and stay below `completions`.
pub(super) fn parse(list: &str, completions: i64) -> Result<Vec<RangeInclusive<i64>>, String> {
    let index = |text: &str| match text.parse::<i64>() {
        Ok(index) if index < completions => Ok(index),
        Ok(_) => Err(format!("too large index: {}", Quoted(text))),
        Err(_) => Err(format!("cannot convert string to integer for index: {}", Quoted(text))),
    };
    let rising = |before: i64, after: i64| match before < after {
        true => Ok(after),
        false => Err(format!("non-increasing order, previous: {before}, current: {after}")),
    };
    let mut ranges: Vec<RangeInclusive<i64>> = Vec::new();
    for part in list.split(',').filter(|_| !list.is_empty()) {
        let range = match part.split('-').collect::<Vec<_>>()[..] {
            [only] => index(only).map(|only| only..=only)?,
            [first, last] => index(first).and_then(|first| Ok(first..=rising(first, index(last)?)?))?,
            _ => {
                return Err(format!(
                    "the fragment {} violates the requirement that an index interval can have at most \
                     two parts separated by '-'",
                    Quoted(part)
                ));
            }
        };
        ranges.last().map(|before| rising(*before.end(), *range.start())).transpose()?;
        ranges.push(range);
    }
    Ok(ranges)
}

/// The lowest index that two lists share.
pub(super) fn first_shared(a: &[RangeInclusive<i64>], b: &[RangeInclusive<i64>]) -> Option<i64> {
    a.iter().find_map(|range| {
        let next = b.get(b.partition_point(|other| other.end() < range.start()))?;
        (next.start() <= range.end()).then(|| *next.start().max(range.start()))
    })
}
