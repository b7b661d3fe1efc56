//! What the user hands in: files, folders, kustomizations and commands, the objects in them, and which of those a
//! command is about.

pub(crate) mod files;
pub mod kustomize;
pub(crate) mod manifest;
mod pairing;
mod paths;
mod program;
mod render;
pub(crate) mod revision;
pub(crate) mod selection;
pub(crate) mod type_check;
