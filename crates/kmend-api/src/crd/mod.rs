//! Custom resources: a stored CustomResourceDefinition, and the pruning, defaulting and validation of its objects.
//!
//! In Kubernetes this is `apiextensions-apiserver`. The checks of a definition itself are in `kinds/apiextensions`.

pub(crate) mod coerce;
pub(crate) mod constraints;
pub(crate) mod definition;
pub(crate) mod embedded;
pub(crate) mod field_path;
pub(crate) mod findings;
mod object;
pub(crate) mod path;
mod ratchet;
mod scale;
mod unique;
pub(crate) mod validations;

pub(crate) use self::definition::{Definition, Version, version_rank};
pub(crate) use object::RULES_NOT_CHECKED;
