//! The way from an object's root to one of its fields.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use kmend_manifest::write_json_string;
use kmend_schema::{Field, List, ListKind, Name, Type};
use serde_json::Value;

use super::form::Form;
use crate::json::{Json, Key, View};
use crate::value::shown;

/// One step down: to a field of an object, or to an item of a list.
///
/// It displays as in a server's messages: `.image`, `[name="app"]`, `[="foregroundDeletion"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    pub(super) by: By,
    /// A field's name, or else canonical JSON, so that equal steps have equal text.
    pub(super) text: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum By {
    Name,
    Keys,
    Value,
    Index,
}

/// Why a list's item cannot be told from its neighbours.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Nameless {
    #[error("associative list with keys may not have a null element")]
    NullAmongKeyed,
    #[error("associative list with keys may not have non-map elements")]
    NoMap,
    #[error(
        "associative list with keys has an element that omits all key fields [{0}] \
         (and doesn't have default values for any key fields)"
    )]
    NoKey(String),
    #[error("associative list without keys has an element that's a map type")]
    MapInSet,
    #[error("not supported: associative list with lists as elements")]
    ListInSet,
    #[error("associative list without keys has an element that's an explicit null")]
    NullInSet,
}

impl Step {
    /// The step to a field, or to a map's key.
    pub fn field(name: &str) -> Step {
        Step { by: By::Name, text: name.into() }
    }

    /// The step to this item of a list of type `list`. `None` if that list is owned whole, or the item lacks its keys.
    pub fn item(item: &Value, list: &Type) -> Option<Step> {
        Step::of_item(item, list)
    }

    #[inline]
    pub(crate) fn key(key: &impl Key) -> Step {
        Step { by: By::Name, text: key.to_name() }
    }

    pub(crate) fn of_item(item: &impl Json, list: &Type) -> Option<Step> {
        match Form::of(list, item) {
            Form::Items(list) => Step::to_item(item, list).ok(),
            _ => None,
        }
    }

    /// The field's name, unless the step leads to an item.
    pub fn name(&self) -> Option<&str> {
        self.field_name().map(Name::as_str)
    }

    #[inline]
    pub(crate) fn field_name(&self) -> Option<&Name> {
        (self.by == By::Name).then_some(&self.text)
    }

    /// What picks the item out: an object of its keys, or its value in a set. `None` for a field.
    pub fn selector(&self) -> Option<Value> {
        (self.by != By::Name).then(|| serde_json::from_str(&self.text).unwrap_or_default())
    }

    pub(crate) fn to_item<V: Json>(item: &V, list: &List) -> Result<Step, Nameless> {
        match (list.kind(), item.view()) {
            (ListKind::Map, View::Object(_)) => Step::by_keys(item, list),
            (ListKind::Map, View::Null) => Err(Nameless::NullAmongKeyed),
            (ListKind::Map, _) => Err(Nameless::NoMap),
            (_, View::Object(_)) => Err(Nameless::MapInSet),
            (_, View::Array(_)) => Err(Nameless::ListInSet),
            (_, View::Null) => Err(Nameless::NullInSet),
            _ => Ok(Step { by: By::Value, text: item.to_json().into() }),
        }
    }

    fn by_keys<V: Json>(item: &V, list: &List) -> Result<Step, Nameless> {
        let mut json = Vec::with_capacity(64);
        let write = |key| {
            let default = || Some(Cow::Owned(V::from(list.item().field(key).and_then(Field::default)?)));
            let Some(value) = item.get(key).map(Cow::Borrowed).or_else(default) else { return };
            json.push(if json.is_empty() { b'{' } else { b',' });
            write_json_string(&mut json, key);
            json.push(b':');
            value.write(&mut json);
        };
        if list.keys().is_sorted() {
            list.keys().for_each(write);
        } else {
            list.keys().collect::<BTreeSet<_>>().into_iter().for_each(write);
        }
        if json.is_empty() {
            return Err(Nameless::NoKey(list.keys().map(crate::value::quoted).collect::<Vec<_>>().join(" ")));
        }
        json.push(b'}');
        Ok(Step { by: By::Keys, text: str::from_utf8(&json).unwrap_or_default().into() })
    }

    /// The order of a server's messages, in which port 80 comes before port 443.
    pub(crate) fn by_meaning(&self, other: &Step) -> Ordering {
        match (self.selector(), other.selector()) {
            (Some(a), Some(b)) if self.by == other.by => rank(&a, &b).then_with(|| self.cmp(other)),
            _ => self.cmp(other),
        }
    }
}

fn rank(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal),
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Object(a), Value::Object(b)) => a
            .iter()
            .zip(b)
            .map(|(a, b)| a.0.cmp(b.0).then_with(|| rank(a.1, b.1)))
            .find(|order| order.is_ne())
            .unwrap_or(a.len().cmp(&b.len())),
        _ => (b.is_number(), b.is_string()).cmp(&(a.is_number(), a.is_string())),
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.by, self.selector()) {
            (By::Keys, Some(Value::Object(keys))) => {
                let pairs: Vec<_> = keys.iter().map(|(key, value)| format!("{key}={}", shown(value))).collect();
                write!(f, "[{}]", pairs.join(","))
            }
            (By::Value, Some(value)) => write!(f, "[={}]", shown(&value)),
            (By::Name, _) => write!(f, ".{}", self.text),
            _ => write!(f, "[{}]", self.text),
        }
    }
}

/// The steps from an object's root to a field. It displays as `.spec.containers[name="app"].image`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub(crate) Vec<Step>);

impl Path {
    /// The path through these fields, such as `spec.replicas`.
    pub fn dotted(names: &str) -> Path {
        names.split('.').filter(|name| !name.is_empty()).map(Step::field).collect()
    }

    /// Its steps, outermost first.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The path one step further down.
    #[must_use]
    pub fn join(&self, step: Step) -> Path {
        self.0.iter().cloned().chain([step]).collect()
    }

    /// What `object`, of type `ty`, holds at this path.
    pub fn find<'a>(&self, object: &'a Value, ty: &Type) -> Option<&'a Value> {
        let found = self.0.iter().try_fold((object, ty), |(value, ty), step| match step.name() {
            Some(name) => Some((value.get(name)?, ty.child(name)?)),
            None => {
                let mut items = value.as_array()?.iter();
                Some((items.find(|item| Step::item(item, ty).as_ref() == Some(step))?, ty.item()?))
            }
        });
        found.map(|(value, _)| value)
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Path {
        Path(steps.into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| step.fmt(f))
    }
}
