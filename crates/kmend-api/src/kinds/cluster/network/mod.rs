//! The kinds that say where traffic goes, besides Service.

pub(super) mod endpoints;
pub(super) mod ingress;
pub(super) mod policy;
pub(super) mod ranges;
