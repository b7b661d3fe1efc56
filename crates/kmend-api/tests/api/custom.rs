//! The rules of the custom kinds.
