//! YAML 1.1, in the dialect that Kubernetes reads and writes.

pub(crate) mod build;
mod cursor;
mod order;
pub(crate) mod parser;
mod problem;
mod properties;
mod quoting;
mod scalar;
pub(crate) mod typing;
pub(crate) mod write;
