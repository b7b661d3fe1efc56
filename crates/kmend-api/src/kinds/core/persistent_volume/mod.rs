//! PersistentVolume and PersistentVolumeClaim.

pub(crate) mod claim;
pub(crate) mod lifecycle;
pub(crate) mod sources;
pub(crate) mod volume;
