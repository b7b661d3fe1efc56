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

/// One way in which an object does not fit its type. It displays as `.spec.replicas: expected numeric (int or float),
/// got string`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {message}")]
#[non_exhaustive]
pub struct Misfit {
    /// The path, such as `.spec.containers[name="app"].env`.
    pub field: String,
    /// What is wrong there. It may quote the value.
    pub message: String,
    /// Whether it is that two items of a list have one key.
    pub is_repeated_key: bool,
}

impl Misfit {
    fn here(message: String) -> Misfit {
        Misfit { field: String::new(), message, is_repeated_key: false }
    }

    fn under(self, step: impl std::fmt::Display) -> Misfit {
        Misfit { field: format!("{step}{}", self.field), ..self }
    }
}

pub(crate) fn faults(value: &Value, ty: &Type, duplicates: Duplicates) -> Vec<Misfit> {
    let mut found = Vec::new();
    match (ty.shape(), value) {
        (Shape::Any { .. }, _) | (_, Value::Null) => {}
        (Shape::Scalar(scalar), _) => found.extend(misfit(value, *scalar).map(Misfit::here)),
        (Shape::Object(_), Value::Object(map)) => {
            for (key, value) in map {
                let within = |fault: Misfit| fault.under(format_args!(".{key}"));
                let Some(ty) = ty.child(key) else {
                    found.push(within(Misfit::here("field not declared in schema".into())));
                    break;
                };
                found.extend(faults(value, ty, duplicates).into_iter().map(within));
            }
        }
        (Shape::List(list), Value::Array(items)) => return item_faults(items, list, duplicates),
        (Shape::Object(_), _) => found.push(Misfit::here(format!("expected map, got &{{{}}}", to_go_text(value)))),
        (Shape::List(_), _) => found.push(Misfit::here(format!("expected list, got &{{{}}}", to_go_text(value)))),
    }
    found
}

fn item_faults(items: &[Value], list: &List, duplicates: Duplicates) -> Vec<Misfit> {
    let (mut found, mut seen, is_sound) = (Vec::new(), HashSet::new(), has_distinct_names(items, list));
    for (at, item) in items.iter().enumerate() {
        let within = faults(item, list.item(), duplicates);
        if is_sound && within.is_empty() {
            continue;
        }
        let step = match (list.kind() != ListKind::Atomic).then(|| Step::to_item(item, list)).transpose() {
            Ok(step) => step,
            Err(nameless) => {
                found.push(Misfit::here(format!("element {at}: {nameless}")));
                break;
            }
        };
        if let Some(step) = step.as_ref().filter(|_| duplicates == Duplicates::Refused && items.len() > 1)
            && !seen.insert(step.clone())
        {
            found.push(Misfit { is_repeated_key: true, ..Misfit::here(format!("duplicate entries for key {step}")) });
        }
        found.extend(within.into_iter().map(|fault| match &step {
            Some(step) => fault.under(step),
            None => fault.under(format_args!("[{at}]")),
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
