//! The Kubernetes type graph: what each field holds, and how it merges.
//!
//! Each [`Release`] has its built-in types, and [`builtin`] has those of the newest. A type costs time and memory only
//! once it is used. Custom resources, and the types of a real cluster, are read from their schemas with [`openapi`].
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
mod gate;
#[rustfmt::skip]
mod generated;
mod link;
mod members;
mod name;
pub mod openapi;
mod release;
mod resource;
mod table;
mod types;
mod zero;

pub use field::Field;
pub use gate::Gate;
#[doc(hidden)]
pub use name::Name;
pub use release::{Release, ReleaseError};
pub use resource::{Resource, Subresource};
pub use types::{List, ListKind, Object, Scalar, Shape, Type};
