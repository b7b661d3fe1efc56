//! The review of a write before it is sent.

use std::collections::HashSet;

use kmend_api::{PatchType, Request};
use serde_json::Value;

use super::Session;
use crate::error::Error;
use crate::object::item::Item;

/// Reviews writes before they are sent. It may warn, and its error stops the write of that object and no other.
pub(crate) trait Advisor: Sync {
    fn review(&self, session: &Session, intent: &Intent) -> Result<(), Error>;

    fn review_removal(&self, session: &Session, removal: &Removal) -> Result<(), Error>;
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
}

impl Session<'_> {
    pub(crate) fn is_reviewed(&self) -> bool {
        self.advisor.is_some()
    }

    pub(crate) fn review(&self, intent: &Intent) -> Result<(), Error> {
        self.advisor.map_or(Ok(()), |advisor| advisor.review(self, intent))
    }

    pub(crate) fn review_removal(&self, removal: &Removal) -> Result<(), Error> {
        self.advisor.map_or(Ok(()), |advisor| advisor.review_removal(self, removal))
    }
}
