//! Merging a patch's objects.

use std::mem;

use foldhash::HashSet;
use kmend_schema::Type;

use super::directive::{Key, PATCH, RETAIN_KEYS, SET_ORDER, stripped};
use super::error::Error;
use super::list;
use super::rule::{Rule, check_alike, check_comparable};
use crate::json::{Entries, Json, Parts, View};
use crate::value::drop_nulls;

/// What a patch is merged into.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    /// An object: nulls and directives are carried out.
    Object,
    /// The other half of a three-way patch: they are kept for the server.
    Patch,
}

impl Target {
    pub(super) fn merge<V: Json>(self, map: &mut V::Map, patch: &V::Map, ty: &Type) -> Result<(), Error> {
        let has_directives = patch.iter().any(|(key, _)| key.starts_with('$'));
        if has_directives {
            if let Some(directive) = patch.get(PATCH) {
                *map = whole(directive, patch)?;
                return Ok(());
            }
            self.retain_keys::<V>(map, patch)?;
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
        for (key, value) in patch.iter() {
            if matches!(Key::read(key)?, Key::Field) && !ordered.contains(&&**key) {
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

    fn merge_field<V: Json>(self, map: &mut V::Map, name: &str, value: &V, ty: &Type) -> Result<(), Error> {
        match (map.get_mut(name).map(V::parts), value.view()) {
            (_, View::Null) if self == Target::Object => _ = map.remove(name),
            (Some(Parts::Object(inner)), View::Object(patch)) => match Rule::of_map(ty, name)? {
                Rule { replaces: true, .. } => inner.clone_from(patch),
                Rule { ty, .. } => self.merge::<V>(inner, patch, ty)?,
            },
            (Some(Parts::Array(items)), View::Array(patch)) => match Rule::of_list(ty, name)? {
                rule @ Rule { merges: true, .. } => *items = self.merge_list(mem::take(items), patch, None, rule)?,
                _ => patch.clone_into(items),
            },
            _ => match stripped(value) {
                None => _ = map.remove(name),
                Some(mut value) => {
                    if self == Target::Object {
                        drop_nulls(&mut value);
                    }
                    map.insert(name.into(), value);
                }
            },
        }
        Ok(())
    }

    fn merge_list<V: Json>(self, items: Vec<V>, patch: &[V], order: Option<&[V]>, rule: Rule) -> Result<Vec<V>, Error> {
        list::merge(items, patch, order, rule, &|item, patch| self.merge::<V>(item, patch, rule.ty))
    }

    fn merge_in_order<V: Json>(
        self,
        map: &mut V::Map,
        name: &str,
        patch: Option<&V>,
        order: &V,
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
            let is_kept = |item: &&V| before.is_some() || item.get(PATCH).is_none();
            check_comparable(patch.or(before).filter(|_| !rule.merges).into_iter().flatten().filter(is_kept))?;
        }
        if before.unwrap_or_default().is_empty() && patch.unwrap_or_default().is_empty() {
            return Err(Error::Misfit("no elements in any of the given lists".into()));
        }
        let before = map.remove(name).map(|mut list| match list.parts() {
            Parts::Array(items) => mem::take(items),
            _ => Vec::new(),
        });
        let merged = match (before, patch) {
            (Some(before), Some(patch)) if rule.merges => self.merge_list(before, patch, Some(order), rule)?,
            (Some(before), Some(patch)) => list::reorder(patch.to_vec(), order, Some(&before), rule)?,
            (Some(before), None) => list::reorder(before, order, None, rule)?,
            (_, patch) => {
                list::reorder(patch.into_iter().flatten().filter_map(stripped).collect(), order, Some(&[]), rule)?
            }
        };
        map.insert(name.into(), V::from(merged));
        Ok(())
    }

    fn delete_from<V: Json>(self, map: &mut V::Map, name: &str, values: &V, ty: &Type) -> Result<(), Error> {
        let is_alike =
            |old: &V| values.is_null() || mem::discriminant(&old.view()) == mem::discriminant(&values.view());
        let is_alike = map.get(name).is_some_and(is_alike);
        match (map.get_mut(name).map(V::parts), values.view()) {
            (Some(Parts::Array(items)), View::Array(values)) => {
                let rule = Rule::of_list(ty, name)?;
                check_alike(items, values)?;
                if items.first().or(values.first()).is_some_and(|item| item.as_object().is_some()) {
                    *items = self.merge_list(mem::take(items), values, None, rule)?;
                } else {
                    let unwanted: HashSet<_> = values.iter().collect();
                    items.retain(|item| !unwanted.contains(item));
                }
                Ok(())
            }
            _ if is_alike => self.merge_field(map, name, values, ty),
            _ => Ok(()),
        }
    }

    fn retain_keys<V: Json>(self, map: &mut V::Map, patch: &V::Map) -> Result<(), Error> {
        let Some(retained) = patch.get(RETAIN_KEYS) else { return Ok(()) };
        if self == Target::Patch {
            map.insert(RETAIN_KEYS.into(), retained.clone());
            return Ok(());
        }
        let malformed = || Error::Directive("retainKeys");
        let retained: HashSet<_> = retained.as_array().ok_or_else(malformed)?.iter().filter_map(V::as_str).collect();
        let mut set = patch.iter().filter(|(key, value)| !value.is_null() && matches!(Key::read(key), Ok(Key::Field)));
        if set.any(|(key, _)| !retained.contains(&**key)) {
            return Err(malformed());
        }
        map.retain(|key, _| retained.contains(&**key));
        Ok(())
    }
}

/// What an object with a `$patch` turns its target into. `delete` leaves it in place, empty.
fn whole<V: Json>(directive: &V, patch: &V::Map) -> Result<V::Map, Error> {
    match directive.as_str() {
        Some("replace") => Ok(patch.clone().into_iter().filter(|(key, _)| **key != *PATCH).collect()),
        Some("delete") => Ok(V::Map::default()),
        _ => Err(Error::UnknownDirective(V::from(patch.clone()).to_value().into_owned())),
    }
}

fn as_list<V: Json>(value: &V) -> Result<&[V], Error> {
    value.as_array().ok_or_else(|| Error::wrong_type("[]interface {}", value))
}
