//! Validation: a cursor that gathers faults, and the checks that many kinds share.

mod cursor;
mod fault;
pub(crate) mod meta;
pub(crate) mod names;
pub(crate) mod webhook;

pub(crate) use cursor::{At, Report};
pub(crate) use fault::Fault;
