//! Who may do what: authentication, impersonation and RBAC, as in `k8s.io/apiserver/pkg/authorization`.

mod attributes;
mod authorizer;
mod impersonation;
mod rbac;
mod rule;

pub(crate) use attributes::{Attributes, Resource};
pub use authorizer::AuthorizationMode;
pub(crate) use authorizer::Authorizer;
