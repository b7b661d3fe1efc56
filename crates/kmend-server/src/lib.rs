//! A Kubernetes API server for tests: [`Api`] as a tower [`Service`], or behind TLS as a [`Server`].
//!
//! A test gets a `kube::Client` with no socket and no process:
//!
//! ```
//! # use k8s_openapi::api::core::v1::Namespace;
//! # #[tokio::main]
//! # async fn main() -> Result<(), kube::Error> {
//! let service = kmend_server::Service::in_memory();
//! let client = kube::Client::new(service, "default");
//!
//! let system = kube::Api::<Namespace>::all(client).get("kube-system").await?;
//! assert_eq!(system.status.unwrap().phase.unwrap(), "Active");
//! # Ok(())
//! # }
//! ```
//!
//! Both need a tokio runtime with its timers on.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod activity;
mod body;
mod ca_bundle;
mod client_certificate;
mod connection;
mod credentials;
mod dispatch;
mod error;
mod repoll;
mod server;
mod service;
mod webhooks;
mod wire;

pub use body::Body;
// For the `kmend` command, which trusts a kubeconfig's certificates in the same way.
#[doc(hidden)]
pub use ca_bundle::CaBundle;
pub use dispatch::MOST_WAITING;
pub use error::Error;
pub use kmend_api::{Api, AuthorizationMode, SigningKey, User};
pub use server::{Server, ServerBuilder};
pub use service::Service;
pub use webhooks::Webhooks;
