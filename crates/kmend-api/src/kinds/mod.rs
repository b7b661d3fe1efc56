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
use kmend_merge::tree::Value;
use kmend_schema::{Release, Type, builtin};

use crate::object::{Defaulter, Defaults};
use crate::strategy::Strategy;

/// The strategy of a built-in kind.
pub(crate) fn strategy(api_version: &str, kind: &str, release: Release) -> &'static Strategy {
    let found = table::STRATEGIES.iter().find(|row| (row.1, row.0) == (kind, api_version));
    let first = found.map_or(&Strategy::PLAIN, |row| &row.2);
    first.successor.filter(|(applies, _)| applies(release)).map_or(first, |(_, successor)| successor)
}

/// Each built-in type's defaults, by the type's index.
static DEFAULTS: LazyLock<Vec<Option<Defaulter>>> = LazyLock::new(|| {
    let mut by_index = vec![None; builtin::COUNT];
    for (name, defaulter) in table::DEFAULTS.iter().copied().flatten() {
        let index = builtin::index_of(name).unwrap_or_else(|| panic!("{name} is no built-in type"));
        assert!(by_index[index].replace(*defaulter).is_none(), "{name} has defaults twice");
    }
    by_index
});

pub(crate) fn defaults(release: &Release) -> Defaults<'_> {
    Defaults { by_type: &DEFAULTS, release }
}

/// Fills in the defaults of a normalised value of a built-in type.
pub(crate) fn default(value: &mut Value, ty: &Type, release: &Release) {
    defaults(release).fill(value, ty);
}

/// Whether a kind's own defaults must come before those of its parts. For all others, the order makes no difference.
/// A Pod adds up its containers' resources before those are rounded.
pub(crate) fn defaults_come_first(api_version: &str, kind: &str) -> bool {
    (api_version, kind) == ("v1", "Pod")
}
