//! YAML and JSON, read and written as kubectl does, with source positions.
//!
//! | to | call |
//! | --- | --- |
//! | read a file of manifests, as kubectl does | [`read`], or [`read_past_errors`] to see every fault |
//! | read a request's body, as the API server does | [`parse_json`], [`parse_yaml`] |
//! | read a document that has nothing to do with Kubernetes | [`parse_plain`] |
//! | find where a field was written | [`Document::origin`], then [`Node`] |
//! | write what kubectl writes | [`to_yaml`], [`to_json`], [`to_json_pretty`] |
//! | pick values out of an object | [`JsonPath`] |
//!
//! Values are [`serde_json::Value`]s whose numbers are those of Go: an `i64`, or else an `f64`.
//!
//! ```
//! let documents = kmend_manifest::read(b"kind: ConfigMap\ndata:\n  country: no\n");
//! let document = documents[0].as_ref().unwrap();
//! assert_eq!(kmend_manifest::to_json(document.value()), r#"{"data":{"country":false},"kind":"ConfigMap"}"#);
//!
//! let country = document.origin().root().locate("data.country");
//! assert_eq!((country.text(), country.span().start.to_string().as_str()), ("no", "3:12"));
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod body;
mod document;
mod duplicate;
mod encoding;
mod error;
mod file;
mod json;
mod jsonpath;
mod node;
mod number;
#[doc(hidden)]
pub mod parallel;
mod path;
mod position;
mod tree;
mod yaml;

pub use body::{Parsed, parse_json, parse_plain, parse_yaml};
#[doc(hidden)]
pub use body::{assemble_first, assemble_json, assemble_yaml};
pub use document::{Document, Origin};
pub use duplicate::Duplicate;
pub use encoding::decode;
pub use error::{Error, ErrorKind, MAX_DEPTH};
pub use file::{read, read_past_errors};
#[doc(hidden)]
pub use json::ordinary_run;
#[doc(hidden)]
pub use json::pick::pick_fields;
#[doc(hidden)]
pub use json::read::Assemble;
pub use json::write::{to_json, to_json_pretty, write_json, write_json_string};
pub use jsonpath::{JsonPath, JsonPathError, to_go_text};
pub use node::Node;
pub use path::Step;
pub use position::{Position, Span};
pub use tree::Style;
pub use yaml::write::to_yaml;
