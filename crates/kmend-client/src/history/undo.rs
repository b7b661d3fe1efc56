//! `undo`: takes back one command. Every object is decided on and checked before the first is written.

use std::collections::{BTreeSet, HashMap, HashSet};

use kmend_api::{PatchType, Request};
use serde_json::Value;

use super::carry_out::{RETRIES, Uids, as_patch, with_content};
use super::decide::{Step, Subject, uid};
use super::format::State;
use super::journal::{Entry, Journal};
use crate::checks::traps;
use crate::error::{Error, ErrorKind};
use crate::fields::change::Change;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::options::DryRun;
use crate::session::{Cause, Intent, Removal, Session, Verb, lock};
use crate::verbs::{delete, recreate};

/// What to undo, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The command's number; the last one's if none is given.
    pub id: Option<u64>,
    /// How far the writes go. With `Client`, the cluster is read and not asked whether it would take them.
    pub dry_run: DryRun,
    /// Whether the objects that can be undone are, where others cannot.
    pub partial: bool,
}

/// A command, and what taking it back has done.
#[derive(Debug)]
#[non_exhaustive]
pub struct Undoing {
    /// Its number.
    pub id: u64,
    /// Its words.
    pub command: String,
    /// One for each object, in the order of the writes. If any object has stopped the whole, only such errors.
    pub results: Vec<Result<Undone, Error>>,
}

/// What an undo has done to one object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Undone {
    /// Its address. The object is null.
    pub item: Item,
    /// What has become of it.
    pub reversal: Reversal,
    /// The fields that have changed back, if it was reverted.
    pub changes: Vec<Change>,
}

/// The ways in which an object is undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reversal {
    /// It was as before the command already.
    Unchanged,
    /// Its fields and their owners have changed back.
    Reverted,
    /// The command had created it.
    Deleted,
    /// The command had deleted it, or put another in its place. It has a new UID.
    Restored,
}

impl Reversal {
    /// What is printed after the object's name.
    pub fn as_str(self) -> &'static str {
        match self {
            Reversal::Unchanged => "unchanged",
            Reversal::Reverted => "reverted",
            Reversal::Deleted => "deleted",
            Reversal::Restored => "restored under a new UID",
        }
    }
}

/// Takes back a command. The session's own writes are recorded, and so can be undone, if its cluster is a
/// [`Recorder`](super::Recorder). See the [module's example](super).
pub fn undo(session: &Session, journal: &Journal, options: &Options) -> Result<Undoing, Error> {
    let Entry { id, header, objects, .. } = chosen(journal, options.id)?;
    *lock(&journal.undoing) = Some(id);
    let subjects: Vec<_> = objects.iter().filter_map(|written| Subject::new(session, written)).collect();
    let results = session.commit(options.dry_run, || Ok(undo_all(session, &subjects, options)));
    *lock(&journal.undoing) = None;
    let command = header.undoes.map_or(header.command, |earlier| format!("undo {earlier}"));
    Ok(Undoing { id, command, results: results? })
}

fn chosen(journal: &Journal, id: Option<u64>) -> Result<Entry, Error> {
    for id in id.map_or_else(|| journal.ids(), |id| Ok(vec![id]))? {
        let Some(entry) = journal.entry(id, &|_| true)?.filter(|entry| !entry.is_idle()) else { continue };
        let reason = match entry.state {
            State::Finished | State::Interrupted => return Ok(entry),
            State::Running => "it is still running",
            State::Abandoned => "the history had no room for its writes",
            State::Damaged => "its file in the history is damaged",
            State::Newer => "a newer kmend has recorded it",
        };
        return Err(Error::new(format!("command {id} cannot be undone: {reason}")));
    }
    Err(match id {
        Some(id) => Error::new(format!("the history of this target has no command {id}")),
        None => Error::new("there is nothing to undo: the history of this target is empty"),
    })
}

/// An object as it is now, and what is to be done to it.
struct Plan<'s> {
    subject: &'s Subject<'s>,
    live: Value,
    step: Step,
}

/// What one object's check must know of the others.
#[derive(Default)]
struct Whole {
    /// The UIDs of the objects that go.
    deleted: HashSet<String>,
    /// The names of the Namespaces and definitions that change. No dry run tells what they will then take.
    containers: HashSet<String>,
    /// What others have made depend on an object that goes, by that one's UID.
    dependents: HashMap<String, Vec<String>>,
}

impl Whole {
    fn of(session: &Session, plans: &[Plan]) -> Whole {
        let (mut whole, mut namespaces) = (Whole::default(), BTreeSet::new());
        for Plan { subject, live, step } in plans {
            if let Step::Delete { .. } = step {
                whole.deleted.insert(text(uid(live)).to_owned());
                namespaces.extend(Some(&subject.item.namespace).filter(|name| !name.is_empty()));
            }
            if is_container(&subject.item) && !matches!(step, Step::Nothing) {
                whole.containers.insert(subject.item.name.clone());
            }
        }
        let searched = namespaces.into_iter().filter(|_| session.is_reviewed());
        for dependent in searched.flat_map(|namespace| traps::dependents(session, namespace, &whole.deleted)) {
            for owner in entries(&dependent.object["metadata"]["ownerReferences"]) {
                let named = whole.dependents.entry(text(&owner["uid"]).to_owned()).or_default();
                named.push(format!("its dependent {dependent}"));
            }
        }
        whole
    }
}

fn undo_all(session: &Session, subjects: &[Subject], options: &Options) -> Vec<Result<Undone, Error>> {
    let (mut plans, mut stops) = (Vec::new(), Vec::new());
    for plan in session.each(subjects.iter().collect(), |subject| Plan::new(session, subject)) {
        plan.map_or_else(|error| stops.push(error), |plan| plans.push(plan));
    }
    put_in_order(&mut plans);
    let mut whole = Whole::of(session, &plans);
    let asks = options.dry_run == DryRun::Server || options.dry_run == DryRun::None && !options.partial;
    let mut checks = session.each(plans.iter().collect(), |plan| plan.ask(session, &whole, asks)).into_iter();
    // A container comes after its contents, and is reviewed knowing which of them stay after all.
    plans.retain(|plan| {
        let checked = checks.next().unwrap_or(Ok(())).and_then(|()| plan.review(session, &whole));
        checked.inspect_err(|_| _ = whole.deleted.remove(text(uid(&plan.live)))).map_err(|e| stops.push(e)).is_ok()
    });
    if let Some(last) = stops.pop_if(|_| !options.partial && !plans.is_empty()) {
        stops.push(last.with_note("nothing was undone").with_hint("--partial undoes the other objects"));
        plans.clear();
    }
    let (total, mut uids) = (plans.len(), Uids::new());
    let done = plans.into_iter().zip(1..).map(|(plan, count)| {
        let result = if options.dry_run == DryRun::None { plan.persist(session, &whole, &mut uids) } else { Ok(plan) };
        session.progress(count, total);
        result?.told(session)
    });
    done.chain(stops.into_iter().map(Err)).collect()
}

fn is_container(item: &Item) -> bool {
    item.is_definition() || item.resource.label() == "namespace"
}

/// Namespaces and definitions come first and go last. Between them, what was deleted comes back in its order, but for
/// owners before their dependents, and the rest is undone from the last write to the first.
fn put_in_order(plans: &mut [Plan]) {
    let restored = plans.iter().filter_map(Plan::restored);
    let owners: HashMap<String, Vec<String>> = restored
        .map(|old| {
            let owners = entries(&old["metadata"]["ownerReferences"]).iter();
            (text(uid(old)).to_owned(), owners.map(|owner| text(&owner["uid"]).to_owned()).collect())
        })
        .collect();
    let depth = |old: &Value| {
        let above = |level: &HashSet<&str>| {
            let next = level.iter().flat_map(|uid| owners.get(*uid)).flatten();
            Some(next.map(String::as_str).collect::<HashSet<_>>()).filter(|next| !next.is_empty())
        };
        // Owners may form a circle.
        std::iter::successors(Some(HashSet::from([text(uid(old))])), above).take(16).count()
    };
    let mut place = 0_isize;
    plans.sort_by_cached_key(|plan| {
        place += 1;
        match (&plan.step, is_container(&plan.subject.item)) {
            (Step::Delete { old: None, .. }, true) => (4, 0, -place),
            (_, true) => (0, 0, place),
            (Step::Delete { old: None, .. }, false) => (3, 0, -place),
            _ => plan.restored().map_or((2, 0, -place), |old| (1, depth(old), place)),
        }
    });
}

impl<'s> Plan<'s> {
    fn new(session: &Session, subject: &'s Subject<'s>) -> Result<Plan<'s>, Error> {
        if subject.item.name.is_empty() {
            return Err(subject.refusal("the command got no answer, so the name that it may have got is not known"));
        }
        let read = session.quiet().find(Request::get(subject.item.path()?));
        let live = read.map_err(|error| subject.refused(error))?.unwrap_or_default();
        Ok(Plan { step: subject.decide(&live)?, subject, live })
    }

    fn restored(&self) -> Option<&Value> {
        match &self.step {
            Step::Restore(old) | Step::Delete { old: Some(old), .. } => Some(old),
            _ => None,
        }
    }

    /// If it `asks`, finds out by dry runs whether the cluster would take the writes.
    fn ask(&self, session: &Session, whole: &Whole, asks: bool) -> Result<(), Error> {
        let (Plan { subject, live, step }, item) = (self, &self.subject.item);
        let stays = session.cluster().capabilities().settles_at_once && !delete::finalizers(live).is_empty();
        if stays && matches!(step, Step::Delete { old: Some(_), .. }) {
            return Err(delete::held(session, item, live, "would not go away to make room for the earlier object"));
        }
        let is_unforeseen = whole.containers.contains(&format!("{}.{}", item.resource.plural, item.resource.group))
            || live.is_null() && whole.containers.contains(&item.namespace);
        if !asks || is_unforeseen {
            return Ok(());
        }
        let session = session.quiet();
        let dry_run = |request: Request| session.send(request.with_param("dryRun", "All")).map(drop);
        let answer = match step {
            Step::Nothing | Step::Withheld(_) => Ok(()),
            Step::Revert(wanted) => subject.reverts(live, &wanted.content)?.into_iter().try_for_each(dry_run),
            Step::Restore(old) => dry_run(subject.creation(old)?),
            Step::Delete { old, .. } => {
                let rehearsal = delete::Options { dry_run: DryRun::Server, ..Default::default() };
                let trial = |old| recreate::trial(&Item { object: subject.as_new(old), ..item.clone() }, live);
                let removal = delete::remove(&session, item, &rehearsal);
                removal.and_then(|_| old.iter().try_for_each(|old| dry_run(trial(old)?)))
            }
        };
        // A conflict is met again by the write, and a quota may have room once the other objects are undone.
        let is_passing = |error: &Error| error.has_code(409) || recreate::is_due_to_the_old(error, item);
        answer.or_else(|error| if is_passing(&error) { Ok(()) } else { Err(subject.refused(error)) })
    }

    /// Lets the safe default speak.
    fn review(&self, session: &Session, whole: &Whole) -> Result<(), Error> {
        let (item, live) = (&self.subject.item, &self.live);
        match &self.step {
            Step::Delete { added, .. } => {
                let dependents = whole.dependents.get(text(uid(live))).into_iter().flatten();
                let added = &Vec::from_iter(added.iter().chain(dependents).cloned());
                session.review_removal(&Removal { item, live, cause: Cause::Undo { deleted: &whole.deleted, added } })
            }
            Step::Revert(wanted) if item.is_definition() => {
                let request = as_patch(item.path()?, live, &with_content(live, &wanted.content));
                let verb = Verb::Patch(PatchType::Json);
                session.review(&Intent { verb, item, live: Some(live), request: Some(&request) })
            }
            _ => Ok(()),
        }
    }

    /// Carries it out, and decides anew if somebody has written since it was made. Gives the plan that held.
    fn persist(mut self, session: &Session, whole: &Whole, uids: &mut Uids) -> Result<Plan<'s>, Error> {
        for _ in 0..RETRIES {
            match self.carry_out(session, uids) {
                Err(error) if error.status().is_some_and(|status| status.reason == "Conflict") => {
                    self = Plan::new(session, self.subject)?;
                    self.review(session, whole)?;
                }
                result => return result.map_err(|error| self.subject.refused(error)).map(|()| self),
            }
        }
        Err(self.subject.refusal("others keep writing it").with_kind(ErrorKind::Unfinished))
    }

    fn carry_out(&self, session: &Session, uids: &mut Uids) -> Result<(), Error> {
        let Plan { subject, live, step } = self;
        match step {
            Step::Nothing | Step::Withheld(_) => Ok(()),
            Step::Revert(wanted) => subject.put_back(session, live, wanted),
            Step::Restore(old) => subject.restore(session, old, uids),
            Step::Delete { old, .. } => {
                subject.remove(session, live, old.is_some())?;
                let note = "the object in its place has been deleted; undoing this undo brings that back";
                old.iter().try_for_each(|old| subject.restore(session, old, uids).map_err(|it| it.with_note(note)))
            }
        }
    }

    fn told(self, session: &Session) -> Result<Undone, Error> {
        let item = self.subject.item.clone();
        if self.restored().is_some() {
            session.warn(&match item.resource.label().as_str() {
                "namespace" => format!("{item} comes back without what it held, unless the command named that too"),
                _ if item.is_definition() => {
                    format!("{item} comes back without its objects, unless the command named them too")
                }
                "persistentvolumeclaim" => format!("{item} is a new claim, to which its old volume is not bound"),
                "job.batch" => format!("{item} is a new Job, and runs again"),
                _ => {
                    "a restored object comes back without its status, and without the objects that it owned".to_owned()
                }
            });
        }
        let (reversal, changes) = match self.step {
            Step::Nothing => (Reversal::Unchanged, Vec::new()),
            Step::Withheld(error) => return Err(error),
            Step::Revert(wanted) => (Reversal::Reverted, self.subject.changes_to(&self.live, &wanted.content)),
            Step::Delete { old: None, .. } => (Reversal::Deleted, Vec::new()),
            Step::Delete { .. } | Step::Restore(_) => (Reversal::Restored, Vec::new()),
        };
        Ok(Undone { item, reversal, changes })
    }
}
