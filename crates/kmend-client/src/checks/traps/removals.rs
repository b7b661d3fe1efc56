//! `--force`, `--prune` or `undo` deletes an object, and data goes with it.

use std::collections::HashSet;

use kmend_api::Request;
use serde_json::Value;

use super::{Loss, Trap, listed};
use crate::error::Error;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::resource::{Resource, split_api_version};
use crate::session::{Cause, Removal, Session};
use crate::verbs::apply::apply_set::PART_OF;
use crate::verbs::apply::server_side;

const NARROW: &str = "give a --prune-allowlist without that kind, or move what it holds";
const KEEP: &str = "keep it in the files, or move what it holds";

pub(crate) fn of_removal(session: &Session, &Removal { item, live, cause }: &Removal) -> Option<Trap> {
    let mut trap = match cause {
        Cause::Force { orphans } => forced(session, item, live, orphans)?,
        Cause::Undo { deleted, added } => undone(session, item, live, deleted, added)?,
        Cause::Prune(pruned) => match live["metadata"]["labels"].get(PART_OF) {
            Some(_) => dependent(session, item, live, pruned).or_else(|| holder(session, item, live, pruned, KEEP))?,
            None => holder(session, item, live, pruned, NARROW)?,
        },
    };
    trap.finding.place = item.origin.as_ref().map(|origin| origin.place_of("metadata.name"));
    Some(trap.losing(Loss::Unasked))
}

fn holder(session: &Session, item: &Item, live: &Value, pruned: &HashSet<String>, fix: &str) -> Option<Trap> {
    let message = format!("pruning this {} {}", item.resource.kind, takes(session, item, live, pruned)?);
    Some(Trap::new("prune-takes-contents", message, fix))
}

/// A controller may copy a member's labels to what it makes, which then passes for a member that has left the files.
fn dependent(session: &Session, item: &Item, live: &Value, pruned: &HashSet<String>) -> Option<Trap> {
    let metadata = &live["metadata"];
    let controls = |owner: &&Value| owner["controller"] == true && !pruned.contains(text(&owner["uid"]));
    let owner = entries(&metadata["ownerReferences"]).iter().find(controls)?;
    let last = last_applied::parsed(item, live).unwrap_or_default();
    let was_applied = last["kind"] == *item.resource.kind && last["metadata"]["name"] == *item.name
        || entries(&metadata["managedFields"]).iter().any(|entry| entry["manager"] == server_side::MANAGER);
    let (kind, name) = (text(&owner["kind"]), text(&owner["name"]));
    let message = format!("it has the ApplySet's label, but belongs to the {kind} {name}, and was in no file");
    let unlabel = session.command_on(item, "label", &[&format!("{PART_OF}-")]);
    (!was_applied).then(|| Trap::new("prune-takes-dependent", message, "take the label off it").run(unlabel))
}

fn forced(session: &Session, item: &Item, live: &Value, orphans: bool) -> Option<Trap> {
    let trap = |message: &str, fix| Trap::new("force-deletes-data", message.into(), fix);
    match (item.resource.group.as_str(), item.resource.kind.as_str()) {
        ("", "PersistentVolumeClaim") => (live["status"]["phase"] == "Bound").then(|| {
            let message = "--force deletes this bound claim, and the new one does not get its volume";
            trap(message, "copy the data to a claim with another name")
        }),
        ("apps", "StatefulSet") => (takes_claims(live) && !orphans).then(|| {
            let message = "--force deletes this StatefulSet, and `whenDeleted: Delete` takes its claims with it";
            trap(message, "delete it without its Pods and claims, and then apply").run(session.command_on(
                item,
                "delete",
                &["--cascade=orphan"],
            ))
        }),
        _ => {
            let takes = takes(session, item, live, &HashSet::new())?;
            Some(trap(
                &format!("--force deletes this {}, which {takes}", item.resource.kind),
                "save what it holds first",
            ))
        }
    }
}

fn takes_claims(stateful_set: &Value) -> bool {
    let spec = &stateful_set["spec"];
    spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
        && !entries(&spec["volumeClaimTemplates"]).is_empty()
}

fn undone(session: &Session, item: &Item, live: &Value, deleted: &HashSet<String>, added: &[String]) -> Option<Trap> {
    let held = match (item.resource.group.as_str(), item.resource.kind.as_str()) {
        ("", "PersistentVolumeClaim") if live["status"]["phase"] == "Bound" => Some("gives up its volume".to_owned()),
        ("apps", "StatefulSet") if takes_claims(live) => Some("takes its claims with it".to_owned()),
        _ => takes(session, item, live, deleted),
    };
    let added = listed(added.iter().cloned()).map(|fields| format!("loses what has been added since: {fields}"));
    let message = format!("deleting this {} {}", item.resource.kind, listed(held.into_iter().chain(added))?);
    Some(Trap::new("undo-deletes-later-writes", message, "save that first, or undo the later commands"))
}

/// What goes with a Namespace or a definition, beside the objects that are `pruned` anyway.
fn takes(session: &Session, item: &Item, live: &Value, pruned: &HashSet<String>) -> Option<String> {
    let contents = match (item.resource.group.as_str(), item.resource.kind.as_str()) {
        _ if !live["metadata"]["deletionTimestamp"].is_null() => return None,
        ("", "Namespace") => in_namespace(session, &item.name),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => of_definition(session, live),
        _ => return None,
    };
    let stays = |held: &Item| {
        let metadata = &held.object["metadata"];
        metadata["deletionTimestamp"].is_null() && !pruned.contains(text(&metadata["uid"]))
    };
    match contents {
        Ok(contents) => {
            let names = contents.into_iter().filter(stays).map(|held| held.to_string());
            Some(format!("deletes all that it holds: {}", listed(names)?))
        }
        Err(cause) => Some(format!("deletes all that it holds, which cannot be listed: {}", cause.message())),
    }
}

fn of_definition(session: &Session, definition: &Value) -> Result<Vec<Item>, Error> {
    let spec = &definition["spec"];
    let served = entries(&spec["versions"]).iter().filter(|version| version["served"] == true);
    let version = served.max_by_key(|version| version["storage"] == true);
    let version = version.ok_or_else(|| Error::new("none of its versions is served"))?;
    all_of(&session.quiet(), Resource::defined_by(spec, text(&version["name"])), "")
}

/// The objects in a namespace, resource by resource.
fn search(session: &Session, namespace: &str) -> Result<Vec<Result<Vec<Item>, Error>>, Error> {
    let (resources, session, mut seen) = (session.resources()?, session.quiet(), HashSet::new());
    let is_stored =
        |resource: &Resource| ["list", "delete"].iter().all(|verb| resource.verbs.iter().any(|v| v == verb));
    let searched = resources.iter().filter(|resource| resource.namespaced && is_stored(resource));
    let searched = searched.filter(|resource| resource.kind != "Event" || resource.compiled_type().is_none());
    let searched = searched.filter(|resource| seen.insert((&resource.group, &resource.plural)));
    Ok(session.each(searched.collect(), |resource| all_of(&session, Resource::clone(resource), namespace)))
}

/// The objects in a namespace that would go with the `deleted` ones, although no controller has made them for those.
/// What the user may not list is passed over.
pub(crate) fn dependents(session: &Session, namespace: &str, deleted: &HashSet<String>) -> Vec<Item> {
    let goes = |held: &Item| {
        let metadata = &held.object["metadata"];
        let is_left = |owner: &Value| deleted.contains(text(&owner["uid"])) && owner["controller"] != true;
        let owners = entries(&metadata["ownerReferences"]);
        !owners.is_empty() && owners.iter().all(is_left) && !deleted.contains(text(&metadata["uid"]))
    };
    search(session, namespace).into_iter().flatten().flatten().flatten().filter(goes).collect()
}

fn in_namespace(session: &Session, namespace: &str) -> Result<Vec<Item>, Error> {
    let resources = session.resources()?;
    let mut contents = search(session, namespace)?.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    // An owner in the namespace stands for its dependents: it is found itself, or they are on their way out.
    let is_here = |owner: &Value| {
        let (group, _) = split_api_version(text(&owner["apiVersion"]));
        resources
            .iter()
            .any(|resource| resource.namespaced && resource.group == group && owner["kind"] == *resource.kind)
    };
    contents.retain(|held| {
        let owners = entries(&held.object["metadata"]["ownerReferences"]);
        !is_made_by_the_cluster(held) && (owners.is_empty() || !owners.iter().all(is_here))
    });
    Ok(contents)
}

/// What controllers put into every namespace, or beside every Service.
fn is_made_by_the_cluster(item: &Item) -> bool {
    let writers = entries(&item.object["metadata"]["managedFields"]);
    match (item.resource.group.as_str(), item.resource.kind.as_str(), item.name.as_str()) {
        ("", "ServiceAccount", "default") | ("", "ConfigMap", "kube-root-ca.crt") => true,
        ("", "Endpoints", _) => writers.iter().any(|entry| entry["manager"] == "kube-controller-manager"),
        _ => false,
    }
}

/// A resource's objects in a namespace, or in all of them.
pub(super) fn all_of(session: &Session, resource: Resource, namespace: &str) -> Result<Vec<Item>, Error> {
    let request = Request::get(resource.collection_path(namespace));
    let items: Result<_, _> = session.listed(&resource.into(), &request).into_iter().collect();
    items.or_else(|error| if error.is_not_found() { Ok(Vec::new()) } else { Err(error) })
}
