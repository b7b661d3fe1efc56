//! Running the apply where it stores nothing, and noting what it does to each object.

use std::sync::{Arc, Mutex};

use kmend_api::{Api, Cluster, Request};
use kmend_merge::server_side::Entry;
use kmend_schema::Type;
use serde_json::Value;

use super::causes::{Causes, Tracing};
use super::comparison::Past;
use super::dry_runs::DryRuns;
use super::explain::explain;
use super::rehearsal::Rehearsal;
use super::{Action, Plan, Planned, aftermath, model};
use crate::checks::finding::Finding;
use crate::checks::releases;
use crate::checks::review::read_to_patch;
use crate::checks::traps::aftermath::{Aftermath, Setting};
use crate::checks::traps::{self, Safety, Trap, Write};
use crate::error::{Error, ErrorKind};
use crate::fields::options::Options as Advice;
use crate::fields::spot::type_of;
use crate::input::manifest::Manifest;
use crate::input::selection::Selection;
use crate::json::Packed;
use crate::object::item::Item;
use crate::object::resource::{Resource, schemaless};
use crate::options::DryRun;
use crate::session::lookahead::Lookahead;
use crate::session::{Advisor, Intent, Removal, Session, Verb, lock};
use crate::verbs::apply::apply_set::ApplySet;
use crate::verbs::apply::{self, Mode, Options};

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
    fn review(
        &self,
        session: &Session,
        &Intent { verb, item, live, request }: &Intent,
        former: &[Entry],
    ) -> Result<(), Error> {
        let mut seen = lock(&self.seen);
        let (ty, live) = (seen.ty.as_ref().unwrap_or(schemaless()), live.unwrap_or(&Value::Null));
        seen.traps = traps::find(&Write::new(verb, item, ty, live, request).on(session).taking_over(former));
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
pub(super) struct Run<'a> {
    pub(super) session: &'a Session<'a>,
    /// For the reads that only the plan makes. On the local store they need no right of an impersonated user's.
    pub(super) onlooker: &'a Session<'a>,
    pub(super) copy: &'a Api,
    /// With the session whose writes are the cluster's own dry runs.
    pub(super) rehearsal: Option<(&'a Rehearsal<'a>, &'a Session<'a>)>,
    recorder: &'a Recorder,
    tracing: &'a Tracing<'a>,
    warnings: &'a Mutex<Vec<String>>,
    pub(super) options: &'a Options,
    pub(super) advice: &'a Advice,
    safety: Safety,
    /// The UIDs and namespaces of the applied objects, if the apply prunes.
    pub(super) applied: Mutex<Vec<Value>>,
    aftermath: &'a Mutex<Aftermath>,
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
    let mut manifests = selection.to_write(options.write.validation)?;
    apply::take_over::check_names(target, &manifests, options)?;
    let set = options.apply_set().map(|parent| ApplySet::open(target, parent, &mut manifests)).transpose()?;
    replay(target, copy, options, advice, |run| {
        if let Some((_, asking)) = run.rehearsal {
            ask_ahead(asking, manifests.clone(), run.options)?;
        }
        if let Some(set) = &set {
            let (plans, errors) = run.apply_as_set(set, manifests, |warning| target.warn(warning))?;
            return Ok((run.concluded(target, plans, false), errors));
        }
        let (mut plans, mut errors) = run.apply_all(manifests)?;
        match &options.prune {
            Some(prune) if errors.is_empty() && plans.iter().all(|plan| plan.action != Action::Refused) => {
                prune.warn(target);
                let is_blocked = plans.iter().any(|plan| plan.held_back.is_some());
                let leftovers = prune.leftovers(run.pruner(), selection, lock(&run.applied).iter())?;
                errors.extend(run.prune_all(leftovers, is_blocked, &mut plans)?);
                for (item, finding) in aftermath::unpruned(run.reader(), selection, prune, &plans) {
                    let mut plan = run.step(item.clone(), || Ok(item.object.clone()), |before| Ok(before.clone()))?;
                    plan.findings.push(finding);
                    plans.push(plan);
                }
            }
            Some(_) => target.warn("nothing would be pruned, because not every object can be applied"),
            None => {}
        }
        Ok((run.concluded(target, plans, false), errors))
    })
}

/// The same for new manifests, where the `target` holds the old ones.
pub(super) fn compare(
    target: &Session,
    copy: &Api,
    past: &Past,
    new: Vec<Manifest>,
    options: &Options,
    advice: &Advice,
) -> Result<Plan, Error> {
    let (objects, errors) = replay(target, copy, options, advice, |run| {
        Ok((run.concluded(target, run.compare(target, past, new)?, true), Vec::new()))
    })?;
    Ok(Plan { objects, errors, release: copy.release(), notes: Vec::new() })
}

fn replay(
    target: &Session,
    copy: &Api,
    options: &Options,
    advice: &Advice,
    steps: impl FnOnce(&Run) -> Result<(Vec<Planned>, Vec<Error>), Error>,
) -> Result<(Vec<Planned>, Vec<Error>), Error> {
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
        Some(_) => target.on(&tracing),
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
        aftermath: &Mutex::default(),
    };
    steps(&run)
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

impl<'a> Run<'a> {
    pub(super) fn reader(&self) -> &'a Session<'a> {
        self.rehearsal.map_or(self.onlooker, |(_, asking)| asking)
    }

    fn explain(&self, replay: Replay) -> Planned {
        lock(self.aftermath).note(&replay.item, &replay.before, &replay.after, replay.held_back.is_some());
        let of_the_release = self.of_the_release(&replay);
        let mut plan = explain(replay, self.options, self.advice);
        plan.findings.extend(of_the_release);
        plan
    }

    /// What the release drops or refuses of a file.
    fn of_the_release(&self, Replay { item, ty, after, .. }: &Replay) -> Vec<Finding> {
        let is_unserved = |error: &Error| error.kind() == ErrorKind::UnknownResource;
        let is_judged = match after {
            Ok(stored) => item.origin.is_some() && stored.is_object(),
            Err(error) => is_unserved(error) || [400, 422, 500].into_iter().any(|code| error.has_code(code)),
        };
        if !is_judged || self.options.subresource().is_some() {
            return Vec::new();
        }
        releases::find(self.copy.release(), &item.object, ty, item.origin.as_ref(), after.as_ref().ok())
    }

    /// Adds the traps that show only now that every step has been taken.
    fn concluded(&self, target: &Session, mut plans: Vec<Planned>, is_comparison: bool) -> Vec<Planned> {
        let left = self.rehearsal.map_or(self.copy, |(rehearsal, _)| &rehearsal.left);
        let is_partial = is_comparison || self.advice.is_partial;
        let appliers = self.options.write.field_manager.iter().chain(self.options.taken_over()).collect();
        let setting = Setting { target, reader: self.reader(), left, is_partial, is_comparison, appliers };
        aftermath::add(&lock(self.aftermath), &setting, &mut plans);
        plans
    }

    /// The same run, with other options for some of its objects.
    pub(super) fn with_options<'b>(&'b self, options: &'b Options) -> Run<'b> {
        Run { options, applied: Mutex::default(), ..*self }
    }

    pub(super) fn apply_all(
        &self,
        manifests: Vec<Result<Manifest, Error>>,
    ) -> Result<(Vec<Planned>, Vec<Error>), Error> {
        let unserved: Vec<_> = manifests.iter().map(|manifest| manifest.as_ref().ok().map(address)).collect();
        let reader = self.reader();
        let ahead = Lookahead::new(reader, &manifests);
        let results = self.session.each_manifest(manifests, DryRun::None, |item| {
            let read = || match ahead.live(reader, &item) {
                Err(error) if error.has_code(403) && self.options.is_server_side() => read_to_patch(reader, &item),
                live => live.map(Option::unwrap_or_default),
            };
            self.step(item.clone(), read, |before| self.apply(&item, before)).map(Box::new)
        });
        let (mut plans, mut errors) = (Vec::with_capacity(results.len()), Vec::new());
        for pair in results.into_iter().zip(unserved) {
            match pair {
                (Ok(plan), _) => plans.push(*plan),
                (Err(error), _) if is_fatal(&error) => return Err(error),
                (Err(error), Some(address)) => {
                    let address = address.value();
                    let item = Item::new(Arc::new(Resource::of(&address)), address);
                    let replay = Replay::new(item, schemaless().clone(), Value::Null, Err(error));
                    plans.push(self.explain(replay));
                }
                (Err(error), None) => errors.push(error),
            }
        }
        Ok((plans, errors))
    }

    pub(super) fn apply(&self, item: &Item, before: &Value) -> Result<Value, Error> {
        let Run { session, options, recorder, .. } = *self;
        let outcome = apply::apply_item(session, item.clone(), &Lookahead::default(), options);
        if !lock(&recorder.seen).is_reviewed && options.subresource().is_none() {
            let verb = if options.is_server_side() { Verb::ServerSideApply } else { Verb::Apply };
            session.review(&Intent { verb, item, live: Some(before), request: None })?;
        }
        let object = outcome?.object;
        if options.prune.is_some() {
            let identity = ["uid", "namespace"].map(|key| (key, object["metadata"][key].clone()));
            lock(&self.applied).push(Value::from_iter([("metadata", Value::from_iter(identity))]));
        }
        // An answer to a subresource may be of another kind, and one to the last finalizer's removal is of what is gone.
        match options.subresource().is_some() || !before["metadata"]["deletionTimestamp"].is_null() {
            true => self.onlooker.find(Request::get(item.path()?)).map(Option::unwrap_or_default),
            false => Ok(object),
        }
    }

    /// Does `work` on an object that `read` gets from the target. A write that will be held back is then undone.
    pub(super) fn step(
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
        Ok(self.explain(replay))
    }
}

/// What names a manifest if its resource cannot be found.
fn address(Manifest { object, .. }: &Manifest) -> Packed {
    let metadata = ["namespace", "name"].map(|key| (key, object["metadata"][key].clone()));
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| (key, object[key].clone()));
    Packed::of(&Value::from_iter([api_version, kind, ("metadata", Value::from_iter(metadata))]))
}

impl Replay {
    pub(super) fn new(item: Item, ty: Type, before: Value, after: Result<Value, Error>) -> Replay {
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
