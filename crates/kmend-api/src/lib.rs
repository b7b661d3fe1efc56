//! The Kubernetes write path as a function: defaults, validation, field ownership and storage.
//!
//! An [`Api`] answers a [`Request`] as kube-apiserver would, with no socket and no runtime.
//!
//! ```
//! use kmend_api::{Api, Request};
//! use serde_json::json;
//!
//! let api = Api::in_memory();
//! let service = json!({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}});
//! let stored = api.call(Request::post("/api/v1/namespaces/default/services", service)).into_result()?;
//! assert_eq!(stored["spec"]["ports"][0], json!({"port": 80, "protocol": "TCP", "targetPort": 80}));
//! # Ok::<(), kmend_api::Status>(())
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod access;
pub mod admission;
mod api;
mod builder;
#[cfg_attr(not(feature = "cel"), path = "cel/absent.rs")]
mod cel;
mod cluster;
mod crd;
mod discovery;
mod dispatch;
pub mod forms;
mod garbage_collector;
mod go;
mod json_schema;
mod kinds;
mod object;
mod preview;
mod read;
mod request;
mod resource;
mod scratch;
mod selector;
mod sources;
mod state;
mod store;
mod strategy;
pub mod trace;
#[cfg(feature = "sqlite")]
mod upgrade;
mod validation;
pub mod webhook;
mod write;

pub use access::{AuthorizationMode, StaticToken};
#[cfg(feature = "tokens")]
pub use access::{KeyError, SigningKey};
pub use api::Api;
pub use builder::Builder;
pub use cluster::{Capabilities, Cluster, ClusterError, release_of};
pub use discovery::openapi::Describe;
pub use kmend_schema::{Gate, Release, ReleaseError};
pub use object::ImageReference;
pub use object::normalize::round_trip;
pub use object::quantity::{Quantity, QuantityError};
pub use preview::preview;
pub use read::Watch;
pub use request::{
    Body, Cause, Details, Method, PatchType, Refusal, Request, Response, Status, Uncalled, User, Webhook, WebhookKind,
};
pub use selector::{FieldSelector, LabelSelector, SelectorError};
pub use store::StoreError;
#[cfg(feature = "sqlite")]
pub use upgrade::Upgrade;
