//! The rules of the cluster kinds.
