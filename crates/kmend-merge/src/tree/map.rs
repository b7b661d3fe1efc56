//! An object's entries, sorted by name.

use std::collections::{BTreeMap, btree_map};
use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};
use std::{fmt, mem, slice, vec};

use kmend_schema::Name;

use super::Value;

/// More entries than this go into a B-tree, so that no insertion or removal has to move many.
const MOST_IN_A_ROW: usize = 64;
/// Among more than this, a name is searched by halves.
const MOST_SCANNED: usize = 24;

/// The keys and values of an object.
#[derive(Clone)]
pub struct Map(Kept);

#[derive(Clone)]
enum Kept {
    Row(Vec<(Name, Value)>),
    #[expect(clippy::box_collection, reason = "it keeps every value small")]
    Tree(Box<BTreeMap<Name, Value>>),
}

#[inline(always)]
fn position(row: &[(Name, Value)], key: &str) -> Option<usize> {
    if row.len() > MOST_SCANNED {
        return seldom(|| row.binary_search_by(|(name, _)| name.as_str().cmp(key)).ok());
    }
    for (at, (name, _)) in row.iter().enumerate() {
        if name.len() == key.len() && name == key {
            return Some(at);
        }
    }
    None
}

/// Keeps the code for large maps out of the way of that for small ones.
#[cold]
#[inline(never)]
fn seldom<T>(work: impl FnOnce() -> T) -> T {
    work()
}

impl Map {
    /// An object with no entries.
    pub const fn new() -> Map {
        Map(Kept::Row(Vec::new()))
    }

    /// How many entries it has.
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Kept::Row(row) => row.len(),
            Kept::Tree(tree) => tree.len(),
        }
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value under a key.
    #[inline(never)]
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &self.0 {
            Kept::Row(row) => position(row, key).map(|at| &row[at].1),
            Kept::Tree(tree) => seldom(|| tree.get(key)),
        }
    }

    /// The value under a key, to be changed.
    #[inline(never)]
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        match &mut self.0 {
            Kept::Row(row) => position(row, key).map(|at| &mut row[at].1),
            Kept::Tree(tree) => seldom(|| tree.get_mut(key)),
        }
    }

    /// Whether it has this key.
    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Sets a key's value, and gives the one that it had.
    pub fn insert(&mut self, key: impl Into<Name>, value: Value) -> Option<Value> {
        let (slot, was_there) = self.slot(key.into());
        Some(mem::replace(slot, value)).filter(|_| was_there)
    }

    /// The value under a key, which is first made if the key is missing.
    pub fn get_or_insert_with(&mut self, key: impl Into<Name>, make: impl FnOnce() -> Value) -> &mut Value {
        let (slot, was_there) = self.slot(key.into());
        if !was_there {
            *slot = make();
        }
        slot
    }

    /// The value under a key, which is null if the key is new, and whether it was there.
    pub(super) fn slot(&mut self, key: Name) -> (&mut Value, bool) {
        if let Kept::Row(row) = &mut self.0
            && row.len() == MOST_IN_A_ROW
        {
            self.0 = Kept::Tree(Box::new(mem::take(row).into_iter().collect()));
        }
        let row = match &mut self.0 {
            Kept::Row(row) => row,
            Kept::Tree(tree) => return slot_in(tree, key),
        };
        // Keys mostly come in order, so the search is from the end.
        let at = row.iter().rposition(|(name, _)| *name <= key).map_or(0, |before| before + 1);
        if at > 0 && row[at - 1].0 == key {
            return (&mut row[at - 1].1, true);
        }
        row.insert(at, (key, Value::Null));
        (&mut row[at].1, false)
    }

    /// Removes a key, and gives its value.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        match &mut self.0 {
            Kept::Row(row) => position(row, key).map(|at| row.remove(at).1),
            Kept::Tree(tree) => seldom(|| tree.remove(key)),
        }
    }

    /// Removes the entries that do not pass. They are asked in order.
    pub fn retain(&mut self, mut stays: impl FnMut(&Name, &mut Value) -> bool) {
        match &mut self.0 {
            Kept::Row(row) => row.retain_mut(|(name, value)| stays(name, value)),
            Kept::Tree(tree) => retain_in(tree, &mut stays),
        }
    }

    /// Its entries, by name.
    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        match &self.0 {
            Kept::Row(row) => Walk { row: row.iter(), tree: None },
            Kept::Tree(tree) => Walk { row: [].iter(), tree: Some(seldom(|| Box::new(tree.iter()))) },
        }
    }

    /// Its entries, by name, with the values to be changed.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_> {
        match &mut self.0 {
            Kept::Row(row) => Walk { row: row.iter_mut(), tree: None },
            Kept::Tree(tree) => Walk { row: [].iter_mut(), tree: Some(seldom(|| Box::new(tree.iter_mut()))) },
        }
    }

    /// Its keys, in order.
    #[inline]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &Name> + Clone {
        self.iter().map(|(name, _)| name)
    }

    /// Its values, by their names.
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = &Value> + Clone {
        self.iter().map(|(_, value)| value)
    }

    /// Its values, by their names, to be changed.
    #[inline]
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.iter_mut().map(|(_, value)| value)
    }

    /// From entries whose keys all differ.
    pub(super) fn of_distinct(mut row: Vec<(Name, Value)>) -> Map {
        if row.len() > MOST_IN_A_ROW {
            return Map(Kept::Tree(Box::new(row.into_iter().collect())));
        }
        if !row.is_sorted_by(|a, b| a.0 < b.0) {
            return row.drain(..).collect();
        }
        Map(Kept::Row(row))
    }
}

#[cold]
fn slot_in(tree: &mut BTreeMap<Name, Value>, key: Name) -> (&mut Value, bool) {
    let entry = tree.entry(key);
    let was_there = matches!(entry, btree_map::Entry::Occupied(_));
    (entry.or_default(), was_there)
}

#[cold]
fn retain_in(tree: &mut BTreeMap<Name, Value>, stays: &mut dyn FnMut(&Name, &mut Value) -> bool) {
    tree.retain(stays);
}

/// A walk through the entries of a map, which are either all in a row or all in a B-tree.
#[derive(Clone)]
pub struct Walk<R, T> {
    row: R,
    tree: Option<Box<T>>,
}

type Iter<'a> = Walk<slice::Iter<'a, (Name, Value)>, btree_map::Iter<'a, Name, Value>>;
type IterMut<'a> = Walk<slice::IterMut<'a, (Name, Value)>, btree_map::IterMut<'a, Name, Value>>;
type IntoIter = Walk<vec::IntoIter<(Name, Value)>, btree_map::IntoIter<Name, Value>>;

macro_rules! walks {
    ($($walk:ty => $item:ty,)*) => {$(
        impl<'a> Iterator for $walk {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                match self.row.next() {
                    Some((name, value)) => Some((name, value)),
                    None => self.tree.as_mut().and_then(|tree| seldom(|| tree.next())),
                }
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.tree.as_ref().map_or_else(|| self.row.size_hint(), |tree| tree.size_hint())
            }
        }

        impl<'a> ExactSizeIterator for $walk {}
    )*};
}

walks! {
    Iter<'a> => (&'a Name, &'a Value),
    IterMut<'a> => (&'a Name, &'a mut Value),
    IntoIter => (Name, Value),
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a Name, &'a Value);
    type IntoIter = Iter<'a>;

    #[inline]
    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Map {
    type Item = (&'a Name, &'a mut Value);
    type IntoIter = IterMut<'a>;

    #[inline]
    fn into_iter(self) -> IterMut<'a> {
        self.iter_mut()
    }
}

impl IntoIterator for Map {
    type Item = (Name, Value);
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        match self.0 {
            Kept::Row(row) => Walk { row: row.into_iter(), tree: None },
            Kept::Tree(tree) => Walk { row: Default::default(), tree: Some(seldom(|| Box::new(tree.into_iter()))) },
        }
    }
}

impl<K: Into<Name>> Extend<(K, Value)> for Map {
    fn extend<I: IntoIterator<Item = (K, Value)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| *self.slot(key.into()).0 = value);
    }
}

impl<K: Into<Name>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Map {
        let mut map = Map::new();
        map.extend(entries);
        map
    }
}

impl Default for Map {
    #[inline]
    fn default() -> Map {
        Map::new()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        match (&self.0, &other.0) {
            (Kept::Row(a), Kept::Row(b)) => a == b,
            _ => self.len() == other.len() && self.iter().eq(other),
        }
    }
}

impl Eq for Map {}

impl Hash for Map {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.len());
        self.iter().for_each(|entry| entry.hash(state));
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

/// A missing key reads as null.
impl Index<&str> for Map {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Value::Null)
    }
}

/// A missing key is added, with null.
impl IndexMut<&str> for Map {
    fn index_mut(&mut self, key: &str) -> &mut Value {
        self.slot(key.into()).0
    }
}

crate::json::entries!(Map, Name, Value);
