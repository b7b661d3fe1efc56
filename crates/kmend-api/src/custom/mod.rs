//! CustomResourceDefinitions, and the objects that they define.

#[cfg_attr(not(feature = "cel"), path = "cel/absent.rs")]
mod cel;
mod coerce;
mod constraints;
mod crd;
mod definition;
mod embedded;
mod expression;
mod field_path;
mod findings;
mod formats;
mod object;
mod path;
mod pattern;
mod ratchet;
mod scale;
mod schema;
mod times;
mod unique;
mod validations;

pub(crate) use self::cel::Scope;
pub(crate) use self::crd::CLEANUP_FINALIZER;
pub(crate) use self::definition::{Definition, Version, version_rank};
pub(crate) use self::expression::{Role, is_reserved};
pub(crate) use self::times::go_duration;
use crate::rules::{Rules, TypeDefaults};

/// The rules of the CustomResourceDefinition kind itself.
pub(crate) static RULES: &[(&str, &str, Rules)] =
    &[("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd::RULES)];

pub(crate) static DEFAULTS: &[&[TypeDefaults]] = &[crd::DEFAULTS];
