//! Checks and defaults that kinds of both families share.

pub(crate) mod amounts;
pub(crate) mod claims;
pub(crate) mod disks;
pub(crate) mod forms;
pub(crate) mod go_form;
pub(crate) mod ip;
pub(crate) mod limit_ranges;
pub(crate) mod node_labels;
pub(crate) mod node_selector;
pub(crate) mod repeats;
pub(crate) mod resource_names;
pub(crate) mod security_labels;
