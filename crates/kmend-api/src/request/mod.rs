//! What is asked of an API server and what it answers, as plain values.

mod message;
mod refusal;
mod response;
mod route;
mod status;
mod status_text;
mod user;
mod webhook;

pub use message::{Method, PatchType, Request};
pub use refusal::Refusal;
pub use response::{Body, Response};
pub(crate) use route::Route;
pub(crate) use status::Qualified;
pub use status::{Cause, Details, Status};
pub(crate) use status_text::write_document;
pub use user::User;
pub use webhook::{Uncalled, Webhook, WebhookKind};

pub(crate) const JSON: &str = "application/json";
pub(crate) const YAML: &str = "application/yaml";
pub(crate) const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
