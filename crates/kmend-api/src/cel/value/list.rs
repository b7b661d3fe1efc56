//! Lists. One whose schema makes it a `set` or a `map` ignores order when compared, and merges when added to.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use kmend_merge::tree::Value;

use super::compare::all;
use super::{Key, Outcome, Val};
use crate::cel::expression::Failure;
use crate::json_schema::{ListType, Schema};

/// A list that is added to itself again and again costs next to nothing, and so needs a limit of its own.
const LONGEST: usize = 10_000_000;

#[derive(Clone)]
pub(in crate::cel) struct List<'a> {
    items: Items<'a>,
    /// Its schema, if it has one.
    schema: Option<&'a Schema>,
}

#[derive(Clone)]
enum Items<'a> {
    Stored(&'a [Value], &'a Schema),
    Computed(Rc<[Val<'a>]>),
    /// Two lists end to end, and their length. Adding lists costs one unit, and so must not copy them.
    Joined(Rc<[List<'a>; 2]>, usize),
}

impl<'a> FromIterator<Val<'a>> for Val<'a> {
    fn from_iter<I: IntoIterator<Item = Val<'a>>>(items: I) -> Val<'a> {
        Val::List(List { items: Items::Computed(items.into_iter().collect()), schema: None })
    }
}

impl<'a> List<'a> {
    pub(super) fn stored(items: &'a [Value], item: &'a Schema, schema: &'a Schema) -> List<'a> {
        List { items: Items::Stored(items, item), schema: Some(schema) }
    }

    fn kind(&self) -> &'a ListType {
        self.schema.map_or(&ListType::Atomic, |schema| &schema.list)
    }

    /// From 1.37 an item that is repeated on the right of `==` makes up for no other, and a set must hold scalars.
    fn is_strict(&self) -> bool {
        self.schema.is_some_and(|schema| schema.release.minor() >= 37)
    }

    pub(super) fn is_stored(&self) -> bool {
        matches!(self.items, Items::Stored(..))
    }

    /// An odd number, so that it differs from the address of a map that is its first item.
    pub(super) fn address(&self) -> Option<usize> {
        if let Items::Stored(items @ [_, ..], _) = self.items { Some(items.as_ptr().addr() + 1) } else { None }
    }

    pub(in crate::cel) fn len(&self) -> usize {
        match &self.items {
            Items::Stored(items, _) => items.len(),
            Items::Computed(items) => items.len(),
            Items::Joined(_, length) => *length,
        }
    }

    pub(in crate::cel) fn get(&self, index: usize) -> Option<Outcome<'a>> {
        match &self.items {
            Items::Stored(items, schema) => items.get(index).map(|item| Val::stored(item, schema)),
            Items::Computed(items) => items.get(index).cloned().map(Ok),
            Items::Joined(parts, _) => {
                index.checked_sub(parts[0].len()).map_or_else(|| parts[0].get(index), |rest| parts[1].get(rest))
            }
        }
    }

    pub(in crate::cel) fn iter(&self) -> impl DoubleEndedIterator<Item = Outcome<'a>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    pub(in crate::cel) fn contains(&self, wanted: &Val) -> Result<bool, Failure> {
        all(self.iter(), |item| Ok(!wanted.equals(&item?)?)).map(|none| !none)
    }

    /// What tells an item from the others in this list.
    fn key(&self, item: &Val) -> Result<Key, Failure> {
        let names = match (self.kind(), item.type_name()) {
            (ListType::Map(names), _) => names,
            (_, "list" | "map") if self.is_strict() => {
                return Err("listSet operations are only supported on lists of scalar values".into());
            }
            _ => return Key::of(item),
        };
        let part = |name: &String| Key::of(&item.field(name, Some(name))?.unwrap_or(Val::Null));
        Ok(Key::Many(names.iter().map(part).collect::<Result<_, _>>()?))
    }

    fn positions(&self) -> Result<BTreeMap<Key, usize>, Failure> {
        self.iter().enumerate().map(|(index, item)| Ok((self.key(&item?)?, index))).collect()
    }

    pub(super) fn equals(&self, other: &List) -> Result<bool, Failure> {
        if self.len() != other.len() {
            return Ok(false);
        }
        if *self.kind() == ListType::Atomic {
            return all(self.iter().zip(other.iter()), |(own, other)| own?.equals(&other?));
        }
        let (positions, mut met) = (self.positions()?, BTreeSet::new());
        let has_all = all(other.iter(), |item| {
            let item = item?;
            let index = positions.get(&self.key(&item)?).inspect(|index| _ = met.insert(**index));
            index.and_then(|index| self.get(*index)).map_or(Ok(false), |own| own?.equals(&item))
        })?;
        Ok(has_all && (!self.is_strict() || met.len() == positions.len()))
    }

    pub(in crate::cel) fn plus(self, other: List<'a>) -> Result<List<'a>, Failure> {
        let (kind, schema) = (self.kind(), self.schema);
        if *kind == ListType::Atomic {
            let length =
                Some(self.len() + other.len()).filter(|length| *length <= LONGEST).ok_or(Failure::TooCostly)?;
            return Ok(List { items: Items::Joined([self, other].into(), length), schema });
        }
        let (mut positions, mut items) = (self.positions()?, self.iter().collect::<Result<Vec<_>, _>>()?);
        for item in other.iter() {
            let item = item?;
            let index = match kind {
                // Two items on the right that share a new key are both added.
                ListType::Map(_) => positions.get(&self.key(&item)?).copied().unwrap_or(items.len()),
                _ => *positions.entry(self.key(&item)?).or_insert(items.len()),
            };
            if index < items.len() { items[index] = item } else { items.push(item) }
        }
        Ok(List { items: Items::Computed(items.into()), schema })
    }
}
