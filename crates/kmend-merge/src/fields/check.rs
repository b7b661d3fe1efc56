//! Whether a value fits its type well enough for its fields to be owned. The words are the server's.

use foldhash::{HashSet, HashSetExt};
use kmend_manifest::to_go_text;
use kmend_schema::{List, ListKind, Scalar, Shape, Type};
use serde_json::Value;

use super::path::Step;
use crate::value::{go_type, is_flat, quoted, shown};

/// Whether two items of a list may share a key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Duplicates {
    Allowed,
    Refused,
}

/// Each fault as `.spec.replicas: expected numeric (int or float), got string`.
pub(crate) fn faults(value: &Value, ty: &Type, duplicates: Duplicates) -> Vec<String> {
    let mut found = Vec::new();
    match (ty.shape(), value) {
        (Shape::Any { .. }, _) | (_, Value::Null) => {}
        (Shape::Scalar(scalar), _) => found.extend(misfit(value, *scalar).map(|fault| format!(": {fault}"))),
        (Shape::Object(_), Value::Object(map)) => {
            for (key, value) in map {
                let Some(ty) = ty.child(key) else {
                    found.push(format!(".{key}: field not declared in schema"));
                    break;
                };
                for fault in faults(value, ty, duplicates) {
                    found.push(format!(".{key}{fault}"));
                }
            }
        }
        (Shape::List(list), Value::Array(items)) => return item_faults(items, list, duplicates),
        (Shape::Object(_), _) => found.push(format!(": expected map, got &{{{}}}", to_go_text(value))),
        (Shape::List(_), _) => found.push(format!(": expected list, got &{{{}}}", to_go_text(value))),
    }
    found
}

fn item_faults(items: &[Value], list: &List, duplicates: Duplicates) -> Vec<String> {
    let (mut found, mut seen, is_sound) = (Vec::new(), HashSet::new(), has_distinct_names(items, list));
    for (at, item) in items.iter().enumerate() {
        let within = faults(item, list.item(), duplicates);
        if is_sound && within.is_empty() {
            continue;
        }
        let step = match (list.kind() != ListKind::Atomic).then(|| Step::to_item(item, list)).transpose() {
            Ok(step) => step,
            Err(nameless) => {
                found.push(format!(": element {at}: {nameless}"));
                break;
            }
        };
        if let Some(step) = step.as_ref().filter(|_| duplicates == Duplicates::Refused && items.len() > 1)
            && !seen.insert(step.clone())
        {
            found.push(format!(": duplicate entries for key {step}"));
        }
        found.extend(within.iter().map(|fault| match &step {
            Some(step) => format!("{step}{fault}"),
            None => format!("[{at}]{fault}"),
        }));
    }
    found
}

/// Whether the items' first keys are strings that all differ: then each has a step of its own, which need not be made.
fn has_distinct_names(items: &[Value], list: &List) -> bool {
    let Some(key) = list.keys().next() else { return false };
    let mut names = HashSet::with_capacity(items.len());
    items.iter().all(|item| item[key].as_str().is_some_and(|name| names.insert(name)))
}

fn misfit(value: &Value, scalar: Scalar) -> Option<String> {
    match scalar {
        Scalar::String | Scalar::Bytes => (!value.is_string())
            .then(|| format!("expected string, got &value.valueUnstructured{{Value:{}}}", go_syntax(value))),
        Scalar::Bool => (!value.is_boolean()).then(|| format!("expected boolean, got &{{{}}}", to_go_text(value))),
        Scalar::Int32 | Scalar::Int64 | Scalar::Float => {
            (!value.is_number()).then(|| format!("expected numeric (int or float), got {}", go_type(value)))
        }
        Scalar::IntOrString => None,
        _ => (!is_flat(value)).then(|| format!("expected any scalar, got &{{{}}}", to_go_text(value))),
    }
}

fn go_syntax(value: &Value) -> String {
    let members: Vec<_> = match value {
        Value::Null => return "interface {}(nil)".into(),
        Value::Array(items) => items.iter().map(go_syntax).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| format!("{}:{}", quoted(key), go_syntax(value))).collect(),
        _ => return shown(value),
    };
    format!("{}{{{}}}", go_type(value), members.join(", "))
}
