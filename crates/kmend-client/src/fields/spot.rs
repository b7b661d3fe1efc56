//! One place in an object, seen in all the versions of it that bear on a write.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write as _;
use std::rc::Rc;

use kmend_manifest::{Node, to_go_text};
use kmend_merge::fields::{Path, Step};
use kmend_merge::server_side::{Entry, Managers};
use kmend_schema::{Field, ListKind, Shape, Type};
use serde_json::Value;

use crate::json::{entries, to_token};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::resource::schemaless;
use crate::session::Session;
use crate::source::{Origin, Place};

/// A version of the object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    /// As it is stored.
    Before,
    /// As it would be.
    After,
    /// What the user wrote.
    File,
    /// The last-applied annotation.
    Last,
    /// As kmend's own write path would store it, where `After` is a real cluster's word.
    Modelled,
}

const SIDES: usize = 5;

/// An item's index in each side's list.
type Indexes = [Option<usize>; SIDES];

pub(crate) struct Spot<'v> {
    /// By [`Side`]. Only the file's value can be null.
    values: [Option<&'v Value>; SIDES],
    pub(crate) ty: &'v Type,
    pub(crate) parent: Option<Rc<Spot<'v>>>,
    hop: Hop<'v>,
    /// Whether it lies inside something that is owned whole.
    pub(crate) in_atom: bool,
}

enum Hop<'v> {
    Root,
    Key(&'v str),
    Item(Option<Step>, Indexes),
}

impl<'v> Spot<'v> {
    pub(crate) fn root(ty: &'v Type, sides: impl IntoIterator<Item = (Side, &'v Value)>) -> Rc<Spot<'v>> {
        let mut values = [None; SIDES];
        for (side, value) in sides.into_iter().filter(|(_, value)| value.is_object()) {
            values[side as usize] = Some(value);
        }
        Rc::new(Spot { values, ty, parent: None, hop: Hop::Root, in_atom: false })
    }

    pub(crate) fn get(&self, side: Side) -> Option<&'v Value> {
        self.values[side as usize].filter(|value| !value.is_null())
    }

    /// As [`Spot::get`], but a null counts as a value, as it does in a custom resource.
    pub(crate) fn get_or_null(&self, side: Side) -> Option<&'v Value> {
        self.values[side as usize]
    }

    pub(crate) fn has(&self, side: Side) -> bool {
        self.get(side).is_some()
    }

    /// The value, or null.
    pub(crate) fn at(&self, side: Side) -> &'v Value {
        self.get(side).unwrap_or(&Value::Null)
    }

    pub(crate) fn is_null_in_file(&self) -> bool {
        self.values[Side::File as usize].is_some_and(Value::is_null)
    }

    /// Its key, unless it is a list's item.
    pub(crate) fn key(&self) -> Option<&'v str> {
        if let Hop::Key(key) = self.hop { Some(key) } else { None }
    }

    /// Its index in one side's list, if it is an item of that.
    pub(crate) fn index(&self, side: Side) -> Option<usize> {
        if let Hop::Item(_, indexes) = &self.hop { indexes[side as usize] } else { None }
    }

    /// What it is owned by, if it is an item of a keyed list or of a set.
    pub(crate) fn step(&self) -> Option<&Step> {
        if let Hop::Item(step, _) = &self.hop { step.as_ref() } else { None }
    }

    /// Whether it is a map or a list on some side.
    pub(crate) fn has_parts(&self) -> bool {
        self.values.iter().flatten().any(|value| value.is_object() || value.is_array())
    }

    /// Whether it lies in a list that every write replaces whole.
    pub(crate) fn in_atom_list(&self) -> bool {
        self.lineage().any(|spot| matches!(spot.hop, Hop::Item(None, _)))
    }

    /// Its declaration, unless it is a map's key or a list's item.
    pub(crate) fn field(&self) -> Option<&'v Field> {
        self.parent.as_ref()?.ty.field(self.key()?)
    }

    /// Itself, and then all that it lies in.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Spot<'v>> {
        std::iter::successors(Some(self), |spot| spot.parent.as_deref())
    }

    /// The spots that lead to it, outermost first and without the root.
    pub(crate) fn way(&self) -> Vec<&Spot<'v>> {
        let mut way: Vec<_> = self.lineage().filter(|spot| spot.parent.is_some()).collect();
        way.reverse();
        way
    }

    pub(crate) fn keys(&self) -> Vec<&'v str> {
        self.way().iter().filter_map(|spot| spot.key()).collect()
    }

    /// Whether it is the server's or kubectl's record of the object, and no part of what the user manages.
    pub(crate) fn is_bookkeeping(&self) -> bool {
        let depth = || self.lineage().count() - 1;
        match (self.parent.as_ref().and_then(|parent| parent.key()), self.key().unwrap_or_default()) {
            (Some("metadata"), "managedFields" | "resourceVersion" | "generation" | "uid" | "creationTimestamp") => {
                depth() == 2
            }
            (Some("metadata"), "name" | "namespace" | "deletionTimestamp" | "deletionGracePeriodSeconds") => {
                depth() == 2
            }
            (Some("annotations"), last_applied::KEY) => depth() == 3,
            (_, "apiVersion" | "kind") => depth() == 1,
            _ => false,
        }
    }

    pub(crate) fn is_status(&self) -> bool {
        self.key() == Some("status") && self.lineage().count() == 2
    }

    /// Whether it is a map or a keyed list, whose entries people think of one by one.
    pub(crate) fn is_collection(&self) -> bool {
        match self.ty.shape() {
            Shape::Object(object) => object.fields().is_empty() && object.others().is_some(),
            Shape::List(list) => list.kind() != ListKind::Atomic,
            _ => false,
        }
    }

    /// Whether a difference here is best told part by part.
    pub(crate) fn is_divisible(&self) -> bool {
        match (self.get(Side::Before), self.get(Side::After)) {
            (Some(Value::Object(_)), Some(Value::Object(_))) => true,
            (Some(Value::Array(before)), Some(Value::Array(after))) => {
                self.is_collection() || before.iter().chain(after).all(Value::is_object)
            }
            (Some(Value::Object(only)), None) | (None, Some(Value::Object(only))) => {
                self.is_collection() && !only.is_empty()
            }
            (Some(Value::Array(only)), None) | (None, Some(Value::Array(only))) => {
                self.is_collection() && !only.is_empty()
            }
            _ => false,
        }
    }

    /// Visits the spots below this one, and those below a spot if `visit` says so. Bookkeeping is passed over.
    pub(crate) fn walk(self: &Rc<Self>, visit: &mut impl FnMut(&Rc<Spot<'v>>) -> bool) {
        for child in self.children() {
            if !child.is_bookkeeping() && visit(&child) {
                child.walk(visit);
            }
        }
    }

    /// The smallest spots at which the object changes.
    pub(crate) fn differences(self: &Rc<Self>) -> Vec<Rc<Spot<'v>>> {
        let mut found = Vec::new();
        self.walk(&mut |spot| {
            let differs = spot.get(Side::Before) != spot.get(Side::After);
            if differs && !spot.is_divisible() {
                found.push(Rc::clone(spot));
            }
            differs && spot.is_divisible()
        });
        found
    }

    /// The smallest spots that the write removes, outside the status.
    pub(crate) fn removed(self: &Rc<Self>) -> Vec<Rc<Spot<'v>>> {
        let mut spots = self.differences();
        spots.retain(|spot| !spot.has(Side::After) && !spot.lineage().any(Spot::is_status));
        spots
    }

    /// The fields that identify it, if it is an item of a keyed list.
    pub(crate) fn list_keys(&self) -> Option<Vec<&'v str>> {
        match self.parent.as_ref()?.ty.shape() {
            Shape::List(list) => Some(list.keys().collect()),
            _ => None,
        }
    }

    pub(crate) fn children(self: &Rc<Self>) -> Vec<Rc<Spot<'v>>> {
        let maps = self.values.iter().filter_map(|value| (*value)?.as_object());
        let keys: BTreeSet<&str> = maps.flat_map(|map| map.keys().map(String::as_str)).collect();
        keys.into_iter().map(|key| self.child(key)).chain(self.items()).collect()
    }

    pub(crate) fn child(self: &Rc<Self>, key: &'v str) -> Rc<Spot<'v>> {
        let is_atom = match self.ty.shape() {
            Shape::Object(object) => object.is_atomic(),
            shape => !matches!(shape, Shape::Any { atomic: false }),
        };
        let (values, ty) = (self.values.map(|value| value?.get(key)), self.ty.child(key).unwrap_or(Type::any()));
        Rc::new(Spot {
            values,
            ty,
            parent: Some(Rc::clone(self)),
            hop: Hop::Key(key),
            in_atom: self.in_atom || is_atom,
        })
    }

    pub(crate) fn items(self: &Rc<Self>) -> Vec<Rc<Spot<'v>>> {
        let lists = self.values.map(|value| value.map_or(&[][..], entries));
        let rows = if lists.iter().all(|list| list.is_empty()) {
            Vec::new()
        } else if self.is_collection() {
            by_identity(&lists, |item| Step::item(item, self.ty))
        } else if lists.iter().all(|list| have_names(list)) {
            by_identity(&lists, |item| &item["name"]).into_iter().map(|(_, indexes)| (None, indexes)).collect()
        } else {
            by_position(&lists).into_iter().map(|indexes| (None, indexes)).collect()
        };
        let (ty, in_atom) = (self.ty.item().unwrap_or(Type::any()), self.in_atom || !self.is_collection());
        let spot = |(step, indexes): (Option<Step>, Indexes)| {
            let values = std::array::from_fn(|side| indexes[side].map(|at| &lists[side][at]));
            Rc::new(Spot { values, ty, parent: Some(Rc::clone(self)), hop: Hop::Item(step, indexes), in_atom })
        };
        rows.into_iter().map(spot).collect()
    }

    /// Its name for people: `spec.containers[app].ports[80/TCP]`, `metadata.labels[app.kubernetes.io/name]`.
    pub(crate) fn label(&self) -> String {
        let mut label = String::new();
        for spot in self.way() {
            let _ = match spot.key() {
                Some(key) if key.is_empty() || key.contains(['.', '[', ']', ' ', '/', '=']) => write!(label, "[{key}]"),
                Some(key) => write!(label, "{}{key}", if label.is_empty() { "" } else { "." }),
                None => write!(label, "[{}]", spot.item_name()),
            };
        }
        label
    }

    /// What tells it from the other items of its list.
    pub(crate) fn item_name(&self) -> String {
        let Hop::Item(step, indexes) = &self.hop else { return String::new() };
        match step.as_ref().and_then(Step::selector) {
            Some(Value::Object(keys)) => keys.values().map(to_go_text).collect::<Vec<_>>().join("/"),
            Some(value) => to_go_text(&value),
            None => match self.values.iter().flatten().find_map(|item| item["name"].as_str()) {
                Some(name) => name.to_owned(),
                None => {
                    indexes[Side::After as usize].or(indexes.iter().copied().flatten().next()).unwrap_or(0).to_string()
                }
            },
        }
    }

    /// The path by which it is owned.
    pub(crate) fn path(&self) -> Path {
        let step = |spot: &Spot| match &spot.hop {
            Hop::Item(step, _) => step.clone(),
            _ => spot.key().map(Step::field),
        };
        self.way().into_iter().take_while(|spot| !spot.in_atom).map_while(step).collect()
    }

    /// The entries that own it, or something in it.
    pub(crate) fn owners<'m>(&self, managers: &'m Managers) -> Vec<&'m Entry> {
        let path = self.path();
        managers.iter().filter(|entry| entry.fields.reaches(&path)).collect()
    }

    /// Its JSON Pointer in one side.
    pub(crate) fn pointer(&self, side: Side) -> Option<String> {
        let token = |spot: &&Spot| match spot.key() {
            Some(key) => Some(format!("/{}", to_token(key))),
            None => spot.index(side).map(|at| format!("/{at}")),
        };
        self.way().iter().map(token).collect()
    }

    /// Where in the file it is written, or else the nearest thing that is.
    pub(crate) fn node<'n>(&self, root: Node<'n>) -> Node<'n> {
        let step = |node: Node<'n>, spot: &&Spot| match spot.key() {
            // A Secret's keys may be written in either of two maps.
            Some(key) => node.get(key).or_else(|| node.get("stringData").filter(|_| key == "data")).ok_or(node),
            None => spot.index(Side::File).and_then(|at| node.item(at)).ok_or(node),
        };
        self.way().iter().try_fold(root, step).unwrap_or_else(|nearest| nearest)
    }

    pub(crate) fn place(&self, origin: Option<&Origin>) -> Option<Place> {
        origin.map(|origin| origin.source.place(self.node(origin.written.root()).position()))
    }
}

/// The type to see an item by: a built-in kind's own, which costs no request; else the one that a cluster describes.
pub(crate) fn type_of(session: Option<&Session>, item: &Item) -> Type {
    let described = || session?.type_of(&item.resource).ok().flatten();
    item.resource.compiled_type().cloned().or_else(described).unwrap_or_else(|| schemaless().clone())
}

fn have_names(items: &[Value]) -> bool {
    let mut seen = HashSet::new();
    items.iter().all(|item| item["name"].as_str().is_some_and(|name| seen.insert(name)))
}

/// Lines items up by what identifies them. Those that share an identity pair off in order.
fn by_identity<'v, K: Clone + Eq + std::hash::Hash>(
    lists: &[&'v [Value]; SIDES],
    identity: impl Fn(&'v Value) -> K,
) -> Vec<(K, Indexes)> {
    let mut rows: Vec<(K, Indexes)> = Vec::new();
    let mut known: HashMap<K, ([usize; SIDES], Vec<usize>)> = HashMap::new();
    for (side, list) in lists.iter().enumerate() {
        for (at, item) in list.iter().enumerate() {
            let key = identity(item);
            let (met, places) = known.entry(key.clone()).or_default();
            if met[side] == places.len() {
                places.push(rows.len());
                rows.push((key, Indexes::default()));
            }
            rows[places[met[side]]].1[side] = Some(at);
            met[side] += 1;
        }
    }
    rows
}

/// Lines up what two lists begin and end with. The items between pair off if there are as many on both sides.
fn by_position(lists: &[&[Value]; SIDES]) -> Vec<Indexes> {
    let (before, after) = (lists[Side::Before as usize], lists[Side::After as usize]);
    let head = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (gone, come) = (head..before.len() - tail, head..after.len() - tail);
    let mut pairs: Vec<_> = (0..head).map(|at| (Some(at), Some(at))).collect();
    if gone.len() == come.len() {
        pairs.extend(gone.clone().map(|at| (Some(at), Some(at))));
    } else {
        pairs.extend(gone.clone().map(|at| (Some(at), None)).chain(come.clone().map(|at| (None, Some(at)))));
    }
    pairs.extend((0..tail).map(|at| (Some(gone.end + at), Some(come.end + at))));
    let last = lists[Side::Last as usize];
    let in_last: HashMap<_, _> = last.iter().zip(0..).filter(|_| last.len() != before.len()).collect();
    let row = |(old, new): (Option<usize>, Option<usize>)| {
        let as_after = |side: Side| new.filter(|&at| at < lists[side as usize].len());
        let last = if last.len() == before.len() { old } else { old.and_then(|at| in_last.get(&before[at]).copied()) };
        [old, new, as_after(Side::File), last, as_after(Side::Modelled)]
    };
    pairs.into_iter().map(row).collect()
}
