//! Paths to fields, and sets of them: the terms in which server-side apply records who owns what.
//!
//! ```
//! use kmend_merge::fields::{Comparison, FieldSet};
//! use serde_json::json;
//!
//! let ty = kmend_merge::schema::builtin::kind("v1", "Pod").unwrap();
//! let old = json!({"spec": {"containers": [{"name": "app", "image": "app:1"}]}});
//! let new = json!({"spec": {"containers": [{"name": "app", "image": "app:2"}]}});
//!
//! let changed = Comparison::of(&old, &new, ty).modified;
//! assert_eq!(changed.paths()[0].to_string(), r#".spec.containers[name="app"].image"#);
//! assert!(changed.difference(&FieldSet::of(&new, ty)).is_empty());
//! ```

pub(crate) mod check;
pub(crate) mod compact;
mod compare;
pub(crate) mod form;
mod of_value;
mod path;
mod set;
mod wire;

pub use compare::Comparison;
pub use path::{Path, Step};
pub use set::FieldSet;
pub(crate) use set::Node;
