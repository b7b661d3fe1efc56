//! `--sort-by`.

use std::cmp::Ordering;

use kmend_api::Quantity;
use kmend_manifest::JsonPath;
use serde_json::Value;

use crate::error::Error;

/// An order of objects by one of their values. Numbers and quantities go by size, and text with its digits as numbers.
#[derive(Clone, Debug)]
pub struct Order {
    written: String,
    path: JsonPath,
}

/// What an object is sorted by.
enum Key<'a> {
    Absent,
    Number(f64),
    Text(Vec<Run<'a>>),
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

    /// Objects without the value come first, the last of them foremost, as kubectl leaves them.
    pub(super) fn sort<T>(&self, entries: Vec<T>, object: impl Fn(&T) -> &Value) -> Result<Vec<T>, Error> {
        let fail = |cause: &dyn std::fmt::Display| Error::new(format!("cannot sort by {:?}: {cause}", self.written));
        let first = |entry| self.path.find(object(entry)).map(|found| found.first().copied());
        let values = entries.iter().map(first).collect::<Result<Vec<_>, _>>().map_err(|cause| fail(&cause))?;
        if !values.is_empty() && values.iter().all(Option::is_none) {
            return Err(fail(&"none of the objects has that field"));
        }
        if values.iter().flatten().count() < 2 && values.iter().all(Option::is_some) {
            return Ok(entries);
        }
        let as_amounts = values.iter().flatten().all(|value| amount(value).is_some());
        let keys = values.into_iter().map(|value| Key::of(value, as_amounts)).collect::<Option<Vec<_>>>();
        let keys = keys.ok_or_else(|| fail(&"only text and numbers have an order"))?;
        let mut places: Vec<usize> = (0..keys.len()).collect();
        places.sort_by(|&a, &b| keys[a].compare(&keys[b]).unwrap_or_else(|| b.cmp(&a)));
        let mut entries: Vec<Option<T>> = entries.into_iter().map(Some).collect();
        Ok(places.into_iter().filter_map(|place| entries[place].take()).collect())
    }
}

impl<'a> Key<'a> {
    fn of(value: Option<&'a Value>, as_amount: bool) -> Option<Key<'a>> {
        match value {
            None | Some(Value::Null) => Some(Key::Absent),
            Some(Value::String(text)) if !as_amount => Some(Key::Text(runs(text))),
            Some(value) => amount(value).map(Key::Number),
        }
    }

    /// `None` if both are absent.
    fn compare(&self, other: &Key) -> Option<Ordering> {
        Some(match (self, other) {
            (Key::Absent, Key::Absent) => return None,
            (Key::Number(a), Key::Number(b)) => a.total_cmp(b),
            (Key::Text(a), Key::Text(b)) => a.cmp(b),
            (Key::Absent, _) | (Key::Number(_), Key::Text(_)) => Ordering::Less,
            _ => Ordering::Greater,
        })
    }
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
