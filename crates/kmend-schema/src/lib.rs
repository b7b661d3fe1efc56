//! The Kubernetes type graph: what each field holds, and how it merges.
//!
//! Built-in types are a static table, so looking one up costs nothing at start. Custom resources, and the types of
//! another Kubernetes version, are read from their OpenAPI schemas with [`openapi`].
//!
//! ```
//! use kmend_schema::{ListKind, Shape, builtin};
//!
//! let pod = builtin::kind("v1", "Pod").unwrap();
//! let containers = pod.child("spec").and_then(|spec| spec.field("containers")).unwrap();
//! assert_eq!(containers.merge_key(), Some("name"));
//! assert!(matches!(containers.ty().shape(), Shape::List(list) if list.kind() == ListKind::Map));
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

pub mod builtin;
mod field;
#[rustfmt::skip]
mod generated;
mod index;
mod link;
pub mod openapi;
mod resource;
mod types;
mod zero;

pub use field::Field;
pub use resource::{Resource, Subresource};
pub use types::{List, ListKind, Object, Scalar, Shape, Type};
