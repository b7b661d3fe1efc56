//! Merging a patch's objects.

use std::mem;

use foldhash::HashSet;
use kmend_schema::Type;
use serde_json::{Map, Value};

use super::directive::{Key, PATCH, RETAIN_KEYS, SET_ORDER, stripped};
use super::error::Error;
use super::list;
use super::rule::{Rule, check_alike, check_comparable};
use crate::value::drop_nulls;

type Fields = Map<String, Value>;

/// What a patch is merged into.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    /// An object: nulls and directives are carried out.
    Object,
    /// The other half of a three-way patch: they are kept for the server.
    Patch,
}

impl Target {
    pub(super) fn merge(self, map: &mut Fields, patch: &Fields, ty: &Type) -> Result<(), Error> {
        let has_directives = patch.keys().any(|key| key.starts_with('$'));
        if has_directives {
            if let Some(directive) = patch.get(PATCH) {
                *map = whole(directive, patch)?;
                return Ok(());
            }
            self.retain_keys(map, patch)?;
        }
        let mut ordered = Vec::new();
        for (key, order) in patch.iter().filter(|(key, _)| key.starts_with(SET_ORDER)) {
            let Key::SetOrder(name) = Key::read(key)? else { continue };
            if self == Target::Patch {
                map.insert(key.clone(), order.clone());
            }
            self.merge_in_order(map, name, patch.get(name), order, ty)?;
            ordered.push(name);
        }
        for (key, value) in patch {
            if matches!(Key::read(key)?, Key::Field) && !ordered.contains(&key.as_str()) {
                self.merge_field(map, key, value, ty)?;
            }
        }
        for (key, values) in patch.iter().filter(|_| has_directives) {
            match (Key::read(key)?, self) {
                (Key::DeleteFrom(name), Target::Object) => self.delete_from(map, name, values, ty)?,
                (Key::DeleteFrom(_), Target::Patch) => _ = map.insert(key.clone(), values.clone()),
                _ => {}
            }
        }
        Ok(())
    }

    fn merge_field(self, map: &mut Fields, name: &str, value: &Value, ty: &Type) -> Result<(), Error> {
        match (map.get_mut(name), value) {
            (_, Value::Null) if self == Target::Object => _ = map.remove(name),
            (Some(Value::Object(inner)), Value::Object(patch)) => match Rule::of_map(ty, name)? {
                Rule { replaces: true, .. } => inner.clone_from(patch),
                Rule { ty, .. } => self.merge(inner, patch, ty)?,
            },
            (Some(Value::Array(items)), Value::Array(patch)) => match Rule::of_list(ty, name)? {
                rule @ Rule { merges: true, .. } => *items = self.merge_list(mem::take(items), patch, None, rule)?,
                _ => items.clone_from(patch),
            },
            (place, _) => match (place, stripped(value)) {
                (_, None) => _ = map.remove(name),
                (place, Some(mut value)) => {
                    if self == Target::Object {
                        drop_nulls(&mut value);
                    }
                    match place {
                        Some(place) => *place = value,
                        None => _ = map.insert(name.into(), value),
                    }
                }
            },
        }
        Ok(())
    }

    fn merge_list(
        self,
        items: Vec<Value>,
        patch: &[Value],
        order: Option<&[Value]>,
        rule: Rule,
    ) -> Result<Vec<Value>, Error> {
        list::merge(items, patch, order, rule, &|item, patch| self.merge(item, patch, rule.ty))
    }

    fn merge_in_order(
        self,
        map: &mut Fields,
        name: &str,
        patch: Option<&Value>,
        order: &Value,
        ty: &Type,
    ) -> Result<(), Error> {
        let (order, before, patch) = (as_list(order)?, map.get(name).map(as_list), patch.map(as_list));
        let (before, patch) = (before.transpose()?, patch.transpose()?);
        let rule = Rule::of_list(ty, name)?;
        list::check_order(patch.unwrap_or_default(), order, rule)?;
        if before.is_none() && patch.is_none() {
            return Ok(());
        }
        if rule.merge_key.is_none() {
            check_comparable(order)?;
            let is_kept = |item: &&Value| before.is_some() || item.get(PATCH).is_none();
            check_comparable(patch.or(before).filter(|_| !rule.merges).into_iter().flatten().filter(is_kept))?;
        }
        if before.unwrap_or_default().is_empty() && patch.unwrap_or_default().is_empty() {
            return Err(Error::Misfit("no elements in any of the given lists".into()));
        }
        let merged = match (map.remove(name), patch) {
            (Some(Value::Array(before)), Some(patch)) if rule.merges => {
                self.merge_list(before, patch, Some(order), rule)?
            }
            (Some(Value::Array(before)), Some(patch)) => list::reorder(patch.to_vec(), order, Some(&before), rule)?,
            (Some(Value::Array(before)), None) => list::reorder(before, order, None, rule)?,
            (_, patch) => {
                list::reorder(patch.into_iter().flatten().filter_map(stripped).collect(), order, Some(&[]), rule)?
            }
        };
        map.insert(name.into(), merged.into());
        Ok(())
    }

    fn delete_from(self, map: &mut Fields, name: &str, values: &Value, ty: &Type) -> Result<(), Error> {
        match (map.get_mut(name), values) {
            (Some(Value::Array(items)), Value::Array(values)) => {
                let rule = Rule::of_list(ty, name)?;
                check_alike(items, values)?;
                if items.first().or(values.first()).is_some_and(Value::is_object) {
                    *items = self.merge_list(mem::take(items), values, None, rule)?;
                } else {
                    let unwanted: HashSet<_> = values.iter().collect();
                    items.retain(|item| !unwanted.contains(item));
                }
                Ok(())
            }
            (Some(old), _) if values.is_null() || mem::discriminant(old) == mem::discriminant(values) => {
                self.merge_field(map, name, values, ty)
            }
            _ => Ok(()),
        }
    }

    fn retain_keys(self, map: &mut Fields, patch: &Fields) -> Result<(), Error> {
        let Some(retained) = patch.get(RETAIN_KEYS) else { return Ok(()) };
        if self == Target::Patch {
            map.insert(RETAIN_KEYS.into(), retained.clone());
            return Ok(());
        }
        let malformed = || Error::Directive("retainKeys");
        let retained: HashSet<_> =
            retained.as_array().ok_or_else(malformed)?.iter().filter_map(Value::as_str).collect();
        let mut set = patch.iter().filter(|(key, value)| !value.is_null() && matches!(Key::read(key), Ok(Key::Field)));
        if set.any(|(key, _)| !retained.contains(key.as_str())) {
            return Err(malformed());
        }
        map.retain(|key, _| retained.contains(key.as_str()));
        Ok(())
    }
}

/// What an object with a `$patch` turns its target into. `delete` leaves it in place, empty.
fn whole(directive: &Value, patch: &Fields) -> Result<Fields, Error> {
    match directive.as_str() {
        Some("replace") => Ok(patch.clone().into_iter().filter(|(key, _)| key != PATCH).collect()),
        Some("delete") => Ok(Map::new()),
        _ => Err(Error::UnknownDirective(patch.clone().into())),
    }
}

fn as_list(value: &Value) -> Result<&[Value], Error> {
    value.as_array().map(Vec::as_slice).ok_or_else(|| Error::wrong_type("[]interface {}", value))
}
