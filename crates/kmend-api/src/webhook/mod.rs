//! The way out to webhooks, for admission and for the conversion of custom resources.
//!
//! This crate does no I/O, so it hands each review to the [`Caller`] that [the builder](crate::Builder::webhooks) was
//! given. Without one no webhook is called, and an answer [names those that matched](crate::Response::uncalled).
//! `kmend-server` has a caller for closures, tower services and sockets on loopback.

mod conversion;
mod endpoint;
mod outlet;

use bytes::Bytes;

pub(crate) use conversion::convert;
pub use endpoint::{Address, Endpoint};
pub(crate) use outlet::{Outlet, Review};

use crate::request::Response;

/// Takes reviews to webhooks. No lock is held meanwhile, so a webhook may take its time, and may call the server.
pub trait Caller: Send + Sync {
    /// Whether it calls this webhook. If not, the error says why, and ends up in the warning.
    fn reaches(&self, endpoint: &Endpoint) -> Result<(), String>;

    /// Posts an `AdmissionReview` or a `ConversionReview` in JSON, and waits for at most [`Endpoint::timeout`].
    /// An error counts as a failed call, as does an answer with any code but one of success.
    fn call(&self, endpoint: &Endpoint, review: Bytes) -> Result<Response, String>;
}
