//! Every finding. [`lint`] has those that show in a file alone, and `traps` those that need the live object too.
//! `workloads` has what both ask of a Pod template.

mod conflict_path;
pub(crate) mod finding;
pub mod lint;
mod refusal;
pub(crate) mod releases;
pub(crate) mod review;
pub(crate) mod traps;
mod workloads;
