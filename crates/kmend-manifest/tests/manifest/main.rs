//! Tests of `kmend-manifest`. What they expect of Kubernetes was asked of the real one.

mod bodies;
mod files;
mod jsonpath;
mod limits;
mod positions;
mod properties;
mod syntax;
mod typing;
mod writing;

use kmend_manifest::{Error, parse_yaml};
use serde_json::Value;

#[track_caller]
fn yaml(text: &str) -> Value {
    parse_yaml(text.as_bytes()).unwrap_or_else(|error| panic!("{text:?}: {error}")).value
}

#[track_caller]
fn refusal(text: &str) -> Error {
    parse_yaml(text.as_bytes()).expect_err(text)
}
