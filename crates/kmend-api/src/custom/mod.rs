//! CustomResourceDefinitions, and the objects that they define.

mod coerce;
mod definition;
mod path;
mod schema;

pub(crate) use definition::{Definition, Scale, Version, version_rank};

use crate::rules::{Rules, TypeDefaults};

/// The rules of the CustomResourceDefinition kind itself.
pub(crate) static RULES: &[(&str, &str, Rules)] = &[];

pub(crate) static DEFAULTS: &[&[TypeDefaults]] = &[];
