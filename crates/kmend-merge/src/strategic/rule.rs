//! What a type says of how one of its fields is patched.

use kmend_manifest::to_go_text;
use kmend_schema::{Field, Shape, Type};
use serde_json::Value;

use super::error::Error;
use crate::json::{Entries, Json, View};
use crate::value::{go_type, quoted};

#[derive(Clone, Copy)]
pub(super) struct Rule<'a> {
    /// The type of the field's value or, for a list, of its items.
    pub(super) ty: &'a Type,
    pub(super) merges: bool,
    pub(super) replaces: bool,
    pub(super) retains_keys: bool,
    pub(super) merge_key: Option<&'a str>,
}

impl<'a> Rule<'a> {
    pub(super) fn of_map(parent: &'a Type, name: &str) -> Result<Rule<'a>, Error> {
        let field = parent.field(name);
        // Built-in types hold raw JSON in a struct, inside which nothing can be looked up.
        let is_raw = matches!(parent.shape(), Shape::Any { .. }) && !parent.name().is_empty();
        let ty = field.map(Field::ty).or_else(|| parent.child(name)).filter(|_| !is_raw).ok_or_else(|| {
            let (parent, name) = (parent.short_name(), quoted(name));
            Error::Misfit(format!("unable to find api field in struct {parent} for the json field {name}"))
        })?;
        Ok(Rule {
            ty,
            merges: field.is_some_and(Field::patch_merges),
            replaces: field.is_some_and(Field::patch_replaces),
            retains_keys: field.is_some_and(Field::patch_retains_keys),
            merge_key: field.and_then(Field::merge_key),
        })
    }

    pub(super) fn of_list(parent: &'a Type, name: &str) -> Result<Rule<'a>, Error> {
        let rule = Rule::of_map(parent, name)?;
        let ty = rule.ty.item().ok_or_else(|| Error::Misfit(format!("expected slice or array type for {name}")))?;
        Ok(Rule { ty, ..rule })
    }

    /// What tells an item from its neighbours: its merge key's value, or else itself.
    pub(super) fn key<'v, V: Json>(&self, item: &'v V) -> Result<&'v V, Error> {
        match (self.merge_key, item.view()) {
            (Some(key), View::Object(map)) => {
                map.get(key).ok_or_else(|| Error::NoMergeKey { item: item.to_value().into_owned(), key: key.into() })
            }
            (Some(_), _) => Err(Error::wrong_type("map[string]interface {}", item)),
            (None, View::Object(_)) => {
                Err(Error::Misfit(format!("cannot merge lists without merge key for {}", self.ty.short_name())))
            }
            (None, _) => Ok(item),
        }
    }
}

/// Only plain values can serve as keys.
pub(super) fn check_comparable<'v, V: Json>(keys: impl IntoIterator<Item = &'v V>) -> Result<(), Error> {
    keys.into_iter()
        .find(|key| !key.is_flat())
        .map_or(Ok(()), |key| Err(Error::Incomparable(key.to_value().into_owned())))
}

/// Two lists can be merged if all their items are of one type, and that is not a list.
pub(super) fn check_alike<V: Json>(left: &[V], right: &[V]) -> Result<(), Error> {
    let mut items = left.iter().chain(right);
    match items.next() {
        Some(first) if first.as_array().is_some() => Err(Error::ListOfLists),
        Some(first) if first.is_null() || items.any(|item| go_type(item) != go_type(first)) => {
            let both = Value::from([left, right].map(to_value));
            Err(Error::Misfit(format!("list element types are not identical: {}", to_go_text(&both))))
        }
        _ => Ok(()),
    }
}

/// A list, for an error.
pub(super) fn to_value<V: Json>(items: &[V]) -> Value {
    items.iter().map(|item| item.to_value().into_owned()).collect()
}
