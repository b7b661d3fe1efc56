//! A Pod's spec, in a Pod or in a template.

pub(super) mod annotations;
mod certificates;
mod containers;
mod defaults;
mod env;
mod files;
mod lists;
mod mounts;
mod network;
mod overlaps;
mod paths;
pub(crate) mod placement;
mod prepare;
mod probes;
pub(crate) mod profiles;
mod resources;
pub(super) mod restarts;
mod security;
mod systems;
pub(crate) mod totals;
mod validate;
mod volumes;
mod warnings;

pub(super) use containers::image_is_trimmed;
pub(crate) use defaults::{DEFAULTS, drop_init_annotations};
pub(crate) use lists::{CONTAINER_LISTS, containers_of, is_sidecar};
pub(crate) use prepare::{prepare, prepare_workload};
pub(crate) use resources::overhead;
pub(crate) use validate::{template, template_metadata, validate};
pub(crate) use warnings::warn;
