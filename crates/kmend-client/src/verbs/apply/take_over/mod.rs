//! `--take-over`: the applier inherits other managers' fields, so that what its file omits goes.
//!
//! An apply cannot carry `managedFields`, so this takes two writes. The first moves the fields into the applier's
//! entry, under the resource version that was read, and changes no value. The second is the ordinary apply, which
//! prunes. So a workload rolls out once, and a run that stops between the two is finished by the next.

mod heritage;
mod model;
mod names;

use kmend_api::{PatchType, Request, Status};
use serde_json::{Value, json};

use self::heritage::Heritage;
pub(crate) use self::model::as_patch;
pub(crate) use self::names::check_names;
use super::{ServerSide, conflicts, server_side};
use crate::error::{Error, ErrorKind};
use crate::json::{remove_metadata, text};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::options::{DryRun, WriteOptions};
use crate::session::{Intent, Session, Verb};

/// Applies the item to `live`, takes over the mode's managers, and forces its paths.
pub(super) fn apply(
    session: &Session,
    item: &Item,
    mut live: Value,
    mode: &ServerSide,
    write: &WriteOptions,
) -> Result<Value, Error> {
    let may_retry = item.object["metadata"]["resourceVersion"].is_null();
    let mut attempts = 1..server_side::ATTEMPTS;
    loop {
        match attempt(session, item, live, mode, write) {
            Err(error) if is_stale(&error) && may_retry && attempts.next().is_some() => {
                live = session.send(Request::get(item.path()?))?;
            }
            result => return result,
        }
    }
}

/// Whether somebody else has written since the object was read.
fn is_stale(error: &Error) -> bool {
    error.has_code(409) && !conflicts::is_conflict(error)
}

fn attempt(
    session: &Session,
    item: &Item,
    live: Value,
    mode: &ServerSide,
    write: &WriteOptions,
) -> Result<Value, Error> {
    let heritage = Heritage::of(session, item, &live, mode, server_side::manager(write))?;
    let former = heritage.former(&live)?;
    if session.is_reviewed() && mode.subresource.is_none() {
        let (mut inherited, request) = (live.clone(), server_side::request(item, mode, write)?);
        if let Some(owners) = heritage.next(&live, false)? {
            inherited["metadata"]["managedFields"] = owners;
        }
        let intent = Intent { verb: Verb::ServerSideApply, item, live: Some(&inherited), request: Some(&request) };
        session.review_take_over(&intent, &former)?;
    }
    let is_dry = write.dry_run != DryRun::None;
    let hides_a_hand_over = is_dry && !mode.take_over.is_empty() && last_applied::of(&live).is_some();
    if former.is_empty() && !hides_a_hand_over {
        return Steps { item, mode, write, heritage: &heritage }.take(session, live);
    }

    let [named, found] = [&item.object, &live].map(|object| &object["metadata"]["resourceVersion"]);
    if !text(named).is_empty() && named != found {
        let message = format!("{item} cannot be taken over: the object has been modified");
        return Err(Status::new(409, "Conflict", message).into());
    }
    let answer = check_conflicts(session, item, &live, mode, write)?;
    // The file's own version has just been checked, and the first write would make it stale.
    let mut item = item.clone();
    remove_metadata(&mut item.object, &["resourceVersion"]);
    let steps = Steps { item: &item, mode, write, heritage: &heritage };
    match (model::foresee(session, &steps, &live)?, answer) {
        (Ok(foreseen), _) if is_dry => Ok(foreseen),
        (Err(_), Some(refusal)) => Err(refusal),
        (Err(cause), None) if is_dry => {
            Err(Error::new(format!("the take-over of {item} cannot be foreseen: {}", cause.message())))
        }
        _ => steps.take(session, live),
    }
}

/// Fails on a conflict that may not be forced, before anything is written. Any other refusal is only passed on, since
/// it may be due to a field that is about to go.
fn check_conflicts(
    session: &Session,
    item: &Item,
    live: &Value,
    mode: &ServerSide,
    write: &WriteOptions,
) -> Result<Option<Error>, Error> {
    let dry = WriteOptions { dry_run: DryRun::Server, ..write.clone() };
    match session.quiet().send(server_side::request(item, mode, &dry)?) {
        Ok(_) => Ok(None),
        Err(error) if conflicts::is_conflict(&error) => {
            conflicts::excuse(session, item, live, mode, error).map(|()| None)
        }
        Err(error) if is_stale(&error) || error.kind() == ErrorKind::Unreachable => Err(error),
        Err(error) => Ok(Some(error)),
    }
}

/// The writes of one take-over. They go to the cluster, or to a model of it.
struct Steps<'a> {
    item: &'a Item,
    mode: &'a ServerSide,
    write: &'a WriteOptions,
    heritage: &'a Heritage<'a>,
}

impl Steps<'_> {
    /// An applier has one entry, in one version. So each version that names fields in its own way takes a round.
    fn take(&self, session: &Session, mut live: Value) -> Result<Value, Error> {
        let Steps { item, mode, write, heritage } = *self;
        for round in 0..heritage.version_count() + server_side::ATTEMPTS {
            live = match heritage.next(&live, round > 0)? {
                Some(owners) => {
                    let (inherited, shorter) = (self.rewrite(session, &live, owners)?, heritage.without_emptied(&live));
                    let applied = conflicts::send(session, shorter.as_ref().unwrap_or(item), &inherited, mode, write);
                    let applied = applied.map_err(|refusal| self.give_back(session, &live, &inherited, refusal))?;
                    if shorter.is_some() { conflicts::send(session, item, &applied, mode, write)? } else { applied }
                }
                None if round == 0 => conflicts::send(session, item, &live, mode, write)?,
                None => return Ok(server_side::handed_over(session, item, live, mode, write)),
            };
        }
        let message = format!("{item} was applied, but a manager that is to be taken over keeps writing to it");
        Err(Error::of(ErrorKind::Unfinished, message).with_hint("stop that manager, and run this command again"))
    }

    /// Stores other `managedFields`, unless the object has changed. No subresource takes those.
    fn rewrite(&self, session: &Session, live: &Value, owners: Value) -> Result<Value, Error> {
        let patch = json!([
            {"op": "add", "path": "/metadata/managedFields", "value": owners},
            {"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]},
        ]);
        let request = Request::patch(self.item.path()?, PatchType::Json, patch);
        session.quiet().send(self.write.on(request, server_side::MANAGER))
    }

    /// Undoes the first write after a refusal of the second. Otherwise any later apply would prune what it inherited.
    fn give_back(&self, session: &Session, found: &Value, inherited: &Value, refusal: Error) -> Error {
        let owners = found["metadata"].get("managedFields").cloned().unwrap_or(json!([{}]));
        match self.rewrite(session, inherited, owners) {
            Ok(_) => refusal,
            Err(_) => refusal.with_note(format!(
                "the fields have passed to {}, whose next apply removes those that its file omits",
                server_side::manager(self.write)
            )),
        }
    }
}
