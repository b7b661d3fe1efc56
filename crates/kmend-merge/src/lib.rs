//! JSON Patch, merge patch, strategic merge patch and server-side apply, as Kubernetes computes them.
//!
//! | module | does | needs a type |
//! | --- | --- | --- |
//! | [`json_patch`] | applies and makes lists of operations (RFC 6902) | no |
//! | [`merge_patch`] | applies and makes patches that replace every list (RFC 7386) | no |
//! | [`strategic`] | applies and makes patches that merge lists by key, as `kubectl apply` sends them | yes |
//! | [`server_side`] | merges, prunes and finds conflicts by who owns which field | yes |
//! | [`fields`] | names fields, and compares objects field by field | yes |
//!
//! Objects are [`serde_json::Value`]s. Types come from [`schema`]: built in, or read from a CustomResourceDefinition.
//! Nothing here fills in defaults or validates a kind's rules, and every merge takes linear or n log n time.
//!
//! ```
//! use kmend_merge::{merge_patch, schema::builtin, strategic};
//! use serde_json::json;
//!
//! let pod = json!({"spec": {"containers": [{"name": "app", "image": "app:1"}, {"name": "proxy"}]}});
//! let patch = json!({"spec": {"containers": [{"name": "app", "image": "app:2"}]}});
//! let (mut merged, mut replaced) = (pod.clone(), pod);
//! strategic::apply(&mut merged, &patch, builtin::kind("v1", "Pod").unwrap())?;
//! merge_patch::apply(&mut replaced, &patch);
//!
//! assert_eq!(merged["spec"]["containers"][1]["name"], "proxy");
//! assert!(replaced["spec"]["containers"][1].is_null());
//! # Ok::<(), strategic::Error>(())
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

pub mod fields;
mod json;
pub mod json_patch;
pub mod merge_patch;
pub mod server_side;
pub mod strategic;
#[doc(hidden)]
pub mod tree;
mod value;

pub use kmend_schema as schema;
