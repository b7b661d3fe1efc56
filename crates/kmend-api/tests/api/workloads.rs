//! The rules of the workloads kinds.
