//! Client-side apply: a three-way patch between what was last applied, the file and the live object. It is what
//! kubectl's Patcher does.

use std::borrow::Cow;
use std::time::Duration;

use kmend_api::{PatchType, Request};
use kmend_merge::{merge_patch, strategic};
use serde_json::{Value, json};

use super::{ClientSide, Options, brief};
use crate::error::Error;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::{Action, Outcome};
use crate::options::DryRun;
use crate::session::lookahead::Lookahead;
use crate::session::{Intent, Session, Verb};
use crate::verbs::create;
use crate::verbs::recreate::recreate;

pub(crate) const MANAGER: &str = "kubectl-client-side-apply";

/// How often a patch is made again when somebody else writes first.
const RETRIES: usize = 5;

pub(super) fn apply(
    session: &Session,
    mut item: Item,
    ahead: &Lookahead,
    mode: &ClientSide,
    options: &Options,
) -> Result<Outcome, Error> {
    let path = item.path()?;
    last_applied::record(&mut item.object);
    let mut live = match ahead.live(session, &item)? {
        Some(live) => live,
        None => match create(session, &item, options) {
            // Somebody else, such as the controller of a new namespace, has made it since it was looked for.
            Err(error) if error.has_code(409) => session.find(Request::get(&path))?.ok_or(error)?,
            created => return created,
        },
    };
    if options.write.dry_run == DryRun::Client {
        return Ok(Outcome::new(live, Action::Configured));
    }
    if last_applied::of(&live).is_none() {
        session.warn(&format!("{item} has no last-applied annotation, so this apply adds one and removes no field"));
    }
    let mut retries = 0;
    let refusal = loop {
        let Some((patch_type, patch)) = three_way(session, &item, &live, mode)? else {
            // What reading the file has lost, such as an object before a missing `---`, may be the very change.
            if item.origin.as_ref().is_some_and(|origin| !origin.written.is_intact()) {
                session.review(&Intent { verb: Verb::Apply, item: &item, live: Some(&live), request: None })?;
            }
            return Ok(Outcome::new(live, Action::Unchanged));
        };
        // A patch that names a stale version would only be refused again.
        let may_retry = retries < RETRIES && patch["metadata"]["resourceVersion"].is_null();
        let request = options.write.on(Request::patch(&path, patch_type, patch), MANAGER);
        // A retry is reviewed again, since what the other writer added may be what it loses.
        session.review(&Intent { verb: Verb::Apply, item: &item, live: Some(&live), request: Some(&request) })?;
        match brief::send(session, request, options) {
            Ok(object) => return Ok(Outcome::new(object, Action::Configured)),
            Err(error)
                if error.has_code(409) && may_retry && !session.cluster().capabilities().has_exclusive_batches =>
            {
                retries += 1
            }
            Err(error) => break error,
        }
        session.cluster().pause(Duration::from_secs((retries > 1).into()));
        live = session.send(Request::get(&path))?;
    };
    if !options.recreates() || !(refusal.has_code(409) || refusal.has_code(422)) {
        let request = || {
            let (patch_type, patch) = three_way(session, &item, &live, mode).ok()??;
            Some(options.write.on(Request::patch(&path, patch_type, patch), MANAGER))
        };
        return Err(session.diagnose(Verb::Apply, &item, request, session.refusal(&item, refusal)));
    }
    let object = recreate(session, &item, live, options.deletion, &options.write, MANAGER)?;
    session.warn(&format!("{item} could not be patched, so it was deleted and created again"));
    Ok(Outcome::new(object, Action::Configured))
}

fn create(session: &Session, item: &Item, options: &Options) -> Result<Outcome, Error> {
    // A null would delete the field in a patch, so it makes none here (case reports/null-label-depends-on-the-command).
    let mut object = item.object.clone();
    drop_nulls(&mut object);
    if options.write.dry_run == DryRun::Client {
        return Ok(Outcome::new(object, Action::Created));
    }
    let request = options.write.on(create::request_with(item, object)?, MANAGER);
    session.review(&Intent { verb: Verb::Apply, item, live: Some(&Value::Null), request: Some(&request) })?;
    let object = brief::send(session, request, options).map_err(|error| session.refusal(item, error))?;
    Ok(Outcome::new(object, Action::Created))
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, field| {
            drop_nulls(field);
            !field.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// The patch that takes `live` to the item's object, if anything is to be sent.
pub(crate) fn three_way(
    session: &Session,
    item: &Item,
    live: &Value,
    mode: &ClientSide,
) -> Result<Option<(PatchType, Value)>, Error> {
    let recorded = last_applied::of(live);
    let last = match recorded.is_some() && recorded == last_applied::of(&item.object) {
        // The file is as it was, so the annotation need not be read.
        true => Cow::Borrowed(&item.object),
        false => Cow::Owned(Some(last_applied::parsed(item, live)?).filter(Value::is_object).unwrap_or(json!({}))),
    };
    let ty = match mode.own_types {
        true => item.resource.compiled_type().cloned(),
        false => session.strategic_type(&item.resource)?,
    };
    let made = ty.map(|ty| strategic::three_way(&last, &item.object, live, &ty, !mode.keep_drift));
    let (patch_type, patch) = match made {
        Some(Ok(patch)) => (PatchType::Strategic, patch),
        Some(Err(cause)) if item.resource.compiled_type().is_some() => {
            let error = item.merge_error(format!("no patch can be made for {item}: {cause}"), &[&last, live]);
            let hint = mode.keep_drift.then_some("to undo what others changed, leave --overwrite=false out");
            return Err(hint.into_iter().fold(session.misfits(item, error), Error::with_hint));
        }
        _ => (PatchType::Merge, merge_patch::three_way(&last, &item.object, live)),
    };
    Ok(patch.as_object().is_none_or(|fields| !fields.is_empty()).then_some((patch_type, patch)))
}
