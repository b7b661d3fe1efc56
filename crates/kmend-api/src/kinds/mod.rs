//! The rules and defaults of the built-in kinds.

mod cluster;
mod common;
mod workloads;

use std::sync::LazyLock;

pub(crate) use cluster::{initial_objects, sent_empty};
use kmend_schema::{Shape, Type, builtin};
use serde_json::Value;

use crate::custom;
use crate::fields::Fields;
use crate::rules::Rules;

/// The rules of a built-in kind.
pub(crate) fn rules(api_version: &str, kind: &str) -> &'static Rules {
    let mut all = [workloads::RULES, cluster::RULES, custom::RULES].into_iter().flatten();
    all.find(|rules| (rules.1, rules.0) == (kind, api_version)).map_or(&Rules::PLAIN, |rules| &rules.2)
}

type Defaulter = fn(&mut Fields);

/// Each built-in type's defaults, by the type's index.
static DEFAULTS: LazyLock<Vec<Option<Defaulter>>> = LazyLock::new(|| {
    let mut by_index = vec![None; builtin::types().len()];
    for (name, defaulter) in
        [workloads::DEFAULTS, cluster::DEFAULTS, custom::DEFAULTS].into_iter().flatten().copied().flatten()
    {
        let index = builtin::named(name).and_then(Type::index).unwrap_or_else(|| panic!("{name} is no built-in type"));
        assert!(by_index[index].replace(*defaulter).is_none(), "{name} has defaults twice");
    }
    by_index
});

/// Fills in the defaults of a normalised value of a built-in type.
pub(crate) fn default(value: &mut Value, ty: &Type) {
    match (ty.shape(), &mut *value) {
        (Shape::Object(_), Value::Object(_)) => {
            if let Some(defaulter) = ty.index().and_then(|index| DEFAULTS[index]) {
                defaulter(&mut Fields::of(value, ty));
            }
            for (name, child) in value.as_object_mut().into_iter().flatten() {
                if let (Value::Object(_) | Value::Array(_), Some(ty)) = (&child, ty.child(name)) {
                    default(child, ty);
                }
            }
        }
        (Shape::List(list), Value::Array(items)) => items.iter_mut().for_each(|item| default(item, list.item())),
        _ => {}
    }
}
