//! What a template selects.

use std::cmp::Ordering;
use std::sync::LazyLock;

use serde_json::Value;

use super::error::JsonPathError;
use super::parse::{Part, Selector, Slice};
use super::text::to_go_text;
use crate::json::write::sorted;

/// To kubectl, the children of a string are its bytes.
static BYTES: LazyLock<Vec<Value>> = LazyLock::new(|| (0..=u8::MAX).map(Value::from).collect());

pub(super) type Found<'a> = Vec<&'a Value>;

fn mismatch<T>(message: impl Into<String>) -> Result<T, JsonPathError> {
    Err(JsonPathError::Mismatch(message.into()))
}

pub(super) struct Search {
    allow_missing_keys: bool,
    /// How many more values it may pass through.
    allowance: usize,
}

impl Search {
    pub(super) fn new(allow_missing_keys: bool, allowance: usize) -> Self {
        Self { allow_missing_keys, allowance }
    }

    pub(super) fn parts<'a>(
        &mut self,
        parts: &'a [Part],
        current: &'a Value,
        groups: &mut Vec<Found<'a>>,
    ) -> Result<(), JsonPathError> {
        for part in parts {
            match part {
                Part::Print(selectors) => groups.push(self.expression(selectors, vec![current])?),
                Part::Range { over, body, closed } => {
                    let items = self.expression(over, vec![current])?;
                    // kubectl tries the body even on an empty range, where a missing key can still fail.
                    if items.is_empty() {
                        self.parts(body, &Value::Null, &mut Vec::new())?;
                    }
                    for item in items.into_iter().chain((!closed).then_some(current)) {
                        self.parts(body, item, groups)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn expression<'a>(&mut self, selectors: &'a [Selector], mut found: Found<'a>) -> Result<Found<'a>, JsonPathError> {
        self.spend(8)?;
        for selector in selectors {
            found = self.select(selector, &found)?;
        }
        Ok(found)
    }

    fn spend(&mut self, values: usize) -> Result<(), JsonPathError> {
        self.allowance = self.allowance.checked_sub(values).ok_or(JsonPathError::TooMany)?;
        Ok(())
    }

    fn select<'a>(&mut self, selector: &'a Selector, values: &[&'a Value]) -> Result<Found<'a>, JsonPathError> {
        let mut found = Vec::new();
        match selector {
            Selector::Word(word) => return Err(JsonPathError::Syntax(format!("unrecognized identifier {word}"))),
            Selector::Literal(text @ Value::String(_)) => return Ok(vec![text]),
            Selector::Union(members) => {
                for member in members {
                    self.spend(values.len())?;
                    found.extend(self.expression(member, values.to_vec())?);
                }
                return Ok(found);
            }
            _ => {}
        }
        for &value in values {
            let before = found.len();
            match selector {
                Selector::Key(key) => found.extend(value.get(key)),
                Selector::Children => found.extend(children(value)),
                Selector::Descendants => descend(value, &mut found),
                Selector::Slice(_) if value.is_null() => {}
                Selector::Slice(slice) => {
                    found.extend(cut(value, *slice)?);
                    // One empty slice hides those of all later lists (case yaml/jsonpath).
                    if found.len() == before {
                        break;
                    }
                }
                Selector::Filter(left, comparison) => {
                    let Value::Array(items) = value else {
                        return mismatch(format!("{} is not array or slice and cannot be filtered", to_go_text(value)));
                    };
                    for item in items {
                        found.extend(self.passes(item, left, comparison.as_ref())?.then_some(item));
                    }
                }
                Selector::Literal(literal) => found.push(literal),
                Selector::Word(_) | Selector::Union(_) => {}
            }
            self.spend(found.len() - before)?;
        }
        match selector {
            Selector::Key(key) if found.is_empty() && !values.is_empty() && !self.allow_missing_keys => {
                Err(JsonPathError::MissingKey(key.clone()))
            }
            _ => Ok(found),
        }
    }

    fn passes(
        &mut self,
        item: &Value,
        left: &[Selector],
        comparison: Option<&(String, Vec<Selector>)>,
    ) -> Result<bool, JsonPathError> {
        let Some((operator, right)) = comparison else {
            return match self.expression(left, vec![item]) {
                Ok(found) => Ok(!found.is_empty()),
                Err(JsonPathError::MissingKey(_)) => Ok(false),
                Err(JsonPathError::TooMany) => Err(JsonPathError::TooMany),
                Err(_) => Ok(true),
            };
        };
        let mut operand = |selectors| match self.expression(selectors, vec![item])?[..] {
            [] => Ok(None),
            [one] => Ok(Some(one)),
            _ => mismatch("can only compare one element at a time"),
        };
        let Some(left) = operand(left)? else { return Ok(false) };
        operand(right)?.map_or(Ok(false), |right| compare(left, operator, right))
    }
}

fn children(value: &Value) -> Found<'_> {
    match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(map) => sorted(map).into_iter().map(|(_, value)| value).collect(),
        Value::String(text) => text.bytes().map(|byte| &BYTES[usize::from(byte)]).collect(),
        _ => Vec::new(),
    }
}

/// Gathers `value` and all below it, but only those that have children.
fn descend<'a>(value: &'a Value, found: &mut Found<'a>) {
    if let Value::String(text) = value {
        return found.extend((!text.is_empty()).then_some(value));
    }
    let below = children(value);
    found.extend((!below.is_empty()).then_some(value));
    below.into_iter().for_each(|child| descend(child, found));
}

fn cut(value: &Value, slice: Slice) -> Result<Found<'_>, JsonPathError> {
    let items = match value {
        Value::Array(items) => items,
        Value::Object(_) => return mismatch("map[string]interface {} is not array or slice"),
        Value::String(_) => return mismatch("string is not array or slice"),
        Value::Number(number) if number.is_f64() => return mismatch("float64 is not array or slice"),
        Value::Number(_) => return mismatch("int64 is not array or slice"),
        _ => return mismatch("bool is not array or slice"),
    };
    let length = items.len() as i64;
    let from_start = |index: i64| if index < 0 { index + length } else { index };
    let start = from_start(slice.start);
    let end = if slice.single { start.saturating_add(1) } else { slice.end.map_or(length, from_start) };
    let out_of_bounds = |index| mismatch(format!("array index out of bounds: index {index}, length {length}"));
    match slice.step.unwrap_or(1) {
        _ if start == end => Ok(Vec::new()),
        _ if !(0..length).contains(&start) => out_of_bounds(start),
        _ if !(0..=length).contains(&end) => out_of_bounds(end.saturating_sub(1)),
        _ if start > end => mismatch(format!("starting index {start} is greater than ending index {end}")),
        ..=0 => mismatch("step must be > 0"),
        step => Ok(items[start as usize..end as usize].iter().step_by(step as usize).collect()),
    }
}

/// Compares scalars of one type. An integer and a float are of two.
fn compare(left: &Value, operator: &str, right: &Value) -> Result<bool, JsonPathError> {
    let holds = match operator {
        "==" => Ordering::is_eq,
        "!=" => Ordering::is_ne,
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return Err(JsonPathError::Syntax(format!("unrecognized filter operator {operator}"))),
    };
    let is_scalar = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
    let order = match (left, right) {
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) if !a.is_f64() && !b.is_f64() => a.as_i128().cmp(&b.as_i128()),
        (Value::Number(a), Value::Number(b)) if a.is_f64() && b.is_f64() => {
            a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal)
        }
        (Value::Bool(a), Value::Bool(b)) if matches!(operator, "==" | "!=") => a.cmp(b),
        (Value::Bool(_), Value::Bool(_)) => return mismatch("invalid type for comparison"),
        _ if is_scalar(left) && is_scalar(right) => return mismatch("incompatible types for comparison"),
        _ => return mismatch("invalid type for comparison"),
    };
    Ok(holds(order))
}
