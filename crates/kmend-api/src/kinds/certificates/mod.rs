//! Requests for certificates, and bundles of the authorities that a cluster trusts.

mod issuance;
pub(super) mod pod_request;
pub(super) mod signing_request;
pub(super) mod trust_bundle;
