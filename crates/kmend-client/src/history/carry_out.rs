//! The requests of an undo. Each names the UID and the resource version that the decision rests on.

use std::collections::HashMap;
use std::time::Duration;

use kmend_api::{PatchType, Request};
use kmend_merge::fields::Comparison;
use kmend_merge::server_side::Entry;
use serde_json::{Value, json};

use super::decide::{Subject, Version, uid, version};
use super::owners;
use crate::checks::finding::listed;
use crate::checks::traps::says_immutable;
use crate::error::Error;
use crate::fields::change::short_path;
use crate::json::{entries, remove_metadata, text, to_token};
use crate::session::Session;
use crate::verbs::{create, delete};

/// It owns what it writes only until the next request, which gives the fields back to their owners.
const MANAGER: &str = "kmend-undo";

/// How often a request is made again when somebody else writes first.
pub(super) const RETRIES: usize = 5;

/// How long a real cluster is given to remove an object whose place another is to take.
const PATIENCE: Duration = Duration::from_secs(300);

impl Subject<'_> {
    /// The subresources through which the content goes back, the last written first. Empty stands for the object.
    fn ways_back(&self) -> Vec<&str> {
        let mut ways = Vec::new();
        for write in self.writes.iter().rev() {
            let way = if write.subresource == "scale" { "" } else { &write.subresource };
            ways.extend(Some(way).filter(|way| !ways.contains(way)));
        }
        ways
    }

    /// The requests that give `live` this content, each as if it were the first.
    pub(super) fn reverts(&self, live: &Value, content: &Value) -> Result<Vec<Request>, Error> {
        self.ways_back().into_iter().map(|way| self.update(way, live, with_content(live, content))).collect()
    }

    /// Goes by the command's own method, since the user may have no right to the other.
    fn update(&self, subresource: &str, live: &Value, object: Value) -> Result<Request, Error> {
        let path = self.item.subresource_path(Some(subresource))?;
        let request = match self.writes.iter().all(|write| write.method == "PUT" && write.subresource != "scale") {
            true => Request::put(path, object),
            false => as_patch(path, live, &object),
        };
        Ok(request.with_param("fieldManager", MANAGER))
    }

    pub(super) fn put_back(&self, session: &Session, live: &Value, wanted: &Version) -> Result<(), Error> {
        let mut now = live.clone();
        for way in self.ways_back() {
            if Version::of(&now).content != wanted.content {
                now = session.send(self.update(way, &now, with_content(&now, &wanted.content))?)?;
            }
        }
        let [asked, stored] = [wanted.content.clone(), Version::of(&now).content];
        let changes = self.changes_to(&self.without_status(asked), &self.without_status(stored));
        if let Some(fields) = listed(changes.iter().map(|change| short_path(&change.path).to_owned())) {
            session.warn(&format!("{}: the cluster has not taken back {fields}", self.item));
        }
        match Version::of(live).content == wanted.content {
            true => self.give_back(session, now, wanted.owners.clone()),
            false => self.give_back_or_warn(session, now, wanted.owners.clone()),
        }
    }

    /// Sets `managedFields`. A write that changes nothing else makes its writer the owner of nothing.
    fn give_back(&self, session: &Session, mut object: Value, mut wanted: Vec<Entry>) -> Result<(), Error> {
        let mut retries = 0;
        while !owners::are_same(&owners::of(&object), &wanted) {
            let mut owned = object.clone();
            owned["metadata"]["managedFields"] = owners::to_value(&wanted);
            match session.quiet().send(self.update("", &object, owned)?) {
                Err(error) if error.has_code(409) && retries < RETRIES => retries += 1,
                sent => return sent.map(drop),
            }
            let later = session.send(Request::get(self.item.path()?))?;
            if uid(&later) != uid(&object) {
                break;
            }
            let [ours, now] = [&object, &later].map(Version::of);
            let since = Comparison::of(&ours.content, &now.content, &self.ty);
            wanted = owners::revert([&wanted, &ours.owners, &now.owners], &owners::all_of(&since), &since.removed);
            object = later;
        }
        Ok(())
    }

    /// The content is back by now, so a failure here is not one of the whole.
    fn give_back_or_warn(&self, session: &Session, object: Value, wanted: Vec<Entry>) -> Result<(), Error> {
        if let Err(error) = self.give_back(session, object, wanted) {
            session.warn(&format!("{} is back, but its fields' owners are not: {}", self.item, error.message()));
        }
        Ok(())
    }

    /// Deletes the object, and waits for it to go if it `makes_room` or if that takes no time.
    pub(super) fn remove(&self, session: &Session, live: &Value, makes_room: bool) -> Result<(), Error> {
        let will_wait = makes_room || session.cluster().capabilities().settles_at_once;
        let policy = delete::Policy { timeout: Some(PATIENCE), ..Default::default() };
        let options = delete::Options { policy, will_wait, ..Default::default() };
        let preconditions = json!({"uid": uid(live), "resourceVersion": version(live)});
        match delete::remove_if(session, &self.item, &options, Some(preconditions)) {
            Ok(Some(uid)) if will_wait => delete::await_removal(session, &self.item, &uid, policy.deadline()),
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// The request that makes a deleted object anew.
    pub(super) fn creation(&self, old: &Value) -> Result<Request, Error> {
        Ok(create::request_with(&self.item, self.as_new(old))?.with_param("fieldManager", MANAGER))
    }

    pub(super) fn as_new(&self, old: &Value) -> Value {
        let mut object = Version::of(old).content;
        remove_metadata(&mut object, &["selfLink"]);
        // A Job's selector is made from its UID.
        if self.item.resource.label() == "job.batch" && object["spec"]["manualSelector"] != true {
            object.get_mut("spec").and_then(Value::as_object_mut).map(|spec| spec.remove("selector"));
            for labels in ["/metadata/labels", "/spec/template/metadata/labels"] {
                if let Some(labels) = object.pointer_mut(labels).and_then(Value::as_object_mut) {
                    labels.retain(|_, value| value != uid(old));
                }
            }
        }
        object
    }

    /// Makes a deleted object anew. `uids` has the new UID for the old of each object that has come back so far.
    pub(super) fn restore(&self, session: &Session, old: &Value, uids: &mut Uids) -> Result<(), Error> {
        let mut old = old.clone();
        for owner in entries(&old["metadata"]["ownerReferences"]).to_vec() {
            match uids.get(text(&owner["uid"])) {
                Some(new) => rename(&mut old["metadata"], text(&owner["uid"]), new),
                None if self.is_gone(session, &owner) => session.warn(&format!(
                    "{}: its owner {} {} is gone, so a garbage collector may delete it again",
                    self.item,
                    text(&owner["kind"]),
                    text(&owner["name"])
                )),
                None => {}
            }
        }
        let new = session.send(self.creation(&old)?)?;
        uids.insert(text(uid(&old)).to_owned(), text(uid(&new)).to_owned());
        let mut wanted = owners::of(&old);
        wanted.retain(|entry| entry.manager.subresource != "status" || old["status"] == new["status"]);
        if self.item.is_definition() {
            session.await_definition(&new);
        }
        self.give_back_or_warn(session, new, wanted)
    }

    fn is_gone(&self, session: &Session, owner: &Value) -> bool {
        let Ok(served) = session.served_kind(text(&owner["apiVersion"]), text(&owner["kind"])) else { return false };
        served.is_none_or(|resource| {
            let found =
                session.quiet().find(Request::get(resource.object_path(&self.item.namespace, text(&owner["name"]))));
            found.is_ok_and(|found| found.is_none_or(|found| *uid(&found) != owner["uid"]))
        })
    }

    /// Says that it is the undo which the cluster refuses.
    pub(super) fn refused(&self, error: Error) -> Error {
        let Some(status) = error.status() else { return error };
        let is_fixed = says_immutable(&status.message) || status.message.contains("can not be less than");
        let message = self.refusal(&format!("the cluster refuses it: {}", status.message));
        let error = error.with_message(message.message());
        match is_fixed {
            true => error.with_hint("that cannot change back in place; only a new object can have the earlier value"),
            false => error,
        }
    }
}

pub(super) type Uids = HashMap<String, String>;

/// `content`, with the server's own metadata from `live`.
pub(super) fn with_content(live: &Value, content: &Value) -> Value {
    let (mut object, own) = (content.clone(), Version::of(live).content);
    for (key, value) in live["metadata"].as_object().into_iter().flatten() {
        if own["metadata"].get(key).is_none() {
            object["metadata"][key] = value.clone();
        }
    }
    object
}

/// A JSON Patch, since no other can set a null. It always has `metadata`, and with that the resource version.
pub(super) fn as_patch(path: String, live: &Value, object: &Value) -> Request {
    let [old, new] = [live, object].map(|object| object.as_object().into_iter().flatten());
    let set = new.filter(|(key, value)| *key == "metadata" || live.get(key) != Some(value));
    let set = set.map(|(key, value)| json!({"op": "add", "path": format!("/{}", to_token(key)), "value": value}));
    let gone = old.filter(|(key, _)| object.get(key).is_none());
    let gone = gone.map(|(key, _)| json!({"op": "remove", "path": format!("/{}", to_token(key))}));
    Request::patch(path, PatchType::Json, Value::from_iter(set.chain(gone)))
}

/// Gives an owner its new UID, in `ownerReferences` and where `managedFields` names it.
fn rename(metadata: &mut Value, old: &str, new: &str) {
    for key in ["ownerReferences", "managedFields"] {
        if let Some(field) = metadata.get_mut(key)
            && let Ok(renamed) = kmend_manifest::parse_json(field.to_string().replace(old, new).as_bytes())
        {
            *field = renamed.value;
        }
    }
}
