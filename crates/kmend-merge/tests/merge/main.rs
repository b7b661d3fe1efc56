//! The merges, by example and by property. Kubernetes itself is asked in `conformance/`.

mod ownership;
mod patches;
mod properties;
mod strategic;
mod tree;

use kmend_merge::schema::{Type, builtin};
use serde_json::Value;

fn yaml(text: &str) -> Value {
    kmend_manifest::parse_plain(text.as_bytes()).unwrap()
}

fn pod_type() -> &'static Type {
    builtin::kind("v1", "Pod").unwrap()
}
