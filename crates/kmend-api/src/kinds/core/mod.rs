//! The core group, whose `apiVersion` is `v1`. The Events of `events.k8s.io` are stored as its own, and so are here
//! too.

pub(super) mod config_map;
pub(super) mod endpoints;
pub(super) mod event;
pub(super) mod limit_range;
pub(super) mod namespace;
pub(super) mod node;
mod node_annotations;
pub(crate) mod persistent_volume;
pub(super) mod pod;
pub(crate) mod pod_spec;
pub(super) mod pod_template;
pub(super) mod replication_controller;
pub(super) mod resource_quota;
pub(super) mod secret;
pub(super) mod service;
pub(super) mod service_account;
