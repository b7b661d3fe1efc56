//! Laying an applied configuration over the live object.

use std::mem;

use foldhash::{HashMap, HashMapExt};
use kmend_schema::{List, Type};
use serde_json::Value;

use crate::fields::Step;
use crate::fields::check::{Duplicates, Misfit, faults};
use crate::fields::form::{Form, are_aligned, child};
use crate::json::{Entries, Json, Parts};

/// The ways in which a configuration does not fit its type, as an apply would refuse it for.
pub fn misfits(config: &Value, ty: &Type) -> Vec<Misfit> {
    faults(config, ty, Duplicates::Refused)
}

/// Merges as an apply does, but with no owners, and so removes nothing. A MutatingAdmissionPolicy merges in this way.
///
/// `config` should have no [`misfits`]. A null or empty value in it leaves a map or keyed list alone, unless that is
/// empty too.
///
/// ```
/// use kmend_merge::server_side::{merge, misfits};
/// use serde_json::json;
///
/// let ty = kmend_merge::schema::builtin::kind("v1", "Pod").unwrap();
/// let mut pod = json!({"spec": {"containers": [{"name": "app", "image": "app:1"}]}});
/// let config = json!({"spec": {"containers": [{"name": "app", "tty": true}]}});
/// assert!(misfits(&config, ty).is_empty());
/// merge(&mut pod, config, ty);
/// assert_eq!(pod["spec"]["containers"], json!([{"name": "app", "image": "app:1", "tty": true}]));
/// ```
pub fn merge(live: &mut Value, config: Value, ty: &Type) {
    merge_into(live, config, ty);
}

pub(crate) fn merge_into<V: Json>(live: &mut V, mut config: V, ty: &Type) {
    match (Form::of(ty, &config), live.parts()) {
        (Form::Keys, Parts::Object(map)) if !map.is_empty() => {
            let Parts::Object(config) = config.parts() else { return };
            for (key, value) in mem::take(config) {
                match map.get_mut(&key) {
                    Some(known) => merge_into(known, value, child(ty, &key)),
                    None => _ = map.insert(key, value),
                }
            }
        }
        (Form::Items(list), Parts::Array(items)) if !items.is_empty() => {
            let Parts::Array(config) = config.parts() else { return };
            if are_aligned(items, config, list) {
                items.iter_mut().zip(config.drain(..)).for_each(|(item, config)| merge_into(item, config, list.item()));
            } else {
                *items = merge_items(mem::take(items), mem::take(config), list);
            }
        }
        _ => *live = config,
    }
}

/// Applied items keep their order. Others stay, as far as can be, behind the item that they followed
/// (case server-side/list-order-after-merges).
fn merge_items<V: Json>(mut live: Vec<V>, mut config: Vec<V>, list: &List) -> Vec<V> {
    let mut by_step = HashMap::with_capacity(config.len());
    by_step.extend(config.iter().enumerate().filter_map(|(at, item)| Some((Step::to_item(item, list).ok()?, at))));
    // For each live item, the applied one with its key; and for each applied item, the live ones.
    let applied_as: Vec<Option<usize>> =
        live.iter().map(|item| by_step.get(&Step::to_item(item, list).ok()?).copied()).collect();
    let mut twins = vec![(0, 0); config.len()];
    for (at, applied) in applied_as.iter().enumerate() {
        if let Some(applied) = *applied {
            twins[applied] = (twins[applied].0 + 1, at);
        }
    }
    for (item, &(count, at)) in config.iter_mut().zip(&twins) {
        // Live items that share a key are all replaced by the applied one.
        if count == 1 {
            merge_into(&mut live[at], mem::take(item), list.item());
            *item = mem::take(&mut live[at]);
        }
    }

    let mut merged = Vec::with_capacity(live.len().max(config.len()));
    let mut shared = (0..twins.len()).filter(|&at| twins[at].0 > 0).peekable();
    let (mut at_live, mut at_config) = (0, 0);
    while at_live < live.len() || at_config < config.len() {
        let next_shared = shared.peek().copied();
        match applied_as.get(at_live) {
            Some(None) => {
                merged.push(mem::take(&mut live[at_live]));
                at_live += 1;
                continue;
            }
            Some(&Some(applied)) if applied != at_config && next_shared.is_some_and(|next| next != applied) => {
                at_live += 1;
                continue;
            }
            Some(&Some(applied)) if applied <= at_config => at_live += 1,
            _ => {}
        }
        if let Some(item) = config.get_mut(at_config) {
            merged.push(mem::take(item));
            shared.next_if_eq(&at_config);
            at_config += 1;
        }
    }
    merged
}
