//! Naming the traps in a real write before it is sent, and holding back one that would lose data.

use std::fmt;

use kmend_api::{PatchType, Request};
use kmend_merge::server_side::Entry;
use serde_json::{Value, json};

use super::traps::{self, Safety, Trap, Write};
use crate::error::{Error, ErrorKind};
use crate::fields::spot::type_of;
use crate::json::entries;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::resource::schemaless;
use crate::session::{Advisor, Intent, Removal, Session, Verb};

/// Warns of each trap that a write is about to meet. On a real cluster it also refuses a write that would destroy what
/// the user did not ask to remove.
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
    safe: Option<bool>,
}

impl<'a> Session<'a> {
    /// Has `reviewer` look at each write of `apply`, `patch`, `replace` and `imperative::set` before it is sent.
    pub fn with_reviewer(self, reviewer: &'a Reviewer) -> Session<'a> {
        self.with_advisor(reviewer)
    }
}

impl<'a> Reviewer<'a> {
    /// `warn` hears of each trap, with its place and its fix.
    pub fn new(warn: impl Fn(&Error) + Send + Sync + 'a) -> Self {
        Reviewer { warn: Box::new(warn), safe: None }
    }

    /// With `true`, every write that would lose data is refused, on any target. With `false`, none is.
    #[must_use]
    pub fn safe(self, safe: impl Into<Option<bool>>) -> Self {
        Reviewer { safe: safe.into(), ..self }
    }

    /// Refuses by the first trap that calls for it, and warns of the others.
    fn heed(&self, session: &Session, item: &Item, traps: Vec<Trap>, deed: &str) -> Result<(), Error> {
        let (safety, mut refusal) = (Safety::of(self.safe, session), None);
        for trap in traps {
            let warning = trap.finding.to_error();
            let warning = warning.clone().with_message(format!("{item}: {}", warning.message()));
            match refusal {
                None if safety.holds_back(&trap) => refusal = Some(warning.with_kind(ErrorKind::Unsafe)),
                _ => (self.warn)(&warning),
            }
        }
        let note = || format!("the object was not {deed}, {}", safety.reason());
        refusal.map_or(Ok(()), |refusal| Err(refusal.with_note(note())))
    }
}

impl fmt::Debug for Reviewer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reviewer").field("safe", &self.safe).finish_non_exhaustive()
    }
}

impl Advisor for Reviewer<'_> {
    fn review(
        &self,
        session: &Session,
        &Intent { verb, item, live, request }: &Intent,
        former: &[Entry],
    ) -> Result<(), Error> {
        let is_of_a_subresource = |path: String| request.is_some_and(|request| request.path.len() > path.len());
        if item.name.is_empty() || item.path().is_ok_and(is_of_a_subresource) {
            return Ok(());
        }
        let read = match live.is_none().then(|| read_to_patch(session, item)) {
            // Whoever may neither read nor patch is left to hear that from the write itself.
            Some(Err(error)) if Safety::of(self.safe, session) != Safety::Off && !is_denied(&error, verb) => {
                return Err(error.with_note("what the write would lose cannot be told; --safe=false sends it anyway"));
            }
            read => read.and_then(Result::ok).unwrap_or_default(),
        };
        let live = live.unwrap_or(&read);
        // A custom resource's type costs many times what its write does, so it is fetched only if it could matter.
        if item.resource.compiled_type().is_none()
            && former.is_empty()
            && shows_traps_without_type(verb, live)
            && traps::before_writing(&Write::new(verb, item, schemaless(), live, request)).is_empty()
        {
            return Ok(());
        }
        let ty = type_of(Some(session), item);
        let write = Write::new(verb, item, &ty, live, request).on(session).taking_over(former);
        self.heed(session, item, traps::before_writing(&write), "written")
    }

    fn review_removal(&self, session: &Session, removal: &Removal) -> Result<(), Error> {
        self.heed(session, removal.item, Vec::from_iter(traps::of_removal(session, removal)), "deleted")
    }

    fn diagnose(&self, session: &Session, &Intent { verb, item, request, .. }: &Intent, error: Error) -> Error {
        let (ty, live) = (type_of(Some(session), item), read_to_patch(session, item).unwrap_or_default());
        let write = Write::new(verb, item, &ty, &live, request).on(session);
        let Some(Trap { finding, .. }) = error.status().and_then(|status| traps::behind(&write, status)) else {
            return error;
        };
        let error = error.with_note(format!("{} [{}]", finding.message, finding.id));
        finding.fix.iter().fold(error, |error, fix| error.with_advice(fix, finding.command.clone()))
    }
}

fn is_denied(error: &Error, verb: Verb) -> bool {
    error.has_code(403) && !matches!(verb, Verb::Replace { .. })
}

/// The live object, or null. A user who may patch it and not get it is shown it by the dry run of an empty patch.
pub(crate) fn read_to_patch(session: &Session, item: &Item) -> Result<Value, Error> {
    let (session, path) = (session.quiet(), item.path()?);
    let found = session.find(Request::get(&path)).or_else(|error| match error.has_code(403) {
        true => session.find(Request::patch(&path, PatchType::Merge, json!({})).with_param("dryRun", "All")),
        false => Err(error),
    });
    found.map(Option::unwrap_or_default)
}

/// Server-side apply needs the list keys only to see what an applier shares with others.
fn shows_traps_without_type(verb: Verb, live: &Value) -> bool {
    let writers = entries(&live["metadata"]["managedFields"]).iter().filter(|entry| entry["subresource"] != "status");
    verb == Verb::Apply || verb == Verb::ServerSideApply && last_applied::of(live).is_none() && writers.count() < 2
}
