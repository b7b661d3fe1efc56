//! Pods, and the kinds that run, scale and protect them.

use crate::rules::{Rules, TypeDefaults};

/// Each kind's rules, by `apiVersion` and kind.
pub(super) static RULES: &[(&str, &str, Rules)] = &[];

pub(super) static DEFAULTS: &[&[TypeDefaults]] = &[];
