//! Every finding. [`lint`] has those that show in a file alone, and `traps` those that need the live object too.

pub(crate) mod finding;
pub mod lint;
mod refusal;
pub(crate) mod review;
pub(crate) mod traps;
