//! The Kubernetes write path as a function: defaults, validation, field ownership and storage
