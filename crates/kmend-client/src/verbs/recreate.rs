//! `--force`: deleting an object to create it again, but only if the new one will be taken.

use kmend_api::Request;
use serde_json::Value;

use super::create;
use super::delete::{self, Cascade, Policy};
use crate::error::Error;
use crate::json::entries;
use crate::object::item::Item;
use crate::options::{DryRun, WriteOptions};
use crate::session::{Cause, Removal, Session};

/// Puts `item` in the place of `live`, and gives the new object. `manager` is the verb's own field manager.
pub(crate) fn recreate(
    session: &Session,
    item: &Item,
    live: Value,
    mut policy: Policy,
    write: &WriteOptions,
    manager: &str,
) -> Result<Value, Error> {
    let rehearsal = WriteOptions { dry_run: DryRun::Server, ..write.clone() };
    let trial = trial(item, &live)?;
    if let Some(refusal) =
        session.send(rehearsal.on(trial, manager)).err().filter(|error| !is_due_to_the_old(error, item))
    {
        return Err(session
            .refusal(item, refusal)
            .with_note("nothing was deleted, because the new object would be refused [force-deletes-first]"));
    }
    session.review_removal(&Removal {
        item,
        live: &live,
        cause: Cause::Force { orphans: policy.cascade == Cascade::Orphan },
    })?;
    if session.cluster().capabilities().settles_at_once {
        if !delete::finalizers(&live).is_empty() {
            return Err(delete::held(session, item, &live, "would not go away to make room, so it was not deleted"));
        }
        // The other policies add a finalizer that only a controller removes.
        policy.cascade = Cascade::Background;
    }
    let deadline = policy.deadline();
    match delete::remove(session, item, &delete::Options { policy, will_wait: true, ..delete::Options::default() }) {
        Ok(Some(uid)) => delete::await_removal(session, item, &uid, deadline)?,
        Err(error) if !error.is_not_found() => return Err(error),
        _ => {}
    }
    session.write(item, write.on(create::request(item)?, manager)).map_err(|error| {
        let restore = |request: Request| session.send(write.on(request, manager));
        error.with_note(match create::request_with(item, live).and_then(restore) {
            Ok(_) => "the old object had been deleted, and a copy of it was put back".to_owned(),
            Err(cause) => format!("the old object had been deleted, and could not be put back: {}", cause.message()),
        })
    })
}

/// The request by whose dry run a cluster tells whether it would take `item` as a new object, while `live` is there.
pub(crate) fn trial(item: &Item, live: &Value) -> Result<Request, Error> {
    create::request_with(item, without_claims_of(live, item.object.clone()))
}

/// Whether a trial is refused only because the old object is still there, or because it is a trial.
pub(crate) fn is_due_to_the_old(error: &Error, item: &Item) -> bool {
    error.status().is_some_and(|status| match status.code {
        409 => status.reason == "AlreadyExists",
        403 => ["exceeded quota", &format!("PriorityClass {} is already marked as default", item.name)]
            .iter()
            .any(|words| status.message.contains(words)),
        400 => status.message.contains("does not support dry run"),
        _ => false,
    })
}

/// A Service is given its ports and addresses before it is checked, and those that the old one holds are not free yet.
fn without_claims_of(live: &Value, mut new: Value) -> Value {
    if live["kind"] != "Service" || live["apiVersion"] != "v1" {
        return new;
    }
    let old = &live["spec"];
    let ports = entries(&old["ports"]).iter().map(|port| &port["nodePort"]).chain([&old["healthCheckNodePort"]]);
    let held: Vec<&Value> = ports.chain(entries(&old["clusterIPs"])).filter(|claim| **claim != "None").collect();
    let release = |holder: &mut Value, key: &str| {
        let is_held = |claim: &Value| held.contains(&claim) || entries(claim).iter().any(|one| held.contains(&one));
        if let Some(fields) = holder.as_object_mut().filter(|fields| fields.get(key).is_some_and(is_held)) {
            fields.remove(key);
        }
    };
    // Where the new type takes no such claim, it stays, to be refused.
    if let Some(spec) = new.get_mut("spec").filter(|spec| spec["type"] != "ExternalName") {
        ["clusterIP", "clusterIPs"].into_iter().for_each(|key| release(spec, key));
        if spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" {
            release(spec, "healthCheckNodePort");
        }
        if spec["type"] == "NodePort" || spec["type"] == "LoadBalancer" {
            let ports = spec.get_mut("ports").and_then(Value::as_array_mut);
            ports.into_iter().flatten().for_each(|port| release(port, "nodePort"));
        }
    }
    new
}
