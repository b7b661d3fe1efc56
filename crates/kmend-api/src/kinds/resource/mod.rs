//! Dynamic resource allocation: the devices on offer, their classes, and claims on them.

mod allocation;
pub(super) mod claim;
pub(super) mod class;
mod naming;
pub(super) mod slice;
