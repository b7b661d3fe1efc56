//! kubectl's verbs, and `plan`, `lint` and `blame`, over anything that answers a Kubernetes request.
//!
//! A [`Session`] talks to a [`Cluster`](kmend_api::Cluster). A [`Selection`] of files or names gives [`Item`]s, and a
//! verb turns each into an [`Outcome`] or an [`Error`]. Nothing here prints.

pub mod advice;
pub mod apply;
mod discovery;
mod error;
pub mod imperative;
pub mod inspect;
mod item;
pub mod lint;
mod resource;
mod schemas;
mod selection;
mod session;
mod source;
mod write;

pub use error::{Error, ErrorKind, Place};
pub use item::{Item, Outcome};
pub use resource::Resource;
pub use selection::{Selection, Wanted};
pub use session::Session;
pub use source::{Manifest, Origin, Source};
pub use write::{Advisor, DryRun, Intent, Validation, Verb, WriteOptions};
