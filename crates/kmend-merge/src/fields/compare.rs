//! The fields in which two objects differ.

use kmend_schema::{List, Type};
use serde_json::Value;

use super::form::{Form, are_aligned, child, has_keys, items};
use super::path::Step;
use super::set::{FieldSet, Node, STACK};
use crate::json::{Entries, Json, View};
use crate::value::equal;

/// How one object differs from another. The order of a keyed list's items is no difference.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// The fields that only the new object has, with all that is in them.
    pub added: FieldSet,
    /// The fields that are owned whole, and have another value now.
    pub modified: FieldSet,
    /// The fields that only the old object has, with all that is in them.
    pub removed: FieldSet,
    /// Whether a list that changed has an item without a key, which no path can name.
    pub(crate) met_nameless: bool,
}

impl Comparison {
    /// Compares two objects of type `ty`.
    pub fn of(old: &Value, new: &Value, ty: &Type) -> Comparison {
        Comparison::between(old, new, ty)
    }

    pub(crate) fn between<V: Json>(old: &V, new: &V, ty: &Type) -> Comparison {
        let mut level = Level::default();
        level.compare(Some(old), Some(new), ty);
        let [added, modified, removed] = level.nodes.map(FieldSet::from_nodes);
        Comparison { added, modified, removed, met_nameless: level.met_nameless }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Added,
    Modified,
    Removed,
}

/// The differences among one value's keys or items.
#[derive(Default)]
struct Level {
    /// By [`Change`].
    nodes: [Vec<Node>; 3],
    met_nameless: bool,
}

impl Level {
    /// Gathers the differences inside a value, and says what became of the value itself.
    fn compare<V: Json>(&mut self, old: Option<&V>, new: Option<&V>, ty: &Type) -> Option<Change> {
        let forms = [old, new].map(|side| side.map(|value| Form::of(ty, value)));
        let is_leaf = match forms {
            [Some(Form::Items(list)), _] | [_, Some(Form::Items(list))] => {
                self.items(items(old), items(new), list);
                items(old).is_empty() && items(new).is_empty()
            }
            [Some(Form::Keys), _] | [_, Some(Form::Keys)] => {
                self.keys::<V>(old.and_then(V::as_object), new.and_then(V::as_object), ty);
                forms.iter().any(|form| matches!(form, Some(Form::Whole))) || !(has_keys(old) || has_keys(new))
            }
            _ => true,
        };
        match (old, new) {
            (None, _) => Some(Change::Added),
            (_, None) => Some(Change::Removed),
            (Some(old), Some(new)) => (is_leaf && !equal(old, new)).then_some(Change::Modified),
        }
    }

    fn keys<V: Json>(&mut self, old: Option<&V::Map>, new: Option<&V::Map>, ty: &Type) {
        let none = V::Map::default();
        let (old, new) = (old.unwrap_or(&none), new.unwrap_or(&none));
        let (mut shared, mut beside) = (0, old.iter());
        for (key, value) in new.iter() {
            // Most often the two have the same keys, which spares the look-ups.
            let twin = beside.next().filter(|(other, _)| *other == key).map(|(_, before)| before);
            let before = twin.or_else(|| old.get(key));
            shared += usize::from(before.is_some());
            if !(value.is_flat() && before == Some(value)) {
                self.descend(|| Step::key(key), before, Some(value), child(ty, key));
            }
        }
        if old.len() > shared {
            for (key, value) in old.iter().filter(|(key, _)| new.get(key).is_none()) {
                self.descend(|| Step::key(key), Some(value), None, child(ty, key));
            }
        }
    }

    fn items<V: Json>(&mut self, old: &[V], new: &[V], list: &List) {
        if old.len() == new.len() && old.iter().zip(new).all(|(old, new)| equal(old, new)) {
            return;
        }
        if are_aligned(old, new, list) && self.aligned_items(old, new, list).is_some() {
            return;
        }
        let sides = old.iter().map(|item| (false, item)).chain(new.iter().map(|item| (true, item)));
        let mut named: Vec<_> =
            sides.filter_map(|(is_new, item)| Some((Step::to_item(item, list).ok()?, is_new, item))).collect();
        self.met_nameless |= named.len() < old.len() + new.len();
        named.sort_by(|a, b| a.0.cmp(&b.0));
        for alike in named.chunk_by(|a, b| a.0 == b.0) {
            let step = || alike[0].0.clone();
            let (old, new) = alike.split_at(alike.partition_point(|(_, is_new, _)| !is_new));
            // Items that share a key count as one, with no parts (case server-side/duplicate-keys-in-config-and-live).
            let [lone_old, lone_new] = [old, new].map(|side| if let [(.., item)] = side { Some(*item) } else { None });
            if lone_old.or(lone_new).is_some() {
                self.descend(step, lone_old, lone_new, list.item());
            }
            let same = || old.len() == new.len() && old.iter().zip(new).all(|(old, new)| equal(old.2, new.2));
            let change = match (old.len() > 1, new.len() > 1) {
                (true, true) if !same() => Change::Modified,
                (true, false) => Change::Removed,
                (false, true) => Change::Added,
                _ => continue,
            };
            self.nodes[change as usize].push(Node { step: step(), member: true, below: FieldSet::default() });
        }
    }

    /// Does nothing unless each item has a key of its own.
    fn aligned_items<V: Json>(&mut self, old: &[V], new: &[V], list: &List) -> Option<()> {
        for (step, at) in distinct_steps(new, list)? {
            self.descend(|| step.clone(), Some(&old[at]), Some(&new[at]), list.item());
        }
        Some(())
    }

    fn descend<V: Json>(&mut self, step: impl Fn() -> Step, old: Option<&V>, new: Option<&V>, ty: &Type) {
        let lone = match (old, new) {
            (None, Some(value)) => Some((Change::Added, value)),
            (Some(value), None) => Some((Change::Removed, value)),
            _ => None,
        };
        let within = |value: &V| match value.is_flat() {
            true => Some(FieldSet::default()),
            false => all_within(value, ty, &mut Vec::with_capacity(STACK)),
        };
        if let Some((change, below)) = lone.and_then(|(change, value)| Some((change, within(value)?))) {
            return self.nodes[change as usize].push(Node { step: step(), member: true, below });
        }
        let mut inner = Level::default();
        let change = inner.compare(old, new, ty);
        self.met_nameless |= inner.met_nameless;
        for (at, below) in inner.nodes.into_iter().enumerate() {
            let member = change.is_some_and(|change| change as usize == at);
            if member || !below.is_empty() {
                self.nodes[at].push(Node { step: step(), member, below: FieldSet::from_nodes(below) });
            }
        }
    }
}

/// Every path inside a value that comes or goes whole. `None` if some item has no key of its own.
fn all_within<V: Json>(value: &V, ty: &Type, stack: &mut Vec<Node>) -> Option<FieldSet> {
    let base = stack.len();
    match (Form::of(ty, value), value.view()) {
        (Form::Keys, View::Object(map)) => {
            for (key, value) in map.iter() {
                let below =
                    if value.is_flat() { FieldSet::default() } else { all_within(value, child(ty, key), stack)? };
                stack.push(Node { step: Step::key(key), member: true, below });
            }
        }
        (Form::Items(list), View::Array(items)) => {
            for (step, at) in distinct_steps(items, list)? {
                let below = all_within(&items[at], list.item(), stack)?;
                stack.push(Node { step, member: true, below });
            }
        }
        _ => {}
    }
    Some(FieldSet::from_stack(stack, base))
}

/// The step to each item with its index, in the order of the steps, if each has one and no two are equal.
fn distinct_steps<V: Json>(items: &[V], list: &List) -> Option<Vec<(Step, usize)>> {
    let mut steps = Vec::with_capacity(items.len());
    for (at, item) in items.iter().enumerate() {
        steps.push((Step::to_item(item, list).ok()?, at));
    }
    steps.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    steps.windows(2).all(|pair| pair[0].0 != pair[1].0).then_some(steps)
}
