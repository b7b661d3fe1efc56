//! Pods, and the kinds that run, scale and protect them.

mod deployment;
mod gates;
mod pod;
mod spec;

use crate::rules::{Rules, TypeDefaults};

/// Each kind's rules, by `apiVersion` and kind.
pub(super) static RULES: &[(&str, &str, Rules)] =
    &[("v1", "Pod", pod::POD), ("apps/v1", "Deployment", deployment::DEPLOYMENT)];

pub(super) static DEFAULTS: &[&[TypeDefaults]] = &[deployment::DEFAULTS, pod::DEFAULTS, spec::DEFAULTS];
