//! JSON Patch: a list of `add`, `remove`, `replace`, `move`, `copy` and `test` operations.
//!
//! ```
//! use kmend_merge::json_patch::{self, Dialect};
//! use serde_json::json;
//!
//! let mut object = json!({"args": ["a"]});
//! json_patch::apply(&mut object, &json!([{"op": "add", "path": "/args/-", "value": "b"}]), Dialect::Kubernetes)?;
//! assert_eq!(object, json!({"args": ["a", "b"]}));
//!
//! let patch = json!([{"op": "remove", "path": "/args/0"}, {"op": "remove", "path": "/env"}]);
//! let error = json_patch::apply(&mut object, &patch, Dialect::Kubernetes).unwrap_err();
//! assert_eq!((error.index(), error.path()), (Some(1), Some("/env")));
//! assert_eq!(object, json!({"args": ["a", "b"]}));
//! # Ok::<(), json_patch::Error>(())
//! ```

mod apply;
mod diff;
mod error;
mod nulls;
mod pointer;

pub use apply::apply;
pub(crate) use apply::apply_to;
pub use diff::two_way;
pub use error::Error;
pub use pointer::Dialect;
