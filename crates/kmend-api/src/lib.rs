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

mod api;
mod check;
mod cluster;
mod collect;
mod context;
mod custom;
mod discovery;
mod dispatch;
mod equality;
mod fields;
mod kinds;
mod message;
mod normalize;
mod openapi;
mod protobuf;
mod quantity;
mod quote;
mod read;
mod resource;
mod rules;
mod scratch;
mod selector;
mod shared;
mod sources;
mod state;
mod store;
mod table;
mod time;
mod watch;
mod write;

pub use api::Api;
pub use cluster::{Cluster, ClusterError};
pub use message::{Body, Cause, Details, Method, PatchType, Request, Response, Status};
pub use normalize::round_trip;
pub use openapi::Describe;
pub use quantity::{Quantity, QuantityError};
pub use selector::{FieldSelector, LabelSelector, SelectorError};
pub use store::StoreError;
pub use watch::Watch;
