//! Server-side apply, and the hand-over of an object that client-side apply has managed.

use kmend_api::{PatchType, Request};
use kmend_merge::server_side::Managers;
use serde_json::{Value, json};

use super::{ServerSide, take_over};
use crate::error::Error;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::{Action, Outcome};
use crate::options::WriteOptions;
use crate::session::lookahead::Lookahead;
use crate::session::{Intent, Session, Verb};

pub(crate) const MANAGER: &str = "kubectl";

/// How often the hand-over is tried when somebody else writes first.
pub(super) const ATTEMPTS: usize = 5;

pub(crate) fn apply(
    session: &Session,
    item: &Item,
    ahead: &Lookahead,
    mode: &ServerSide,
    write: &WriteOptions,
) -> Result<Outcome, Error> {
    let again = || request(item, mode, write).ok().filter(|_| mode.subresource.is_none());
    let explained = |error| session.diagnose(Verb::ServerSideApply, item, again, session.refusal(item, error));
    if mode.reads_owners()
        && let Some(live) = ahead.live(session, item)?
    {
        let object = take_over::apply(session, item, live, mode, write).map_err(explained)?;
        return Ok(Outcome::new(object, Action::ServerSideApplied));
    }
    let first = request(item, mode, write)?;
    if session.is_reviewed() && mode.subresource.is_none() {
        let live = ahead.live(session, item).ok().map(Option::unwrap_or_default);
        session.review(&Intent { verb: Verb::ServerSideApply, item, live: live.as_ref(), request: Some(&first) })?;
    }
    let object = session.send(first).map_err(explained)?;
    Ok(Outcome::new(handed_over(session, item, object, mode, write), Action::ServerSideApplied))
}

/// The applier's name.
pub(crate) fn manager(write: &WriteOptions) -> &str {
    write.field_manager.as_deref().unwrap_or(MANAGER)
}

/// The applied object after its hand-over from client-side apply, if it needs one.
pub(super) fn handed_over(
    session: &Session,
    item: &Item,
    mut object: Value,
    mode: &ServerSide,
    write: &WriteOptions,
) -> Value {
    if (last_applied::of(&object).is_some() || has_updater(&object))
        && let Err(error) = hand_over(session, item, &mut object, mode, write)
    {
        session.warn(&format!("{item} was applied, but not handed over from client-side apply: {}", error.message()));
    }
    object
}

pub(crate) fn request(item: &Item, mode: &ServerSide, write: &WriteOptions) -> Result<Request, Error> {
    let path = item.subresource_path(mode.subresource.as_deref())?;
    let request = Request::patch(path, PatchType::Apply, item.object.clone());
    Ok(write.on(request, MANAGER).with_param("force", mode.force_conflicts.to_string()))
}

/// Gives the applier all that client-side apply owned, and applies again, which removes what the file lacks
/// (case workflows/client-side-to-server-side-apply).
fn hand_over(
    session: &Session,
    item: &Item,
    object: &mut Value,
    mode: &ServerSide,
    write: &WriteOptions,
) -> Result<(), Error> {
    let path = item.subresource_path(mode.subresource.as_deref())?;
    let manager = manager(write);
    if manager == MANAGER && last_applied::of(object).is_some() && !managers(object)?.last_applied_is_applied() {
        // The annotation gets an owner of its own, so that it outlives the second apply.
        let mut keep = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": {
            "name": item.name, "annotations": {last_applied::KEY: last_applied::of(object)},
        }});
        if item.resource.namespaced {
            keep["metadata"]["namespace"] = item.namespace.as_str().into();
        }
        let keeper = WriteOptions { field_manager: None, ..write.clone() };
        *object = session.send(keeper.on(Request::patch(&path, PatchType::Apply, keep), "kubectl-last-applied"))?;
    }
    for attempt in 1.. {
        let mut managers = managers(object)?;
        if !managers.hand_over_client_side(manager) {
            return Ok(());
        }
        let rewrite = json!([
            {"op": "replace", "path": "/metadata/managedFields", "value": managers.to_value()},
            {"op": "replace", "path": "/metadata/resourceVersion", "value": object["metadata"]["resourceVersion"]},
        ]);
        match session.send(write.on(Request::patch(&path, PatchType::Json, rewrite), MANAGER)) {
            Err(error) if error.has_code(409) && attempt < ATTEMPTS => *object = session.send(Request::get(&path))?,
            rewritten => {
                *object = rewritten?;
                break;
            }
        }
    }
    *object = session.send(request(item, mode, write)?)?;
    Ok(())
}

/// Client-side apply may still own an annotation that the object has outgrown
/// (case server-side/a-large-object-leaves-client-side-apply), so its absence decides nothing.
fn has_updater(object: &Value) -> bool {
    let entries = object["metadata"]["managedFields"].as_array();
    entries.into_iter().flatten().any(|entry| entry["operation"] == "Update")
}

fn managers(object: &Value) -> Result<Managers, Error> {
    Managers::from_value(&object["metadata"]["managedFields"]).map_err(Error::new)
}
