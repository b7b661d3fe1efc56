//! Making a JSON Patch from two documents.

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::value::equal;

/// A short patch that turns `old` into `new`, in either dialect.
///
/// Each index that it relies on is guarded by a `test` of that item, or of the item's `name` if it has one. So the
/// patch fails on a list that has shifted, instead of changing the wrong item.
///
/// ```
/// use serde_json::json;
///
/// let env = |value| json!({"env": [{"name": "A"}, {"name": "B", "value": value}]});
/// assert_eq!(kmend_merge::json_patch::two_way(&env("1"), &env("2")), json!([
///     {"op": "test", "path": "/env/1/name", "value": "B"},
///     {"op": "replace", "path": "/env/1/value", "value": "2"},
/// ]));
/// ```
pub fn two_way(old: &Value, new: &Value) -> Value {
    let mut operations = Vec::new();
    values(old, new, "", &mut operations);
    operations.into()
}

fn values(old: &Value, new: &Value, path: &str, operations: &mut Vec<Value>) {
    match (old, new) {
        _ if equal(old, new) => {}
        (Value::Object(old), Value::Object(new)) => {
            let below = |key: &str| format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"));
            let gone = old.keys().filter(|key| !new.contains_key(*key));
            operations.extend(gone.map(|key| json!({"op": "remove", "path": below(key)})));
            for (key, value) in new {
                match old.get(key) {
                    Some(before) => values(before, value, &below(key), operations),
                    None => operations.push(json!({"op": "add", "path": below(key), "value": value})),
                }
            }
        }
        (Value::Array(old), Value::Array(new)) => lists(old, new, path, operations),
        _ => operations.push(json!({"op": "replace", "path": path, "value": new})),
    }
}

/// Works from the end, so that each index is that of the old list.
fn lists(old: &[Value], new: &[Value], path: &str, operations: &mut Vec<Value>) {
    let guard = |at: usize| match name(&old[at]) {
        Some(name) => json!({"op": "test", "path": format!("{path}/{at}/name"), "value": name}),
        None => json!({"op": "test", "path": format!("{path}/{at}"), "value": old[at]}),
    };
    let (mut end_old, mut end_new) = (old.len(), new.len());
    for pair in paired(old, new).into_iter().rev().map(Some).chain([None]) {
        let (start_old, start_new) = pair.map_or((0, 0), |(old, new)| (old + 1, new + 1));
        for at in (start_old..end_old).rev() {
            operations.extend([guard(at), json!({"op": "remove", "path": format!("{path}/{at}")})]);
        }
        let (added, appends) = (&new[start_new..end_new], end_old == old.len());
        let changes = pair.filter(|&(at, twin)| !equal(&old[at], &new[twin]));
        let relies_on_it = changes.is_some() || !added.is_empty() && !appends;
        operations.extend(pair.filter(|_| relies_on_it).map(|(at, _)| guard(at)));
        for (value, at) in added.iter().zip(start_old..) {
            let place = if appends { format!("{path}/-") } else { format!("{path}/{at}") };
            operations.push(json!({"op": "add", "path": place, "value": value}));
        }
        if let Some((at, twin)) = changes {
            values(&old[at], &new[twin], &format!("{path}/{at}"), operations);
        }
        (end_old, end_new) = pair.unwrap_or_default();
    }
}

fn name(item: &Value) -> Option<&Value> {
    item.get("name").filter(|name| name.is_string())
}

/// The items that are one and the same, as rising pairs of indexes: as many as can be by name or by content, and
/// between those the nameless ones by position.
fn paired(old: &[Value], new: &[Value]) -> Vec<(usize, usize)> {
    fn identity(item: &Value) -> (bool, &Value) {
        name(item).map_or((false, item), |name| (true, name))
    }
    let mut places: HashMap<_, Vec<usize>> = HashMap::default();
    old.iter().enumerate().rev().for_each(|(at, item)| places.entry(identity(item)).or_default().push(at));
    let twins = new.iter().enumerate().filter_map(|(at, item)| Some((places.get_mut(&identity(item))?.pop()?, at)));
    let (mut pairs, mut start) = (Vec::new(), (0, 0));
    for anchor in longest_rising(&twins.collect::<Vec<_>>()).into_iter().chain([(old.len(), new.len())]) {
        let between = (start.0..anchor.0).zip(start.1..anchor.1);
        pairs.extend(between.filter(|&(at, twin)| name(&old[at]).or(name(&new[twin])).is_none()).chain([anchor]));
        start = (anchor.0 + 1, anchor.1 + 1);
    }
    pairs.pop();
    pairs
}

/// The longest subsequence whose first numbers rise.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (at, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].0 < pair.0);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let mut rising: Vec<_> =
        std::iter::successors(ends.last().copied(), |&at| before[at]).map(|at| pairs[at]).collect();
    rising.reverse();
    rising
}
