//! What is asked of an API server and what it answers, as plain values.

mod request;
mod response;
mod status;

pub use request::{Method, PatchType, Request};
pub use response::{Body, Response};
pub(crate) use status::Qualified;
pub use status::{Cause, Details, Status};

/// The media type of JSON.
pub(crate) const JSON: &str = "application/json";
