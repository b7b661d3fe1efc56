//! CustomResourceDefinitions, and the objects that they define.

use crate::rules::{Rules, TypeDefaults};

/// The rules of the CustomResourceDefinition kind itself.
pub(crate) static RULES: &[(&str, &str, Rules)] = &[];

pub(crate) static DEFAULTS: &[&[TypeDefaults]] = &[];
