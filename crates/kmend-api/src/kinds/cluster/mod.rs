//! The kinds that hold no Pod: configuration, networking, storage, access and policy.

use crate::rules::{Rules, TypeDefaults};

/// Each kind's rules, by `apiVersion` and kind.
pub(super) static RULES: &[(&str, &str, Rules)] = &[];

pub(super) static DEFAULTS: &[&[TypeDefaults]] = &[];

/// What a new cluster holds, in the order in which it is created.
pub(crate) fn initial_objects() -> Vec<serde_json::Value> {
    Vec::new()
}
