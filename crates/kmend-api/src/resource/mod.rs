//! From a URL to what it names: a resource that is served, and perhaps one of its objects.

mod rest_mapper;
mod served;
mod target;

pub(crate) use rest_mapper::{RestMapper, stored_builtins};
pub(crate) use served::Served;
pub(crate) use target::{Carried, Target};
