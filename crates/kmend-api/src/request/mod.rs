//! What is asked of an API server and what it answers, as plain values.

mod message;
mod response;
mod route;
mod status;
mod status_text;

pub use message::{Method, PatchType, Request};
pub use response::{Body, Response};
pub(crate) use route::Route;
pub(crate) use status::Qualified;
pub use status::{Cause, Details, Status};
pub(crate) use status_text::write_document;

pub(crate) const JSON: &str = "application/json";
pub(crate) const YAML: &str = "application/yaml";
pub(crate) const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
