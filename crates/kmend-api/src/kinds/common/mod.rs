//! Checks and defaults that kinds of several groups share.

pub(crate) mod amounts;
pub(crate) mod claims;
pub(crate) mod disks;
pub(crate) mod expression;
pub(crate) mod feature_gates;
pub(crate) mod forms;
pub(crate) mod go_form;
pub(crate) mod int_or_string;
pub(crate) mod ip;
pub(crate) mod node_labels;
pub(crate) mod node_selector;
pub(crate) mod pem_blocks;
pub(crate) mod repeats;
pub(crate) mod resource_names;
pub(crate) mod signers;
pub(crate) mod status;
pub(crate) mod workload;
