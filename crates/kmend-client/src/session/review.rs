//! The review of a write before it is sent.

use std::collections::HashSet;

use kmend_api::{PatchType, Request};
use kmend_merge::server_side::Entry;
use serde_json::Value;

use super::Session;
use crate::error::Error;
use crate::object::item::Item;

/// Reviews writes before they are sent. It may warn, and its error stops the write of that object and no other.
pub(crate) trait Advisor: Sync {
    /// `former` has the entries that the write takes over. In the intent's live object the applier has their fields.
    fn review(&self, session: &Session, intent: &Intent, former: &[Entry]) -> Result<(), Error>;

    fn review_removal(&self, session: &Session, removal: &Removal) -> Result<(), Error>;

    /// Adds the cause to the refusal of a write as invalid, where the cluster's words hide it.
    fn diagnose(&self, _: &Session, _: &Intent, error: Error) -> Error {
        error
    }
}

/// A write that is about to be sent.
#[derive(Debug)]
pub(crate) struct Intent<'a> {
    /// What is being done.
    pub(crate) verb: Verb,
    /// The object's address and origin. For `apply` and `replace`, its object is the file's.
    pub(crate) item: &'a Item,
    /// The object in the cluster, or null if there is none. `None` if the verb has not read it.
    pub(crate) live: Option<&'a Value>,
    /// The request that will be sent, unless the object is as its file says.
    pub(crate) request: Option<&'a Request>,
}

/// The verbs whose writes are reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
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

/// A deletion that a verb is about to make on its way.
#[derive(Debug)]
pub(crate) struct Removal<'a> {
    pub(crate) item: &'a Item,
    pub(crate) live: &'a Value,
    pub(crate) cause: Cause<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause<'a> {
    /// `--force` makes room for a new object.
    Force {
        /// Whether what the object owns is left in place.
        orphans: bool,
    },
    /// `--prune` deletes the objects with these UIDs, and this is one of them.
    Prune(&'a HashSet<String>),
    /// `undo` takes back the creation of the objects with these UIDs, and this is one of them.
    Undo {
        deleted: &'a HashSet<String>,
        /// The fields and the dependents that others have given it since.
        added: &'a [String],
    },
}

impl Session<'_> {
    pub(crate) fn is_reviewed(&self) -> bool {
        self.advisor.is_some()
    }

    pub(crate) fn review(&self, intent: &Intent) -> Result<(), Error> {
        self.review_take_over(intent, &[])
    }

    pub(crate) fn review_take_over(&self, intent: &Intent, former: &[Entry]) -> Result<(), Error> {
        self.advisor.map_or(Ok(()), |advisor| advisor.review(self, intent, former))
    }

    /// Has a refused write looked into. `request` makes its request again, so that no other write need keep a copy.
    pub(crate) fn diagnose(
        &self,
        verb: Verb,
        item: &Item,
        request: impl FnOnce() -> Option<Request>,
        error: Error,
    ) -> Error {
        match self.advisor.filter(|_| error.has_code(422)) {
            Some(advisor) => {
                advisor.diagnose(self, &Intent { verb, item, live: None, request: request().as_ref() }, error)
            }
            None => error,
        }
    }

    pub(crate) fn review_removal(&self, removal: &Removal) -> Result<(), Error> {
        self.advisor.map_or(Ok(()), |advisor| advisor.review_removal(self, removal))
    }
}
