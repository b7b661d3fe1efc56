//! What all writes share: their options, and the review before they are sent.

use kmend_api::{PatchType, Request};
use serde_json::Value;

use crate::error::Error;
use crate::item::Item;
use crate::session::Session;

/// How far a write goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DryRun {
    /// All the way.
    #[default]
    None,
    /// It is not sent.
    Client,
    /// The cluster answers, and stores nothing.
    Server,
}

impl DryRun {
    /// What kubectl adds to a line about such a write: ` (dry run)`, ` (server dry run)` or nothing.
    pub fn suffix(self) -> &'static str {
        match self {
            DryRun::None => "",
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
        }
    }
}

/// What the cluster does about unknown and duplicate fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validation {
    /// It refuses the object.
    Strict,
    /// It drops them, and warns.
    Warn,
    /// It drops them.
    Ignore,
}

/// The parameters of a write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// Who comes to own the fields. Each verb has its own default, which is kubectl's.
    pub field_manager: Option<String>,
    /// How far the write goes.
    pub dry_run: DryRun,
    /// What to do about unknown fields. If none is given, the cluster warns.
    pub validation: Option<Validation>,
}

impl WriteOptions {
    /// Adds the parameters to a request. `manager` is the verb's own field manager, or empty if it sends none.
    pub fn on(&self, mut request: Request, manager: &str) -> Request {
        let manager = self.field_manager.as_deref().unwrap_or(manager);
        if !manager.is_empty() {
            request = request.with_param("fieldManager", manager);
        }
        if self.dry_run != DryRun::None {
            request = request.with_param("dryRun", "All");
        }
        match self.validation {
            Some(Validation::Strict) => request.with_param("fieldValidation", "Strict"),
            Some(Validation::Warn) => request.with_param("fieldValidation", "Warn"),
            Some(Validation::Ignore) => request.with_param("fieldValidation", "Ignore"),
            None => request,
        }
    }
}

/// Reviews writes before they are sent. See [`Session::with_advisor`].
pub trait Advisor: Sync {
    /// May warn through the session. An error stops the write of this object, and no other.
    fn review(&self, session: &Session, intent: &Intent) -> Result<(), Error>;
}

/// A write that is about to be sent.
#[derive(Debug)]
#[non_exhaustive]
pub struct Intent<'a> {
    /// What is being done.
    pub verb: Verb,
    /// The object's address and origin. For `apply` and `replace`, its object is the file's.
    pub item: &'a Item,
    /// The object in the cluster, if there is one and the verb has read it. Server-side apply reads none.
    pub live: Option<&'a Value>,
    /// The request that will be sent.
    pub request: &'a Request,
}

/// The verbs whose writes are reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verb {
    /// Client-side apply: a create, or a three-way patch.
    Apply,
    /// Server-side apply.
    ServerSideApply,
    /// A patch that the user wrote.
    Patch(PatchType),
    /// A whole new object in place of the old, by an update or, with `force`, by a delete and a create.
    Replace {
        /// Whether the old object is deleted.
        force: bool,
    },
}

impl Session<'_> {
    /// Runs a verb in one [batch](Session::batch), unless it is a dry run and needs no commit.
    pub fn commit<T>(&self, dry_run: DryRun, verb: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        if dry_run == DryRun::None { self.batch(verb)? } else { verb() }
    }

    pub(crate) fn review(&self, verb: Verb, item: &Item, live: Option<&Value>, request: &Request) -> Result<(), Error> {
        self.advisor.map_or(Ok(()), |advisor| advisor.review(self, &Intent { verb, item, live, request }))
    }
}
