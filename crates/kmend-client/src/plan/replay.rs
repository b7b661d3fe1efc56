//! Running the apply where it stores nothing, and noting what it does to each object.

use std::sync::{Arc, Mutex};

use kmend_api::{Api, Cluster, Request};
use kmend_schema::Type;
use serde_json::Value;

use super::causes::{Causes, Tracing};
use super::dry_runs::DryRuns;
use super::explain::explain;
use super::rehearsal::Rehearsal;
use super::{Action, Planned, model};
use crate::checks::review::read_to_patch;
use crate::checks::traps::{self, Safety, Trap, Write};
use crate::error::{Error, ErrorKind};
use crate::fields::options::Options as Advice;
use crate::fields::spot::type_of;
use crate::input::manifest::Manifest;
use crate::input::selection::Selection;
use crate::object::item::Item;
use crate::object::resource::{Resource, schemaless};
use crate::options::DryRun;
use crate::session::lookahead::Lookahead;
use crate::session::{Advisor, Intent, Removal, Session, Verb, lock};
use crate::verbs::apply::{self, Mode, Options, Prune};
use crate::verbs::delete;

/// One object's part in the apply.
pub(super) struct Replay {
    pub(super) item: Item,
    pub(super) ty: Type,
    /// Null if it does not exist.
    pub(super) before: Value,
    /// The object as it would be stored; null if it is deleted.
    pub(super) after: Result<Value, Error>,
    /// The field manager of its first write, unless there is nothing to send.
    pub(super) manager: Option<String>,
    /// What kmend's own rules would store, where a real cluster has answered otherwise.
    pub(super) modelled: Value,
    pub(super) causes: Causes,
    /// Whether the local store would give it a new resource version, whatever else changes.
    pub(super) is_stored_anew: bool,
    pub(super) traps: Vec<Trap>,
    /// Why the apply will not make this write.
    pub(super) held_back: Option<String>,
    /// Why the target has not confirmed it.
    pub(super) doubt: Option<String>,
    pub(super) notes: Vec<String>,
}

/// Finds the traps in an object's writes as they go by, and stops none.
struct Recorder {
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    ty: Option<Type>,
    is_reviewed: bool,
    manager: Option<String>,
    traps: Vec<Trap>,
}

impl Advisor for Recorder {
    fn review(&self, session: &Session, &Intent { verb, item, live, request }: &Intent) -> Result<(), Error> {
        let mut seen = lock(&self.seen);
        let (ty, live) = (seen.ty.as_ref().unwrap_or(schemaless()), live.unwrap_or(&Value::Null));
        seen.traps = traps::find(&Write::new(verb, item, ty, live, request).on(session));
        seen.manager = request.and_then(|request| request.param("fieldManager")).map(str::to_owned);
        seen.is_reviewed = true;
        Ok(())
    }

    fn review_removal(&self, session: &Session, removal: &Removal) -> Result<(), Error> {
        lock(&self.seen).traps.extend(traps::of_removal(session, removal));
        Ok(())
    }
}

/// An apply that is being replayed: on a copy of the local store, or on a rehearsal of a real cluster.
struct Run<'a> {
    session: &'a Session<'a>,
    /// For the reads that only the plan makes. On the local store they need no right of an impersonated user's.
    onlooker: &'a Session<'a>,
    copy: &'a Api,
    /// With the session whose writes are the cluster's own dry runs.
    rehearsal: Option<(&'a Rehearsal<'a>, &'a Session<'a>)>,
    recorder: &'a Recorder,
    tracing: &'a Tracing<'a>,
    warnings: &'a Mutex<Vec<String>>,
    options: &'a Options,
    advice: &'a Advice,
    safety: Safety,
    /// The UIDs and namespaces of the applied objects.
    applied: Mutex<Vec<Value>>,
}

pub(super) fn run(
    target: &Session,
    copy: &Api,
    selection: &Selection,
    options: &Options,
    advice: &Advice,
) -> Result<(Vec<Planned>, Vec<Error>), Error> {
    options.check(selection)?;
    options.prune.as_ref().map(|prune| prune.resources(target)).transpose()?;
    let manifests = selection.to_write(options.write.validation)?;
    let mut options = Options { brief: false, wait: false, ..options.clone() };
    options.write.dry_run = DryRun::None;

    let (warnings, progress) = (Mutex::new(Vec::new()), |done, total| target.progress(done, total));
    let hear = |warning: &str| lock(&warnings).push(warning.to_owned());
    let recorder = Recorder { seen: Mutex::default() };
    let dry_runs = DryRuns::of(target.cluster());
    let asking = target.on(&dry_runs).on_progress(&progress);
    let rehearsal = (!target.cluster().capabilities().answers_like_a_copy).then(|| Rehearsal::new(&dry_runs, copy));
    let tracing = Tracing::of(rehearsal.as_ref().map_or(copy as &dyn Cluster, |rehearsal| rehearsal));
    let session = match &rehearsal {
        Some(_) => ask_ahead(&asking, manifests.clone(), &options).map(|()| target.on(&tracing))?,
        None => target.on(&tracing).on_progress(&progress),
    };
    let session = session.with_concurrency(1).on_warning(&hear).with_advisor(&recorder);
    let rehearsal = rehearsal.as_ref().map(|rehearsal| (rehearsal, &asking));
    let (recorder, warnings, options, applied) = (&recorder, &warnings, &options, Mutex::default());
    let unrestricted = copy.impersonating(None);
    let onlooker = if rehearsal.is_some() { &session } else { &target.on(&unrestricted) };
    let (tracing, safety) = (&tracing, Safety::of(advice.safe, target));
    let run = Run {
        session: &session,
        onlooker,
        copy,
        rehearsal,
        recorder,
        tracing,
        warnings,
        options,
        advice,
        safety,
        applied,
    };

    let (mut plans, mut errors) = run.apply_all(manifests)?;
    match &options.prune {
        Some(prune) if errors.is_empty() && plans.iter().all(|plan| plan.action != Action::Refused) => {
            prune.warn(target);
            let is_blocked = plans.iter().any(|plan| plan.held_back.is_some());
            errors.extend(run.prune_all(prune, selection, is_blocked, &mut plans)?);
        }
        Some(_) => target.warn("nothing would be pruned, because not every object can be applied"),
        None => {}
    }
    Ok((plans, errors))
}

/// Has a real cluster answer what the steps are going to ask, many objects at a time.
fn ask_ahead(session: &Session, manifests: Vec<Result<Manifest, Error>>, options: &Options) -> Result<(), Error> {
    let mut options = Options { brief: true, ..options.clone() };
    if let Mode::ClientSide(mode) = &mut options.mode {
        mode.force = false;
    }
    options.write.dry_run = DryRun::Server;
    let ahead = Lookahead::new(session, &manifests);
    let answers = session.each_manifest(manifests, DryRun::Server, |item| match &options.mode {
        Mode::ServerSide(mode) => {
            let request = apply::server_side::request(&item, mode, &options.write)?;
            session.send(request).and(ahead.live(session, &item)).map(drop)
        }
        Mode::ClientSide(_) => apply::apply_item(session, item, &ahead, &options).map(drop),
    });
    answers.into_iter().filter_map(Result::err).find(is_fatal).map_or(Ok(()), Err)
}

fn is_fatal(error: &Error) -> bool {
    error.kind() == ErrorKind::Unreachable || error.has_code(401)
}

impl Run<'_> {
    fn apply_all(&self, manifests: Vec<Result<Manifest, Error>>) -> Result<(Vec<Planned>, Vec<Error>), Error> {
        let unserved: Vec<_> = manifests.iter().map(|manifest| manifest.as_ref().ok().map(address)).collect();
        let reader = self.rehearsal.map_or(self.onlooker, |(_, asking)| asking);
        let ahead = Lookahead::new(reader, &manifests);
        let results = self.session.each_manifest(manifests, DryRun::None, |item| {
            let read = || match ahead.live(reader, &item) {
                Err(error) if error.has_code(403) && self.options.is_server_side() => read_to_patch(reader, &item),
                live => live.map(Option::unwrap_or_default),
            };
            self.step(item.clone(), read, |before| self.apply(&item, before))
        });
        let (mut plans, mut errors) = (Vec::new(), Vec::new());
        for pair in results.into_iter().zip(unserved) {
            match pair {
                (Ok(plan), _) => plans.push(plan),
                (Err(error), _) if is_fatal(&error) => return Err(error),
                (Err(error), Some(item)) => {
                    let replay = Replay::new(item, schemaless().clone(), Value::Null, Err(error));
                    plans.push(explain(replay, self.options, self.advice));
                }
                (Err(error), None) => errors.push(error),
            }
        }
        Ok((plans, errors))
    }

    fn apply(&self, item: &Item, before: &Value) -> Result<Value, Error> {
        let Run { session, options, recorder, .. } = *self;
        let outcome = apply::apply_item(session, item.clone(), &Lookahead::default(), options);
        if !lock(&recorder.seen).is_reviewed && options.subresource().is_none() {
            let verb = if options.is_server_side() { Verb::ServerSideApply } else { Verb::Apply };
            session.review(&Intent { verb, item, live: Some(before), request: None })?;
        }
        let object = outcome?.object;
        let identity = ["uid", "namespace"].map(|key| (key, object["metadata"][key].clone()));
        lock(&self.applied).push(Value::from_iter([("metadata", Value::from_iter(identity))]));
        // An answer to a subresource may be of another kind, and one to the last finalizer's removal is of what is gone.
        match options.subresource().is_some() || !before["metadata"]["deletionTimestamp"].is_null() {
            true => self.onlooker.find(Request::get(item.path()?)).map(Option::unwrap_or_default),
            false => Ok(object),
        }
    }

    /// Adds the deletions, and gives the error at which the search for them stops.
    fn prune_all(
        &self,
        prune: &Prune,
        selection: &Selection,
        is_blocked: bool,
        plans: &mut Vec<Planned>,
    ) -> Result<Option<Error>, Error> {
        let reader = self.rehearsal.map_or(self.session, |(_, asking)| asking);
        let leftovers = prune.leftovers(reader, selection, lock(&self.applied).iter())?;
        if self.rehearsal.is_some() {
            let how = delete::Options { policy: self.options.deletion, ..Default::default() };
            reader.each(leftovers.items.iter().collect(), |item| delete::remove(reader, item, &how).is_ok());
        }
        for item in &leftovers.items {
            let delete = |_: &Value| leftovers.delete(self.session, item, self.options).map(|_| Value::Null);
            let mut plan = self.step(item.clone(), || Ok(item.object.clone()), delete)?;
            let is_refused = plan.action == Action::Refused;
            if is_blocked && !is_refused {
                plan.held_back = Some("since nothing is pruned unless every object is applied".into());
            }
            plans.push(plan);
            if is_refused {
                return Ok(None);
            }
        }
        Ok(leftovers.failure)
    }

    /// Does `work` on an object that `read` gets from the target. A write that will be held back is then undone.
    fn step(
        &self,
        item: Item,
        read: impl FnOnce() -> Result<Value, Error>,
        work: impl FnOnce(&Value) -> Result<Value, Error>,
    ) -> Result<Planned, Error> {
        let (ty, before) = match self.rehearsal {
            _ if item.path().is_err() => (schemaless().clone(), Value::Null),
            Some((rehearsal, _)) => rehearsal.begin(self.session, &item, read)?,
            None => (type_of(Some(self.session), &item), read()?),
        };
        lock(self.warnings).clear();
        *lock(&self.recorder.seen) = Seen { ty: Some(ty.clone()), ..Seen::default() };
        let (after, causes) = (work(&before), self.tracing.take());
        let Seen { manager, traps, .. } = std::mem::take(&mut *lock(&self.recorder.seen));
        let is_held = after.is_ok() && traps.iter().any(|trap| self.safety.holds_back(trap));
        let step = self.rehearsal.and_then(|(rehearsal, _)| rehearsal.end(!is_held));
        if is_held && self.rehearsal.is_none() {
            model::put(self.copy, &item, &before)?;
        }
        if let Some(error) = after.as_ref().err().filter(|error| is_fatal(error)) {
            return Err(error.clone());
        }
        // What the verb itself says begins with the object's name, and the plan says all that better.
        let (mut warnings, name) = (std::mem::take(&mut *lock(self.warnings)), item.to_string());
        warnings.retain(|warning| !warning.starts_with(&name));
        warnings.sort();
        warnings.dedup();
        let notes = warnings.iter().map(|warning| format!("the server warns: {warning}")).collect();
        let (doubt, modelled) = step.map(|step| (step.doubt, step.modelled)).unwrap_or_default();
        let held_back = is_held.then(|| self.safety.reason().to_owned());
        let moves = |after: &Value| after["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"];
        let is_stored_anew = self.rehearsal.is_none() && after.as_ref().is_ok_and(moves);
        let replay = Replay { is_stored_anew, ..Replay::new(item, ty, before, after) };
        let replay = Replay { manager, modelled, causes, traps, held_back, doubt, notes, ..replay };
        Ok(explain(replay, self.options, self.advice))
    }
}

/// What names a manifest if its resource cannot be found.
fn address(Manifest { object, .. }: &Manifest) -> Item {
    let metadata = ["namespace", "name"].map(|key| (key, object["metadata"][key].clone()));
    Item::new(Arc::new(Resource::of(object)), Value::from_iter([("metadata", Value::from_iter(metadata))]))
}

impl Replay {
    fn new(item: Item, ty: Type, before: Value, after: Result<Value, Error>) -> Replay {
        let (manager, modelled, causes, traps, held_back, doubt, notes) = Default::default();
        Replay {
            item,
            ty,
            before,
            after,
            manager,
            modelled,
            causes,
            is_stored_anew: false,
            traps,
            held_back,
            doubt,
            notes,
        }
    }
}
