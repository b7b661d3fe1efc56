//! The garbage collector, the namespace controller and the finalizer of definitions: what a cluster's controllers do
//! after a delete. They run before the request that gave them work is answered, and make ordinary writes.
//!
//! The objects of a deleted definition always go, as the real server sees to that itself. Dependents and the contents
//! of a namespace go only if garbage is collected.
//!
//! All that depends on an object is gone through once, when its deletion starts. After that, a review stops at the
//! first thing that the object still waits for, so each dependent's end costs the same however many are left.

use std::collections::VecDeque;
use std::sync::{MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use kmend_merge::tree::{Value, json};

use crate::kinds::apiextensions::CLEANUP_FINALIZER;
use crate::object::Read;
use crate::request::{JSON, PatchType, Request, Status, User};
use crate::resource::{Target, stored_builtins};
use crate::state::State;
use crate::store::{Change, DEFINITIONS, Key, Record};
use crate::write::{self, FOREGROUND, ORPHAN};

/// So many objects are read from the store at a time, when all are gone through.
const CHUNK: usize = 128;

/// Follows up the writes so far, and those that this makes.
pub(crate) fn sweep(state: &State) -> Result<(), Status> {
    let mut collector = Collector { state, queue: VecDeque::new(), queued: HashMap::default() };
    loop {
        state.unswept.take().iter().try_for_each(|change| collector.notice(change))?;
        let Some(key) = collector.queue.pop_front() else { return Ok(()) };
        let reach = collector.queued.remove(&key).unwrap_or(Reach::All);
        collector.review(&key, reach)?;
    }
}

struct Collector<'a> {
    state: &'a State<'a>,
    /// The objects to look at, none twice.
    queue: VecDeque<Key>,
    queued: HashMap<Key, Reach>,
}

/// How far the review of an object goes through what depends on it.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    All,
    FirstThatStays,
}

#[derive(PartialEq)]
enum Owner {
    Present,
    /// It is being deleted in the foreground, and waits for its dependents.
    Waiting,
    Gone,
}

impl Collector<'_> {
    fn enqueue(&mut self, keys: impl IntoIterator<Item = Key>) {
        for key in keys {
            self.queued.entry(key).or_insert_with_key(|key| {
                self.queue.push_back(key.clone());
                Reach::FirstThatStays
            });
        }
    }

    fn blockers(&self) -> MutexGuard<'_, HashMap<String, Key>> {
        self.state.blockers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn metadata(&self, key: &Key) -> Result<Option<Value>, Status> {
        Ok(self.state.store.get(key)?.as_ref().map(Record::metadata).transpose()?)
    }

    fn dependents(&self, uid: &str) -> Result<Vec<Key>, Status> {
        Ok(self.state.store.dependents(uid, None, usize::MAX)?)
    }

    /// Queues the objects whose fate a write may have changed.
    fn notice(&mut self, Change { key, before, after, .. }: &Change) -> Result<(), Status> {
        let collects = self.state.collects_garbage;
        match after {
            None if &*key.resource == DEFINITIONS => self.state.mapper.drop_if_stale(&self.state.store, key.name())?,
            Some(record) if collects || &*key.resource == DEFINITIONS => {
                if is_marked(record) || collects && is_owned(record) {
                    self.enqueue([key.clone()]);
                }
                if starts_deletion(before.as_ref(), record)? {
                    self.queued.insert(key.clone(), Reach::All);
                }
            }
            Some(_) => {}
            None => self.enqueue([Key::new(DEFINITIONS, "", &key.resource)]),
        }
        let Some(before) = before.as_ref().filter(|before| collects && (after.is_none() || is_owned(before))) else {
            return Ok(());
        };
        let metadata = before.metadata()?;
        for reference in metadata["ownerReferences"].items() {
            if let (Owner::Waiting, owner) = self.owner(reference, key.namespace())? {
                self.enqueue(owner);
            }
        }
        if after.is_none() {
            self.blockers().remove(metadata["uid"].text());
            self.enqueue(self.dependents(metadata["uid"].text())?);
            self.enqueue([Key::new("namespaces", "", key.namespace())]);
        }
        Ok(())
    }

    fn review(&mut self, key: &Key, reach: Reach) -> Result<(), Status> {
        let found = if key.name().is_empty() { None } else { self.state.store.get(key)? };
        let Some(record) = found.filter(|record| is_marked(record) || is_owned(record)) else { return Ok(()) };
        let metadata = record.metadata()?;
        let (collects, uid) = (self.state.collects_garbage, metadata["uid"].text());
        if metadata["deletionTimestamp"].is_null() {
            return if collects { self.review_owners(key, &metadata) } else { Ok(()) };
        }
        let mut done = Vec::new();
        if &*key.resource == DEFINITIONS && self.purge(key.name(), reach)? {
            done.push(CLEANUP_FINALIZER);
        }
        if collects && has_finalizer(&metadata, ORPHAN) {
            for dependent in self.dependents(uid)? {
                self.keep_only(&dependent, "ownerReferences", |reference| reference["uid"] != uid)?;
            }
            done.push(ORPHAN);
        }
        if collects && has_finalizer(&metadata, FOREGROUND) && !self.is_blocked(uid, reach)? {
            done.push(FOREGROUND);
        }
        self.keep_only(key, "finalizers", |name| !done.contains(&name.text()))?;
        if collects && &*key.resource == "namespaces" { self.finish_namespace(key, &record, reach) } else { Ok(()) }
    }

    /// Deletes an object whose owners are all gone or going. If one stays, the others are struck off.
    fn review_owners(&mut self, key: &Key, metadata: &Value) -> Result<(), Status> {
        let references = metadata["ownerReferences"].items();
        let owners = references.iter().map(|reference| Ok(self.owner(reference, key.namespace())?.0));
        let owners: Vec<Owner> = owners.collect::<Result<_, Status>>()?;
        if owners.contains(&Owner::Present) {
            let uids = |is_present: bool| -> HashSet<&str> {
                let alike =
                    references.iter().zip(&owners).filter(|(_, owner)| (**owner == Owner::Present) == is_present);
                alike.map(|(reference, _)| reference["uid"].text()).collect()
            };
            let lost = &uids(false) - &uids(true);
            return self.keep_only(key, "ownerReferences", |reference| !lost.contains(reference["uid"].text()));
        }
        let has_dependents = !self.state.store.dependents(metadata["uid"].text(), None, 1)?.is_empty();
        // If the object has changed since, whoever changed it has it reviewed again.
        let seen = json!({"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"]});
        match &owners[..] {
            [] => Ok(()),
            // Owners in a circle would wait for each other for ever.
            _ if owners.contains(&Owner::Waiting) && self.has_waiting_dependent(metadata)? => {
                self.delete(key, seen, "Background")
            }
            _ if has_dependents && owners.contains(&Owner::Waiting) || has_finalizer(metadata, FOREGROUND) => {
                self.delete(key, seen, "Foreground")
            }
            _ => self.delete(key, seen, if has_finalizer(metadata, ORPHAN) { "Orphan" } else { "Background" }),
        }
    }

    fn has_waiting_dependent(&self, metadata: &Value) -> Result<bool, Status> {
        for key in self.dependents(metadata["uid"].text())? {
            if self.metadata(&key)?.is_some_and(|found| waits(&found)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// An owner whose kind is not served cannot be looked for, and counts as present.
    fn owner(&self, reference: &Value, namespace: &str) -> Result<(Owner, Option<Key>), Status> {
        let State { mapper, store, .. } = self.state;
        let served = mapper.of_kind(store, reference["apiVersion"].text(), reference["kind"].text())?;
        let Some(served) = served.filter(|served| !served.is_namespaced() || !namespace.is_empty()) else {
            return Ok((Owner::Present, None));
        };
        let key = Key::new(
            served.group_resource.clone(),
            if served.is_namespaced() { namespace } else { "" },
            reference["name"].text(),
        );
        let owner = match self.metadata(&key)? {
            Some(metadata) if metadata["uid"] == reference["uid"] => {
                if waits(&metadata) {
                    Owner::Waiting
                } else {
                    Owner::Present
                }
            }
            _ => Owner::Gone,
        };
        Ok((owner, Some(key)))
    }

    /// Starts deleting an owner's dependents, and tells whether one that it must wait for is still there.
    fn is_blocked(&mut self, uid: &str, reach: Reach) -> Result<bool, Status> {
        if reach == Reach::All {
            return self.dependents(uid)?.iter().try_fold(false, |found, key| Ok(found | self.blocks(key, uid)?));
        }
        let last = self.blockers().get(uid).cloned();
        if let Some(last) = &last
            && self.blocks(last, uid)?
        {
            return Ok(true);
        }
        // The search goes on from where it last ended, so that those that do not block are not passed each time.
        for mut after in last.map(Some).into_iter().chain([None]) {
            while let Some(key) = self.state.store.dependents(uid, after.as_ref(), 1)?.pop() {
                if self.blocks(&key, uid)? {
                    self.blockers().insert(uid.to_owned(), key);
                    return Ok(true);
                }
                after = Some(key);
            }
        }
        Ok(false)
    }

    /// Starts deleting a dependent, and tells whether its owner must wait for it.
    fn blocks(&mut self, key: &Key, uid: &str) -> Result<bool, Status> {
        let Some(metadata) = self.metadata(key)? else { return Ok(false) };
        if metadata["deletionTimestamp"].is_null() {
            self.review_owners(key, &metadata)?;
        }
        let blocks = |reference: &Value| reference["uid"] == uid && reference["blockOwnerDeletion"].flag();
        Ok(metadata["ownerReferences"].items().iter().any(blocks))
    }

    fn finish_namespace(&mut self, key: &Key, record: &Record, reach: Reach) -> Result<(), Status> {
        let custom = self.state.store.keys(DEFINITIONS, "", None)?.into_iter().map(|key| key.name().into());
        let mut is_empty = true;
        for group_resource in
            stored_builtins(self.state.settings.release).map(|served| served.group_resource).chain(custom)
        {
            is_empty &= self.empty(&group_resource, key.name(), reach, |collector, key, metadata| {
                let is_due =
                    metadata["deletionTimestamp"].is_null() || metadata["deletionGracePeriodSeconds"].int() > 0;
                if is_due { collector.delete(key, Value::Null, "Background") } else { Ok(()) }
            })?;
            if !is_empty && reach == Reach::FirstThatStays {
                return Ok(());
            }
        }
        let Some(mut namespace) = self.state.store.get(key)?.as_ref().map(Record::object).transpose()? else {
            return Ok(());
        };
        if let Some(finalizers) = namespace.get_mut("spec").and_then(|spec| spec.get_mut("finalizers")?.as_array_mut())
            && is_empty
            && record.mentions("\"kubernetes\"")
        {
            finalizers.retain(|name| name != "kubernetes");
            self.send(key, "finalize", Request::put("", (&namespace).into()))?;
        }
        Ok(())
    }

    /// Deletes the objects of a definition, and tells whether none is left.
    fn purge(&mut self, definition: &str, reach: Reach) -> Result<bool, Status> {
        let served = self.state.mapper.stored_as(&self.state.store, definition)?;
        self.empty(definition, "", reach, |collector, key, metadata| {
            if let Some(served) = served.as_ref().filter(|_| metadata["deletionTimestamp"].is_null()) {
                // One that cannot be deleted keeps the definition waiting.
                let _ = write::purge(collector.state, &Target::stored(served.clone(), key), User::admin());
            }
            Ok(())
        })
    }

    /// Gives `delete` the key and metadata of a resource's objects in a namespace, and tells whether none is left.
    fn empty(
        &mut self,
        group_resource: &str,
        namespace: &str,
        reach: Reach,
        delete: impl Fn(&mut Self, &Key, &Value) -> Result<(), Status>,
    ) -> Result<bool, Status> {
        let (store, size, mut after) = (&self.state.store, if reach == Reach::All { CHUNK } else { 1 }, None);
        loop {
            let chunk = store.list(group_resource, namespace, after.as_ref(), size)?;
            if chunk.is_empty() {
                return Ok(after.is_none() || store.list(group_resource, namespace, None, 1)?.is_empty());
            }
            for (key, record) in chunk {
                delete(self, &key, &record.metadata()?)?;
                if reach == Reach::FirstThatStays && store.revision_of(&key)?.is_some() {
                    return Ok(false);
                }
                after = Some(key);
            }
        }
    }

    /// No kubelet will report that a Pod has ended, so none gets a grace period.
    fn delete(&mut self, key: &Key, preconditions: Value, policy: &str) -> Result<(), Status> {
        let mut options = json!({"propagationPolicy": policy, "gracePeriodSeconds": 0});
        options["preconditions"] = preconditions;
        self.send(key, "", Request::delete("").with_body(JSON, serde_json::Value::from(&options)))
    }

    /// Takes items out of a list in an object's metadata, and tries again if another writer comes between.
    fn keep_only(&mut self, key: &Key, list: &str, keep: impl Fn(&Value) -> bool) -> Result<(), Status> {
        let mut tried = Value::Null;
        while let Some(metadata) = self.metadata(key)?.filter(|metadata| metadata["resourceVersion"] != tried) {
            let kept: Vec<&Value> = metadata[list].items().iter().filter(|item| keep(item)).collect();
            if kept.len() == metadata[list].items().len() {
                break;
            }
            tried = metadata["resourceVersion"].clone();
            let patch = serde_json::json!({"metadata": {list: kept, "resourceVersion": tried}});
            if self.attempt(key, "", Request::patch("", PatchType::Merge, patch))? != Some(409) {
                break;
            }
        }
        Ok(())
    }

    /// A refusal leaves the object as it is, as it would for a controller. A store that fails says so at its commit.
    fn send(&mut self, key: &Key, subresource: &str, request: Request) -> Result<(), Status> {
        self.attempt(key, subresource, request).map(drop)
    }

    /// Sends a request, and gives the code of its refusal.
    fn attempt(&mut self, key: &Key, subresource: &str, request: Request) -> Result<Option<u16>, Status> {
        let Some(served) = self.state.mapper.stored_as(&self.state.store, &key.resource)? else { return Ok(None) };
        let target = Target { subresource: subresource.to_owned(), ..Target::stored(served, key) };
        let user = User::new("system:kube-controller-manager", ["system:authenticated"]);
        let request = request.with_param("fieldManager", "kube-controller-manager").with_user(user);
        Ok(write::run(self.state, &target, &request, &mut Vec::new()).err().map(|status| status.code))
    }
}

fn is_marked(record: &Record) -> bool {
    record.mentions("\"deletionTimestamp\":\"")
}

/// Whether a write has marked an object for deletion, or changed the finalizers that say how it is to go.
fn starts_deletion(before: Option<&Record>, after: &Record) -> Result<bool, Status> {
    let Some(before) = before.filter(|before| is_marked(before) && is_marked(after)) else {
        return Ok(is_marked(after));
    };
    let (before, after) = (before.metadata()?, after.metadata()?);
    Ok(before["deletionTimestamp"].is_null() || before["finalizers"] != after["finalizers"])
}

fn is_owned(record: &Record) -> bool {
    record.mentions("\"ownerReferences\":[")
}

fn has_finalizer(metadata: &Value, name: &str) -> bool {
    metadata["finalizers"].items().iter().any(|held| held == name)
}

fn waits(metadata: &Value) -> bool {
    !metadata["deletionTimestamp"].is_null() && has_finalizer(metadata, FOREGROUND)
}
