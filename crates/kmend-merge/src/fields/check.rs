//! Whether a value fits its type well enough for its fields to be owned. The words are the server's.

use foldhash::{HashSet, HashSetExt};
use kmend_schema::{List, ListKind, Scalar, Shape, Type};
use serde_json::Value;

use super::path::Step;
use crate::json::{Entries, Json, Key, View};
use crate::value::{go_type, quoted, shown};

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

pub(crate) fn faults<V: Json>(value: &V, ty: &Type, duplicates: Duplicates) -> Vec<Misfit> {
    let mut found = Vec::new();
    match (ty.shape(), value.view()) {
        (Shape::Any { .. }, _) | (_, View::Null) => {}
        (Shape::Scalar(scalar), _) => found.extend(misfit(value, *scalar).map(Misfit::here)),
        (Shape::Object(_), View::Object(map)) => {
            for (key, value) in map.iter() {
                let within = |fault: Misfit| fault.under(format_args!(".{}", &**key));
                let Some(ty) = key.child_of(ty) else {
                    found.push(within(Misfit::here("field not declared in schema".into())));
                    break;
                };
                found.extend(faults(value, ty, duplicates).into_iter().map(within));
            }
        }
        (Shape::List(list), View::Array(items)) => return item_faults(items, list, duplicates),
        (Shape::Object(_), _) => found.push(Misfit::here(format!("expected map, got &{{{}}}", value.to_go_text()))),
        (Shape::List(_), _) => found.push(Misfit::here(format!("expected list, got &{{{}}}", value.to_go_text()))),
    }
    found
}

fn item_faults<V: Json>(items: &[V], list: &List, duplicates: Duplicates) -> Vec<Misfit> {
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
fn has_distinct_names<V: Json>(items: &[V], list: &List) -> bool {
    let Some(key) = list.keys().next() else { return false };
    let mut names = HashSet::with_capacity(items.len());
    items.iter().all(|item| item[key].as_str().is_some_and(|name| names.insert(name)))
}

fn misfit<V: Json>(value: &V, scalar: Scalar) -> Option<String> {
    Some(match (scalar, value.view()) {
        (Scalar::String | Scalar::Bytes, View::String(_))
        | (Scalar::Bool, View::Bool(_))
        | (Scalar::Int32 | Scalar::Int64 | Scalar::Float, View::Number(_))
        | (Scalar::IntOrString, _) => return None,
        (Scalar::String | Scalar::Bytes, _) => {
            format!("expected string, got &value.valueUnstructured{{Value:{}}}", go_syntax(&value.to_value()))
        }
        (Scalar::Bool, _) => format!("expected boolean, got &{{{}}}", value.to_go_text()),
        (Scalar::Int32 | Scalar::Int64 | Scalar::Float, _) => {
            format!("expected numeric (int or float), got {}", go_type(value))
        }
        _ if value.is_flat() => return None,
        _ => format!("expected any scalar, got &{{{}}}", value.to_go_text()),
    })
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
