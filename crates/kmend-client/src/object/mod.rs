//! An object as the client handles it: its resource, its address, its last-applied annotation, and what became of it.

pub(crate) mod item;
pub(crate) mod last_applied;
pub(crate) mod outcome;
pub(crate) mod resource;
