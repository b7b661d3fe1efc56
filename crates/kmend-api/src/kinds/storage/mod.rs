//! The group `storage.k8s.io`: the classes of volumes, and what their drivers say of themselves.

pub(super) mod attachment;
pub(super) mod class;
pub(super) mod driver;
