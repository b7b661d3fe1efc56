//! A server-side apply that forces some conflicts and no others: those at `--force-conflicts=PATH`, and those with the
//! managers that are taken over.
//!
//! A server can only force all or none. So it is asked without force first, and its answer lists the conflicts. The
//! forced apply then names the resource version that was read before, and so meets those conflicts and no new one.

use std::collections::HashSet;

use kmend_api::{Cause, Status};
use serde_json::Value;

use super::{ServerSide, server_side};
use crate::error::Error;
use crate::fields::spot::Side::{Before, File};
use crate::fields::spot::{Spot, type_of};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;

/// Applies the item to `live`, which is the object as it was last read.
pub(super) fn send(
    session: &Session,
    item: &Item,
    live: &Value,
    mode: &ServerSide,
    write: &WriteOptions,
) -> Result<Value, Error> {
    let unforced = || session.send(server_side::request(item, mode, write)?);
    match unforced() {
        Err(refusal) if is_conflict(&refusal) => excuse(session, item, live, mode, refusal)?,
        answer => return answer,
    }
    let mut guarded = item.clone();
    let is_guarded_here = write.dry_run == DryRun::None && item.object["metadata"]["resourceVersion"].is_null();
    if is_guarded_here {
        guarded.object["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
    }
    let forced = ServerSide { force_conflicts: true, ..mode.clone() };
    let object = session.send(server_side::request(&guarded, &forced, write)?)?;
    // For kubectl's manager the server copies what is applied into the annotation, where the version must not stay.
    let is_recorded = server_side::manager(write) == server_side::MANAGER && last_applied::of(&object).is_some();
    if is_guarded_here && is_recorded { unforced() } else { Ok(object) }
}

/// Whether an apply was refused because others own its fields.
pub(super) fn is_conflict(error: &Error) -> bool {
    let causes = error.status().map_or(&[][..], Status::causes);
    causes.first().is_some_and(|cause| cause.reason == "FieldManagerConflict")
}

/// Succeeds if each of a refusal's conflicts may be forced. Otherwise the error has those that may not.
pub(super) fn excuse(
    session: &Session,
    item: &Item,
    live: &Value,
    mode: &ServerSide,
    refusal: Error,
) -> Result<(), Error> {
    let Some(mut status) = refusal.status().cloned() else { return Err(refusal) };
    let forced = forced_fields(session, item, live, mode);
    let is_excused = |cause: &Cause| forced.contains(&cause.field) || is_with_a_former_manager(cause, mode);
    status.details.iter_mut().for_each(|details| details.causes.retain(|cause| !is_excused(cause)));
    let left: Vec<_> = status.causes().iter().map(|cause| format!("{}: {}", cause.message, cause.field)).collect();
    status.message = format!("Apply failed: {}", left.join(", "));
    if left.is_empty() { Ok(()) } else { Err(status.into()) }
}

/// The fields at and below the forced paths, as a conflict spells them.
fn forced_fields(session: &Session, item: &Item, live: &Value, mode: &ServerSide) -> HashSet<String> {
    // A conflict names a field in its owner's version, which the file need not have.
    let mut fields: HashSet<_> =
        mode.force_paths.iter().map(|path| format!(".{}", path.trim_start_matches('.'))).collect();
    if !fields.is_empty() {
        let ty = type_of(Some(session), item);
        let root = Spot::root(&ty, [(Before, live), (File, &item.object)]);
        for spot in mode.force_paths.iter().filter_map(|path| root.find(path)) {
            fields.insert(spot.path().to_string());
            spot.walk(&mut |inner| {
                fields.insert(inner.path().to_string());
                !inner.in_atom
            });
        }
    }
    fields
}

/// Only its words name a conflict's manager: `conflict with "kubectl" with subresource "scale" using apps/v1`.
fn is_with_a_former_manager(cause: &Cause, mode: &ServerSide) -> bool {
    let is_named = |name: &String| {
        let rest = cause.message.strip_prefix(&format!("conflict with {}", Value::from(name.as_str())))?;
        let subresource = rest.strip_prefix(" with subresource \"").and_then(|rest| rest.split('"').next());
        Some(mode.takes_over(name, subresource.unwrap_or_default()))
    };
    mode.take_over.iter().any(|name| is_named(name) == Some(true))
}
