//! The OpenAPI schema of a custom resource, read into a tree: `JSONSchemaProps` and the structural schema in
//! Kubernetes.
//!
//! Both the checks of custom resources and CEL's types are made from it.

pub(crate) mod formats;
pub(crate) mod schema;
pub(crate) mod times;

pub(crate) use schema::{ListType, Schema};
