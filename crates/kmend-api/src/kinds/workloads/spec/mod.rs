//! A Pod's spec, in a Pod or in a template.

mod defaults;
mod image;
mod prepare;
mod profiles;
pub(super) mod totals;

pub(super) use defaults::{DEFAULTS, drop_init_annotations};
pub(super) use prepare::{CONTAINER_LISTS, prepare, prepare_workload};
pub(super) use profiles::{APP_ARMOR_PREFIX, app_armor_profile};
