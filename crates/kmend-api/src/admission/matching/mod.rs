//! How policies and webhooks choose their requests: `plugin/webhook/predicates` and `plugin/policy/matching` in
//! Kubernetes.
//!
//! A plug-in makes one [`Review`] of a request. [`Criteria`] tell whether the request matches, and in which version;
//! the review gives the request in that version; [`Conditions`] then have the last word.

mod binding;
mod conditions;
mod criteria;
mod parameter_rights;
mod policies;
mod review;

pub(super) use binding::Binding;
pub(super) use conditions::{Conditions, OUT_OF_BUDGET};
pub(super) use criteria::Criteria;
pub(super) use parameter_rights::check_parameter_rights;
pub(super) use policies::{Body, Bound, MUTATING, Policies, Policy, VALIDATING};
pub(super) use review::{Review, Versioned};

pub(super) use crate::kinds::admissionregistration::is_review;
