//! kubectl's verbs, and `plan`, `lint` and `blame`, over anything that answers a Kubernetes request.
//!
//! A [`Session`] talks to a [`Cluster`](kmend_api::Cluster). A [`Selection`] of files or names gives [`Item`]s, and a
//! verb turns each into an [`Outcome`] or an [`Error`]. Nothing here prints.
//!
//! A verb is a function of a session, a selection and its options. It fails as a whole if it cannot begin, or if its
//! commit fails, and otherwise gives a result for each object. Options may gain fields, so start from their default:
//!
//! ```
//! use kmend_client::{Action, Selection, Session, Source, apply};
//!
//! let api = kmend_api::Api::in_memory();
//! let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
//! let mut options = apply::Options::default();
//! options.mode = apply::Mode::ServerSide(Default::default());
//! for result in apply::apply(&Session::new(&api), &files, &options)? {
//!     assert_eq!(result?.action, Action::ServerSideApplied);
//! }
//! # Ok::<(), kmend_client::Error>(())
//! ```

pub mod advice;
pub mod apply;
pub mod create;
pub mod delete;
pub mod diff;
pub mod edit;
mod error;
mod files;
pub mod imperative;
pub mod inspect;
mod item;
mod json;
pub mod last_applied;
pub mod lint;
mod lookahead;
mod manifest;
mod outcome;
pub mod patch;
mod recreate;
mod refusal;
pub mod replace;
mod resource;
pub mod scale;
mod secret;
mod selection;
mod session;
mod source;
mod spelling;
mod type_check;
mod write;

pub use error::{Error, ErrorKind};
pub use item::Item;
pub use manifest::Manifest;
pub use outcome::{Action, Outcome};
pub use resource::Resource;
pub use selection::Selection;
pub use session::{Invocation, Session};
pub use source::{Origin, Place, Source};
pub use write::{DryRun, Validation, WriteOptions};

/// The examples of the manual's page on the libraries.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/libraries.md")]
struct Manual;
