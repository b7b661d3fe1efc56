//! From a URL to what it names: a resource that is served, and perhaps one of its objects.

mod catalog;
mod route;
mod served;

pub(crate) use catalog::{Catalog, DEFINITIONS, stored_builtins};
pub(crate) use route::{Route, Target};
pub(crate) use served::Served;
