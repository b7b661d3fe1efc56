//! Merging lists, and the order that their items end up in (cases patch/order-after-a-merge and set-element-order).
//!
//! Each distinct key gets a number, so that all that follows is indexing.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};

use super::directive::{PATCH, is_deletion};
use super::error::Error;
use super::rule::{Rule, check_alike, check_comparable, to_value};
use crate::json::{Json, Parts, View};
use crate::value::go_type;

type MergeItem<'a, V> = &'a dyn Fn(&mut <V as Json>::Map, &<V as Json>::Map) -> Result<(), Error>;

/// An item after the number of its key.
type Item<V> = (usize, V);

struct Numbering<'v, 'r, V> {
    rule: Rule<'r>,
    known: HashMap<&'v V, usize>,
}

impl<'v, 'r, V: Json> Numbering<'v, 'r, V> {
    fn new(rule: Rule<'r>, capacity: usize) -> Self {
        Numbering { rule, known: HashMap::with_capacity(capacity) }
    }

    fn of(&mut self, items: impl IntoIterator<Item = &'v V>) -> Result<Vec<usize>, Error> {
        let number = |item| {
            let next = self.known.len();
            Ok(*self.known.entry(self.rule.key(item)?).or_insert(next))
        };
        items.into_iter().map(number).collect()
    }
}

/// A patch's list, sorted by what each item asks for.
struct Asked<'p, V> {
    merged: Vec<&'p V>,
    deleted: Vec<&'p V>,
    replaces: bool,
}

impl<'p, V: Json> Asked<'p, V> {
    fn read(patch: &'p [V]) -> Result<Self, Error> {
        let mut asked = Asked { merged: Vec::new(), deleted: Vec::new(), replaces: false };
        for item in patch {
            match item.get(PATCH).map(V::as_str) {
                None => asked.merged.push(item),
                Some(Some("delete")) => asked.deleted.push(item),
                Some(Some("replace")) => asked.replaces = true,
                Some(Some("merge")) => {
                    return Err(Error::Misfit("merging lists cannot yet be specified in the patch".into()));
                }
                Some(_) => return Err(Error::UnknownDirective(item.to_value().into_owned())),
            }
        }
        Ok(asked)
    }
}

pub(super) fn merge<V: Json>(
    live: Vec<V>,
    patch: &[V],
    order: Option<&[V]>,
    rule: Rule,
    merge_item: MergeItem<V>,
) -> Result<Vec<V>, Error> {
    check_alike(&live, patch)?;
    let asked = Asked::read(patch)?;
    let mut numbering = Numbering::new(rule, live.len() + patch.len());
    let (deleted, patched) = (numbering.of(asked.deleted)?, numbering.of(asked.merged.iter().copied())?);
    if let Some(key) = rule.merge_key {
        check_comparable(asked.merged.iter().map(|item| &item[key]))?;
    }
    if asked.replaces {
        let items = reorder(asked.merged.into_iter().cloned().collect(), &[], None, rule)?;
        let Some(order) = order else { return Ok(items) };
        return reorder(items, order, Some(&live), rule);
    }
    let (keys, order) = (numbering.of(&live)?, order.map(|order| numbering.of(order)).transpose()?);
    let (count, length) = (numbering.known.len(), live.len());

    let deleted = positions(&deleted, count);
    let mut items: Vec<Item<V>> = keys.into_iter().zip(live).filter(|(key, _)| deleted[*key].is_none()).collect();
    if rule.merge_key.is_none() {
        let mut seen = vec![false; count];
        items.retain(|(key, _)| !std::mem::replace(&mut seen[*key], true));
    }
    let survivors = keys_of(&items);
    let mut places = positions(&survivors, count);
    for (&key, &item) in patched.iter().zip(&asked.merged) {
        match (places[key].map(|at| items[at].1.parts()), item.view()) {
            (Some(Parts::Object(target)), View::Object(item)) => merge_item(target, item)?,
            (Some(_), _) => {}
            (None, _) => {
                places[key] = Some(items.len());
                items.push((key, item.clone()));
            }
        }
    }
    // For `$setElementOrder`, as many new items as were deleted count as the last of the live list.
    let as_if_live = keys_of(&items[..length.min(items.len())]);
    items = arrange(items, &patched, &survivors, count);
    if let Some(order) = order {
        items = arrange(items, &order, &as_if_live, count);
    }
    Ok(items.into_iter().map(|(_, item)| item).collect())
}

/// Puts items in the `order` of a patch. `live` is the list that they come from, if that is not `items` itself.
pub(super) fn reorder<V: Json>(items: Vec<V>, order: &[V], live: Option<&[V]>, rule: Rule) -> Result<Vec<V>, Error> {
    let mut numbering = Numbering::new(rule, items.len());
    let (keys, order) = (numbering.of(&items)?, numbering.of(order)?);
    let live = live.map_or_else(|| Ok(keys.clone()), |live| numbering.of(live))?;
    let count = numbering.known.len();
    Ok(arrange(keys.into_iter().zip(items).collect(), &order, &live, count).into_iter().map(|(_, item)| item).collect())
}

/// The items that `wanted` names take its order, and the others keep that of `live`. The two runs are then zipped:
/// a named item goes first unless the live list had the other before it.
fn arrange<V: Json>(items: Vec<Item<V>>, wanted: &[usize], live: &[usize], count: usize) -> Vec<Item<V>> {
    let (wanted, live) = (positions(wanted, count), positions(live, count));
    let mut arranged = Vec::with_capacity(items.len());
    let (named, others): (Vec<_>, Vec<_>) = items.into_iter().partition(|(key, _)| wanted[*key].is_some());
    let (named, others) = (sorted(named, &wanted), sorted(others, &live));
    let mut others = others.into_iter().peekable();
    for item in named {
        let was_before =
            |(other, _): &Item<V>| live[*other].zip(live[item.0]).is_some_and(|(other, named)| other < named);
        while let Some(other) = others.next_if(was_before) {
            arranged.push(other);
        }
        arranged.push(item);
    }
    arranged.extend(others);
    arranged
}

/// Deletions go last. An item without a place, which only an empty `$setElementOrder` leaves, goes to the other end
/// from where it was (case patch/strategic-corners).
fn sorted<V: Json>(run: Vec<Item<V>>, places: &[Option<usize>]) -> Vec<Item<V>> {
    let first_placed = run.iter().position(|(key, _)| places[*key].is_some()).unwrap_or(0);
    let mut run: Vec<_> = run.into_iter().enumerate().collect();
    run.sort_by_cached_key(|(at, (key, item))| match places[*key] {
        Some(place) => (is_deletion(item), 1, place, Reverse(0)),
        None => (is_deletion(item), if *at < first_placed { 2 } else { 0 }, 0, Reverse(*at)),
    });
    run.into_iter().map(|(_, item)| item).collect()
}

fn keys_of<V: Json>(items: &[Item<V>]) -> Vec<usize> {
    items.iter().map(|(key, _)| *key).collect()
}

/// Where each key first occurs.
fn positions(keys: &[usize], count: usize) -> Vec<Option<usize>> {
    let mut places = vec![None; count];
    for (at, &key) in keys.iter().enumerate().rev() {
        places[key] = Some(at);
    }
    places
}

/// A patch's items must occur in its `$setElementOrder`, and in that order.
pub(super) fn check_order<V: Json>(patch: &[V], order: &[V], rule: Rule) -> Result<(), Error> {
    let mut rest = order.iter();
    for item in patch.iter().filter(|item| !order.is_empty() && !is_deletion(*item)) {
        let is_directive = item.get(PATCH).is_some();
        let mut found = is_directive && rest.len() > 0;
        while !found && let Some(listed) = rest.next() {
            let (key, other) =
                if rule.merge_key.is_some() { (rule.key(item)?, rule.key(listed)?) } else { (item, listed) };
            check_comparable(Some(key).filter(|key| go_type(*key) == go_type(other)))?;
            found = key == other;
        }
        if !found {
            return Err(Error::Order { items: to_value(patch), order: to_value(order) });
        }
    }
    Ok(())
}
