//! From a URL to what it names: a resource that is served, and perhaps one of its objects.

mod catalog;
mod served;
mod target;

pub(crate) use catalog::{Catalog, DEFINITIONS, stored_builtins};
pub(crate) use served::Served;
pub(crate) use target::Target;
