//! What a type says of how one of its fields is patched.

use kmend_manifest::to_go_text;
use kmend_schema::{Field, Shape, Type};
use serde_json::Value;

use super::error::Error;
use crate::value::{go_type, is_flat, quoted};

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
    pub(super) fn key<'v>(&self, item: &'v Value) -> Result<&'v Value, Error> {
        match (self.merge_key, item) {
            (Some(key), Value::Object(map)) => {
                map.get(key).ok_or_else(|| Error::NoMergeKey { item: item.clone(), key: key.into() })
            }
            (Some(_), _) => Err(Error::wrong_type("map[string]interface {}", item)),
            (None, Value::Object(_)) => {
                Err(Error::Misfit(format!("cannot merge lists without merge key for {}", self.ty.short_name())))
            }
            (None, _) => Ok(item),
        }
    }
}

/// Only plain values can serve as keys.
pub(super) fn check_comparable<'v>(keys: impl IntoIterator<Item = &'v Value>) -> Result<(), Error> {
    keys.into_iter().find(|key| !is_flat(key)).map_or(Ok(()), |key| Err(Error::Incomparable(key.clone())))
}

/// Two lists can be merged if all their items are of one type, and that is not a list.
pub(super) fn check_alike(left: &[Value], right: &[Value]) -> Result<(), Error> {
    let mut items = left.iter().chain(right);
    match items.next() {
        Some(Value::Array(_)) => Err(Error::ListOfLists),
        Some(first) if first.is_null() || items.any(|item| go_type(item) != go_type(first)) => {
            let both = Value::from([left, right].map(Value::from));
            Err(Error::Misfit(format!("list element types are not identical: {}", to_go_text(&both))))
        }
        _ => Ok(()),
    }
}
