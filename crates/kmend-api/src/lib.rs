//! The Kubernetes write path as a function: defaults, validation, field ownership and storage.

mod check;
mod cluster;
mod context;
mod custom;
mod equality;
mod fields;
mod kinds;
mod message;
mod quantity;
mod quote;
mod rules;
mod sources;
mod store;

pub use cluster::{Cluster, ClusterError};
pub use message::{Body, Cause, Details, Method, PatchType, Request, Response, Status};
pub use quantity::{Quantity, QuantityError};
