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

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

pub mod advice;
mod checks;
mod error;
mod fields;
pub mod history;
mod input;
mod json;
mod object;
mod options;
mod plan;
mod secret;
mod session;
mod source;
mod suggestion;
mod verbs;

pub use checks::lint;
pub use error::{Error, ErrorKind};
pub use input::kustomize;
pub use input::manifest::Manifest;
pub use input::revision::{Input, Versions};
pub use input::selection::Selection;
pub use object::item::Item;
pub use object::outcome::{Action, Outcome};
pub use object::resource::Resource;
pub use options::{DryRun, Validation, WriteOptions};
pub use secret::mask_url;
pub use session::{Invocation, Session};
pub use source::{Origin, Place, Source};
pub use verbs::{apply, auth, create, delete, diff, edit, imperative, inspect, last_applied, patch, replace, scale};

/// The examples of the manual's page on the libraries.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/libraries.md")]
struct Manual;
