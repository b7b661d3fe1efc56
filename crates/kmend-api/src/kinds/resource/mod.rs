//! Dynamic resource allocation: the devices on offer, their classes and taints, and claims on them.

mod allocation;
mod capacity;
pub(super) mod claim;
pub(super) mod class;
mod collections;
mod counters;
mod device;
mod gates;
mod naming;
pub(super) mod slice;
mod taint;
pub(super) mod taint_rule;
