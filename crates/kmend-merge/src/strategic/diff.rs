//! Making a patch from two objects.

use std::borrow::Cow;
use std::cmp::Ordering;

use foldhash::HashMap;
use kmend_manifest::to_go_text;
use kmend_schema::Type;
use serde_json::{Map, Value};

use super::directive::{DELETE_FROM, PATCH, RETAIN_KEYS, SET_ORDER};
use super::error::Error;
use super::rule::{Rule, check_alike};
use crate::value::equal;

type Fields = Map<String, Value>;

/// Which differences go into the patch.
#[derive(Clone, Copy)]
pub(super) struct Diff {
    changes: bool,
    deletions: bool,
    order: bool,
}

/// The parts of a patch that concern one merged list.
#[derive(Default)]
struct ListPatch {
    items: Vec<Value>,
    deleted_values: Vec<Value>,
    order: Vec<Value>,
}

impl Diff {
    pub(super) const ALL: Diff = Diff { changes: true, deletions: true, order: true };
    pub(super) const CHANGES: Diff = Diff { deletions: false, ..Diff::ALL };
    pub(super) const DELETIONS: Diff = Diff { changes: false, ..Diff::ALL };
    pub(super) const UNORDERED: Diff = Diff { order: false, ..Diff::ALL };

    pub(super) fn maps(self, old: &Fields, new: &Fields, ty: &Type, retains_keys: bool) -> Result<Fields, Error> {
        let (mut patch, mut shared) = (Map::new(), 0);
        for (name, value) in new {
            let before = old.get(name);
            shared += usize::from(before.is_some());
            self.field(name, before, value, ty, &mut patch)?;
        }
        let mut has_more = false;
        for (name, value) in old.iter().filter(|(name, _)| shared < old.len() && !new.contains_key(*name)) {
            has_more |= !value.is_null();
            if self.deletions {
                patch.insert(name.clone(), Value::Null);
            }
        }
        if retains_keys && (has_more || !patch.is_empty()) {
            let mut kept: Vec<_> =
                new.iter().filter(|(_, value)| !value.is_null()).map(|(name, _)| name.as_str()).collect();
            kept.sort_unstable();
            if !kept.is_empty() {
                patch.insert(RETAIN_KEYS.into(), kept.into());
            }
        }
        Ok(patch)
    }

    fn field(self, name: &str, old: Option<&Value>, new: &Value, ty: &Type, patch: &mut Fields) -> Result<(), Error> {
        let differs = || old.is_none_or(|old| !equal(old, new));
        // A field that the type lacks does no harm while it stays the same.
        let known = |rule: Result<_, _>| if rule.is_err() && !differs() { Ok(None) } else { rule.map(Some) };
        let is_set_whole = match (old, new) {
            (Some(Value::Object(old)), Value::Object(new)) => match known(Rule::of_map(ty, name))? {
                Some(Rule { replaces: false, ty, retains_keys, .. }) => {
                    let inner = self.maps(old, new, ty, retains_keys)?;
                    if !inner.is_empty() {
                        patch.insert(name.into(), inner.into());
                    }
                    false
                }
                // This is sent even if it is the same, so a PodDisruptionBudget is "configured" on every apply.
                rule => rule.is_some(),
            },
            (Some(Value::Array(old)), Value::Array(new)) => match known(Rule::of_list(ty, name))? {
                Some(rule @ Rule { merges: true, .. }) => {
                    let ListPatch { items, deleted_values, order } = self.lists(old, new, rule)?;
                    for (prefix, list) in [(None, items), (Some(DELETE_FROM), deleted_values), (Some(SET_ORDER), order)]
                    {
                        if !list.is_empty() {
                            patch.insert(
                                prefix.map_or_else(|| name.into(), |prefix| format!("{prefix}/{name}")),
                                list.into(),
                            );
                        }
                    }
                    false
                }
                _ => self.changes && differs(),
            },
            _ => differs(),
        };
        if is_set_whole && self.changes {
            patch.insert(name.into(), new.clone());
        }
        Ok(())
    }

    fn lists(self, old: &[Value], new: &[Value], rule: Rule) -> Result<ListPatch, Error> {
        if old.is_empty() {
            return Ok(ListPatch {
                items: if self.changes { new.to_vec() } else { Vec::new() },
                ..ListPatch::default()
            });
        }
        check_alike(old, new)?;
        let (sorted_old, sorted_new) = (sorted(old, rule)?, sorted(new, rule)?);
        let (mut items, mut deleted) = (Vec::new(), Vec::new());
        for pair in paired(&sorted_old, &sorted_new) {
            match pair {
                (Some(Keyed { item: Value::Object(old), .. }), Some(Keyed { item: Value::Object(new), key, .. })) => {
                    let mut item = self.maps(old, new, rule.ty, rule.retains_keys)?;
                    if !item.is_empty() {
                        item.extend(rule.merge_key.map(|name| (name.into(), Value::clone(key))));
                        items.push((*key, item.into()));
                    }
                }
                (None, Some(new)) if self.changes => items.push((new.key, new.item.clone())),
                (Some(old), None) if self.deletions => deleted.push(old.key),
                _ => {}
            }
        }
        if items.len() > 1 {
            let keys = new.iter().enumerate().rev().filter_map(|(at, item)| Some((rule.key(item).ok()?, at)));
            let first: HashMap<_, _> = keys.collect();
            items.sort_by_cached_key(|(key, _)| first.get(key).copied());
        }
        let mut patch = ListPatch { items: items.into_iter().map(|(_, item)| item).collect(), ..ListPatch::default() };
        let Some(name) = rule.merge_key else {
            deleted.dedup();
            // kubectl sorts the old values before it compares, so a list that is not sorted always seems to have moved.
            let moved = self.changes && !sorted_old.iter().map(|old| old.item).eq(new);
            if self.order && (moved || !deleted.is_empty()) {
                patch.order = new.to_vec();
            }
            patch.deleted_values = deleted.into_iter().cloned().collect();
            return Ok(patch);
        };
        patch
            .items
            .extend(deleted.into_iter().map(|key| Value::from_iter([(name, key.clone()), (PATCH, "delete".into())])));
        let moved = self.changes && !old.iter().map(|item| &item[name]).eq(new.iter().map(|item| &item[name]));
        if self.order && (moved || !patch.items.is_empty()) {
            patch.order = new.iter().map(|item| Value::from_iter([(name, item[name].clone())])).collect();
        }
        Ok(patch)
    }
}

struct Keyed<'v> {
    text: Cow<'v, str>,
    key: &'v Value,
    item: &'v Value,
}

/// By the text of their keys. Items that share one pair off from the last (case
/// reports/removing-a-duplicate-env-deletes-both).
fn sorted<'v>(items: &'v [Value], rule: Rule) -> Result<Vec<Keyed<'v>>, Error> {
    let keyed = items.iter().rev().map(|item| {
        let key = rule.key(item)?;
        Ok(Keyed { text: key.as_str().map_or_else(|| to_go_text(key).into(), Cow::Borrowed), key, item })
    });
    let mut keyed = keyed.collect::<Result<Vec<_>, Error>>()?;
    keyed.sort_by(|a, b| a.text.cmp(&b.text));
    Ok(keyed)
}

fn paired<'a, 'v>(
    old: &'a [Keyed<'v>],
    new: &'a [Keyed<'v>],
) -> impl Iterator<Item = (Option<&'a Keyed<'v>>, Option<&'a Keyed<'v>>)> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (None, None) => return None,
            (Some(old), Some(new)) => old.text.cmp(&new.text),
            _ => Ordering::Equal,
        };
        Some((old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())))
    })
}
