//! Whether two patches disagree, which is what `kubectl apply --overwrite=false` asks.

use foldhash::HashMap;
use kmend_manifest::to_go_text;
use kmend_schema::Type;
use serde_json::{Map, Value};

use super::directive::{PATCH, RETAIN_KEYS};
use super::rule::Rule;
use crate::json::Json;
use crate::value::equal;

/// The path of a field to which the two give different values.
pub(super) fn between(ours: &Map<String, Value>, theirs: &Map<String, Value>, ty: &Type) -> Option<String> {
    in_maps(ours, theirs, ty).map(|path| path.trim_start_matches('.').into())
}

fn in_maps(ours: &Map<String, Value>, theirs: &Map<String, Value>, ty: &Type) -> Option<String> {
    if ours.get(PATCH) != theirs.get(PATCH) {
        return Some(String::new());
    }
    ours.iter().filter(|(name, _)| *name != RETAIN_KEYS).find_map(|(name, value)| {
        let rule = if value.is_array() { Rule::of_list(ty, name) } else { Rule::of_map(ty, name) };
        let rule = rule.or_else(|_| Rule::of_map(Type::any(), name)).ok()?;
        in_values(value, theirs.get(name)?, rule).map(|below| format!(".{name}{below}"))
    })
}

fn in_values(ours: &Value, theirs: &Value, rule: Rule) -> Option<String> {
    match (ours, theirs) {
        (Value::Object(_), Value::Object(_)) if rule.replaces => None,
        (Value::Object(ours), Value::Object(theirs)) => in_maps(ours, theirs, rule.ty),
        (Value::Array(ours), Value::Array(theirs)) if rule.merges => {
            let name = rule.merge_key?;
            let theirs: HashMap<_, _> = theirs.iter().map(|item| (&item[name], item)).collect();
            ours.iter().find_map(|item| {
                let below = in_values(item, theirs.get(&item[name])?, rule)?;
                Some(format!("[{}]{below}", to_go_text(&item[name])))
            })
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() != theirs.len() => Some(String::new()),
        (Value::Array(ours), Value::Array(theirs)) if ours.iter().all(Json::is_flat) => {
            let [ours, theirs] = [ours, theirs].map(|items| items.iter().collect::<foldhash::HashSet<_>>());
            (ours != theirs).then(String::new)
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            let mut pairs = ours.iter().zip(theirs).enumerate();
            pairs.find_map(|(at, (ours, theirs))| Some(format!("[{at}]{}", in_values(ours, theirs, rule)?)))
        }
        _ => (!equal(ours, theirs)).then(String::new),
    }
}
