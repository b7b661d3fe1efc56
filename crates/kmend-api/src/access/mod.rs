//! Who asks, and what they may do: tokens, impersonation and RBAC.
//!
//! In Kubernetes these are the `authentication` and `authorization` packages of the API server, and `registry/rbac`.

mod attributes;
mod authentication;
mod authorizer;
mod escalation;
mod impersonation;
mod rbac;
mod reviews;
mod rule;
mod service_account;
#[cfg_attr(not(feature = "tokens"), path = "signing_key_absent.rs")]
mod signing_key;
mod status_writes;

pub(crate) use attributes::{Attributes, Resource};
pub use authentication::StaticToken;
pub(crate) use authentication::{Authentication, Authenticator};
pub use authorizer::AuthorizationMode;
pub(crate) use authorizer::Authorizer;
pub(crate) use escalation::is_tidying;
pub(crate) use reviews::validate_access_review;
#[cfg(feature = "tokens")]
pub use signing_key::{KeyError, SigningKey};
