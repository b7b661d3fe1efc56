//! Volumes, claims on them, and the kinds that describe their drivers.

pub(super) mod attachment;
pub(super) mod claim;
pub(super) mod class;
pub(super) mod driver;
mod lifecycle;
mod sources;
pub(super) mod volume;
