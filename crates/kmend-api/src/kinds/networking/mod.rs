//! The group `networking.k8s.io`: Ingress, NetworkPolicy, and the ranges and addresses of Services.

pub(crate) mod ingress;
pub(super) mod network_policy;
pub(super) mod service_cidr;
