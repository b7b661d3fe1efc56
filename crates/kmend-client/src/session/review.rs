//! The review of a write before it is sent.

use kmend_api::{PatchType, Request};
use serde_json::Value;

use super::Session;
use crate::error::Error;
use crate::item::Item;

/// Reviews writes before they are sent. See [`Session::with_advisor`].
pub(crate) trait Advisor: Sync {
    /// May warn through the session. An error stops the write of this object, and no other.
    fn review(&self, session: &Session, intent: &Intent) -> Result<(), Error>;
}

/// A write that is about to be sent.
#[derive(Debug)]
pub(crate) struct Intent<'a> {
    /// What is being done.
    pub(crate) verb: Verb,
    /// The object's address and origin. For `apply` and `replace`, its object is the file's.
    pub(crate) item: &'a Item,
    /// The object in the cluster, if there is one and the verb has read it. Server-side apply reads none.
    pub(crate) live: Option<&'a Value>,
    /// The request that will be sent.
    pub(crate) request: &'a Request,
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

impl Session<'_> {
    pub(crate) fn review(&self, verb: Verb, item: &Item, live: Option<&Value>, request: &Request) -> Result<(), Error> {
        self.advisor.map_or(Ok(()), |advisor| advisor.review(self, &Intent { verb, item, live, request }))
    }
}
