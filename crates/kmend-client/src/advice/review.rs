//! Naming the traps in a real write, before it is sent.

use std::fmt;

use kmend_api::Request;
use kmend_schema::Type;
use serde_json::Value;

use super::defaults::Defaults;
use super::spot::type_of;
use super::traps::{self, Write};
use crate::error::{Error, ErrorKind};
use crate::json::entries;
use crate::last_applied;
use crate::resource::schemaless;
use crate::session::{Advisor, Intent, Session, Verb};

/// Warns of each trap that a write is about to meet.
///
/// ```
/// use kmend_client::{Selection, Session, Source, advice::Reviewer, apply};
///
/// let (api, reviewer) = (kmend_api::Api::in_memory(), Reviewer::new(|warning| eprintln!("{warning}")).safe(true));
/// let session = Session::new(&api).with_reviewer(&reviewer);
/// let file = Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c, b: d}}");
/// let refusal = apply::apply(&session, &Selection::of([file]), &Default::default())?.remove(0).unwrap_err();
/// assert!(refusal.message().ends_with("[repeated-yaml-key]"));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub struct Reviewer<'a> {
    warn: Box<dyn Fn(&Error) + Send + Sync + 'a>,
    is_safe: bool,
    defaults: Defaults,
}

impl<'a> Session<'a> {
    /// Has `reviewer` look at each write of `apply`, `patch` and `replace` before it is sent.
    pub fn with_reviewer(self, reviewer: &'a Reviewer) -> Session<'a> {
        self.with_advisor(reviewer)
    }
}

impl<'a> Reviewer<'a> {
    /// `warn` hears of each trap, with its place and its fix.
    pub fn new(warn: impl Fn(&Error) + Send + Sync + 'a) -> Self {
        Reviewer { warn: Box::new(warn), is_safe: false, defaults: Defaults::default() }
    }

    /// Sets whether a write that would lose data is refused.
    #[must_use]
    pub fn safe(self, is_safe: bool) -> Self {
        Reviewer { is_safe, ..self }
    }
}

impl fmt::Debug for Reviewer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reviewer").field("is_safe", &self.is_safe).finish_non_exhaustive()
    }
}

impl Advisor for Reviewer<'_> {
    fn review(&self, session: &Session, &Intent { verb, item, live, request }: &Intent) -> Result<(), Error> {
        if item.name.is_empty() || item.path().is_ok_and(|path| request.path.len() > path.len()) {
            return Ok(());
        }
        let is_unread = live.is_none() && !matches!(verb, Verb::Apply | Verb::Replace { force: true });
        let read = match is_unread.then(|| session.find(Request::get(&request.path))) {
            Some(Err(error)) if self.is_safe => return Err(error.with_note("--safe needs to read the object first")),
            read => read.and_then(Result::ok).flatten(),
        };
        let live = live.or(read.as_ref()).unwrap_or(&Value::Null);
        let find = |ty: &Type| traps::find(&Write::new(verb, item, ty, live, Some(request), &self.defaults));
        // A custom resource's type costs many times what its write does, so it is fetched only if it could matter.
        let is_plain = item.resource.compiled_type().is_none() && shows_traps_without_type(verb, live);
        if is_plain && find(schemaless()).is_empty() {
            return Ok(());
        }
        let mut refusal = None;
        for trap in find(&type_of(Some(session), item)) {
            let warning = trap.finding.to_error();
            let warning = warning.clone().with_message(format!("{item}: {}", warning.message()));
            match refusal {
                None if trap.loses_data && self.is_safe => refusal = Some(warning.with_kind(ErrorKind::Unsafe)),
                _ => (self.warn)(&warning),
            }
        }
        refusal.map_or(Ok(()), |refusal| Err(refusal.with_note("the object was not written, because of --safe")))
    }
}

/// Server-side apply needs the list keys only to see what an applier shares with others.
fn shows_traps_without_type(verb: Verb, live: &Value) -> bool {
    let writers = entries(&live["metadata"]["managedFields"]).iter().filter(|entry| entry["subresource"] != "status");
    verb == Verb::Apply || verb == Verb::ServerSideApply && last_applied::of(live).is_none() && writers.count() < 2
}
