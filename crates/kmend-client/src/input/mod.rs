//! What the user hands in: files and folders, the objects in them, and which of those a command is about.

mod files;
pub(crate) mod manifest;
pub(crate) mod selection;
pub(crate) mod type_check;
