//! The strategies and defaults of the built-in kinds, with a module for each API group.
//!
//! In Kubernetes these are `pkg/registry/GROUP` (the strategy) and `pkg/apis/GROUP` (defaults and validation).

pub(crate) mod admissionregistration;
pub(crate) mod apiextensions;
mod apiregistration;
mod apps;
mod authentication;
mod autoscaling;
mod batch;
mod bootstrap;
mod certificates;
pub(crate) mod common;
mod coordination;
pub(crate) mod core;
mod discovery;
mod flowcontrol;
pub(crate) mod networking;
mod node;
mod policy;
mod rbac;
mod resource;
mod scheduling;
mod storage;
mod storagemigration;
mod table;

use std::sync::LazyLock;

pub(crate) use bootstrap::{DEFAULT_SERVICE_RANGE, initial_objects};
use kmend_schema::{Release, Shape, Type, builtin};
use serde_json::Value;

use crate::object::Fields;
use crate::strategy::Strategy;

/// The strategy of a built-in kind.
pub(crate) fn strategy(api_version: &str, kind: &str, release: Release) -> &'static Strategy {
    let found = table::STRATEGIES.iter().find(|row| (row.1, row.0) == (kind, api_version));
    let first = found.map_or(&Strategy::PLAIN, |row| &row.2);
    first.successor.filter(|(applies, _)| applies(release)).map_or(first, |(_, successor)| successor)
}

type Defaulter = fn(&mut Fields);

/// Each built-in type's defaults, by the type's index.
static DEFAULTS: LazyLock<Vec<Option<Defaulter>>> = LazyLock::new(|| {
    let mut by_index = vec![None; builtin::COUNT];
    for (name, defaulter) in table::DEFAULTS.iter().copied().flatten() {
        let index = builtin::index_of(name).unwrap_or_else(|| panic!("{name} is no built-in type"));
        assert!(by_index[index].replace(*defaulter).is_none(), "{name} has defaults twice");
    }
    by_index
});

/// Fills in the defaults of a normalised value of a built-in type.
pub(crate) fn default(value: &mut Value, ty: &Type, release: &Release) {
    match (ty.shape(), &mut *value) {
        (Shape::Object(_), Value::Object(_)) => {
            if let Some(defaulter) = ty.index().and_then(|index| DEFAULTS[index]) {
                defaulter(&mut Fields::of(value, ty).under(release));
            }
            for (name, child) in value.as_object_mut().into_iter().flatten() {
                if let (Value::Object(_) | Value::Array(_), Some(ty)) = (&child, ty.child(name)) {
                    default(child, ty, release);
                }
            }
        }
        (Shape::List(list), Value::Array(items)) => {
            items.iter_mut().for_each(|item| default(item, list.item(), release))
        }
        _ => {}
    }
}
