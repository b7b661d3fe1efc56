//! `--sort-by`.

use std::cmp::Ordering;
use std::fmt::Display;

use kmend_api::Quantity;
use kmend_manifest::{JsonPath, JsonPathError};
use serde_json::Value;

use crate::error::Error;

/// An order of objects by one of their values. Numbers and quantities go by size, and text with its digits as numbers.
#[derive(Clone, Debug)]
pub struct Order {
    written: String,
    path: JsonPath,
}

/// A stretch of digits, or any other byte.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Run<'a> {
    Digits { length: usize, digits: &'a [u8], zeros: usize },
    Other(u8),
}

impl Order {
    /// The order by the first value at a JSONPath, such as `.metadata.name`.
    pub fn by(path: &str) -> Result<Order, Error> {
        let unreadable = |cause| Error::new(format!("cannot sort by {path:?}: {cause}"));
        Ok(Order { written: path.to_owned(), path: JsonPath::parse_relaxed(path).map_err(unreadable)? })
    }

    /// Fails if there are objects, and none of them has the value.
    pub(super) fn check<'v>(&self, objects: impl IntoIterator<Item = &'v Value>) -> Result<(), Error> {
        let mut lacks =
            objects.into_iter().map(|object| self.path.find(object).is_ok_and(|found| found.is_empty())).peekable();
        match lacks.peek().is_some() && lacks.all(|lacks| lacks) {
            true => Err(self.failure("none of the objects has that field")),
            false => Ok(()),
        }
    }

    /// Objects without the value come first, the last of them foremost, as kubectl leaves them.
    pub(super) fn sort<T>(&self, entries: Vec<T>, object: impl Fn(&T) -> &Value) -> Result<Vec<T>, Error> {
        if entries.len() < 2 {
            return Ok(entries);
        }
        let first = |entry| Ok(self.path.find(object(entry))?.first().copied().filter(|value| !value.is_null()));
        let values = entries
            .iter()
            .map(first)
            .collect::<Result<Vec<_>, JsonPathError>>()
            .map_err(|cause| self.failure(cause))?;
        let places = places(&values, amount, f64::total_cmp)
            .or_else(|| places(&values, |value| value.as_str().map(runs), Vec::cmp))
            .ok_or_else(|| self.failure("only text and numbers have an order, each among its own"))?;
        let mut entries: Vec<Option<T>> = entries.into_iter().map(Some).collect();
        Ok(places.into_iter().filter_map(|place| entries[place].take()).collect())
    }

    fn failure(&self, cause: impl Display) -> Error {
        Error::new(format!("cannot sort by {:?}: {cause}", self.written))
    }
}

/// The values' places in sorted order, if every value has a key.
fn places<'v, K>(
    values: &[Option<&'v Value>],
    key: impl Fn(&'v Value) -> Option<K>,
    compare: impl Fn(&K, &K) -> Ordering,
) -> Option<Vec<usize>> {
    let present = values.iter().enumerate().filter_map(|(place, value)| value.map(|value| (place, value)));
    let mut keyed = present.map(|(place, value)| Some((place, key(value)?))).collect::<Option<Vec<_>>>()?;
    keyed.sort_by(|(_, a), (_, b)| compare(a, b));
    let absent = (0..values.len()).rev().filter(|&place| values[place].is_none());
    Some(absent.chain(keyed.into_iter().map(|(place, _)| place)).collect())
}

fn amount(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse::<Quantity>().ok().map(Quantity::to_f64))
}

fn runs<'a>(text: &'a str) -> Vec<Run<'a>> {
    let stretches = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let run = |stretch: &'a [u8]| match stretch {
        &[byte] if !byte.is_ascii_digit() => Run::Other(byte),
        all => {
            let zeros = all.iter().take_while(|&&digit| digit == b'0').count();
            Run::Digits { length: all.len() - zeros, digits: &all[zeros..], zeros }
        }
    };
    stretches.map(run).collect()
}
