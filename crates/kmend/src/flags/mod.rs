//! The groups of flags that several commands take.

mod apply;
mod baseline;
mod deletion;
mod files;
mod objects;
mod patch_type;
mod write;

pub(crate) use self::apply::{ApplyFlags, MergeFlags};
pub(crate) use self::baseline::Baseline;
pub(crate) use self::deletion::Deletion;
pub(crate) use self::files::{Files, read};
pub(crate) use self::objects::{Objects, Scope, Selected, Selector};
pub(crate) use self::patch_type::PatchType;
pub(crate) use self::write::{DryRunFlag, Validate, Write};
