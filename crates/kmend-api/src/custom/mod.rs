//! CustomResourceDefinitions, and the objects that they define.

mod coerce;
mod crd;
mod definition;
mod path;
mod schema;

pub(crate) use crd::CLEANUP_FINALIZER;
pub(crate) use definition::{Definition, Scale, Version, version_rank};

use crate::rules::{Rules, TypeDefaults};

/// The rules of the CustomResourceDefinition kind itself.
pub(crate) static RULES: &[(&str, &str, Rules)] =
    &[("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd::RULES)];

pub(crate) static DEFAULTS: &[&[TypeDefaults]] = &[crd::DEFAULTS];
