//! Server-side apply, and the record of who owns which field that it rests on.
//!
//! A [`FieldManager`] does for one kind what an API server does on every write. The objects that go in and come out
//! hold no `managedFields`: those travel beside them, as [`Managers`].
//!
//! ```
//! use kmend_merge::server_side::{FieldManager, Managers};
//! use serde_json::json;
//!
//! let server = FieldManager::new(kmend_merge::schema::builtin::kind("apps/v1", "Deployment").unwrap(), "apps/v1");
//! let replicas = |count| json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": count}});
//! let live = server.apply(None, replicas(3), Managers::default(), "helm", false)?;
//!
//! let refused = server.apply(Some(&live.object), replicas(9), live.managers.clone(), "autoscaler", false);
//! assert_eq!(refused.unwrap_err().to_string(), r#"Apply failed with 1 conflict: conflict with "helm": .spec.replicas"#);
//! let forced = server.apply(Some(&live.object), replicas(9), live.managers, "autoscaler", true)?;
//! assert_eq!((&forced.object["spec"]["replicas"], forced.taken[0].owner.name.as_str()), (&json!(9), "helm"));
//! # Ok::<(), kmend_merge::server_side::Error>(())
//! ```

mod apply;
mod client_side;
mod entry;
mod error;
mod manager;
mod managers;
mod merge;
mod prune;
mod scale;
mod update;

pub use apply::Applied;
pub use client_side::LAST_APPLIED;
pub use entry::{Entry, Manager, Operation};
pub use error::{Conflict, Error};
pub use manager::{Converter, FieldManager};
pub use managers::Managers;
pub(crate) use merge::merge_into;
pub use merge::{merge, misfits};

pub use crate::fields::check::Misfit;
