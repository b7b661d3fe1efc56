//! Checks and defaults that kinds of both families share.

pub(crate) mod ip;
