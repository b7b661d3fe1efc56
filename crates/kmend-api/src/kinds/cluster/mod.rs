//! The kinds that hold no Pod: configuration, networking, storage, access and policy.

mod config;
mod initial;
mod namespace;
mod node;
mod service;

pub(crate) use initial::initial_objects;

use crate::kinds::common::{claims, disks};
use crate::rules::{Rules, TypeDefaults};

/// Each kind's rules, by `apiVersion` and kind.
pub(super) static RULES: &[(&str, &str, Rules)] = &[
    ("v1", "ConfigMap", config::CONFIG_MAP),
    ("v1", "Namespace", namespace::NAMESPACE),
    ("v1", "Node", node::NODE),
    ("v1", "Secret", config::SECRET),
    ("v1", "Service", service::SERVICE),
    ("v1", "ServiceAccount", config::SERVICE_ACCOUNT),
];

pub(super) static DEFAULTS: &[&[TypeDefaults]] =
    &[claims::DEFAULTS, disks::DEFAULTS, config::DEFAULTS, namespace::DEFAULTS, node::DEFAULTS, service::DEFAULTS];
