//! What a kind's hooks may know of a write, and do beside it.

use kmend_merge::tree::Value;
use kmend_schema::Release;

use crate::object::{Erased, Fields, Read};
use crate::request::{Cause, Qualified, Refusal, Status, User};
use crate::sources::Sources;
use crate::store::{Key, Transaction};

/// One write, as a hook sees it. Resources are named as they are stored: `pods`, `deployments.apps`.
pub(crate) struct Context<'a> {
    pub(crate) release: Release,
    /// The stored object; `None` on a create.
    pub(crate) old: Option<&'a Value>,
    /// The `apiVersion` that the request used.
    pub(crate) api_version: &'a str,
    pub(crate) resource: Qualified<'a>,
    pub(crate) kind: Qualified<'a>,
    pub(crate) namespace: &'a str,
    /// Empty while a name is still to be generated.
    pub(crate) name: String,
    pub(crate) user: &'a User,
    pub(crate) dry_run: bool,
    /// What was sent, and is no longer in the object.
    pub(crate) erased: &'a Erased,
    /// The clock and the dice.
    pub(crate) sources: &'a Sources,
    /// The range of cluster IPs.
    pub(crate) service_range: ipnet::Ipv4Net,
    pub(crate) warnings: &'a mut Vec<String>,
    /// What is read through this is checked by the commit.
    pub(crate) transaction: &'a Transaction<'a>,
    /// Other objects to write, or with `None` to remove, if this write is committed.
    pub(crate) side_effects: Vec<(Key, Option<Value>)>,
}

impl Context<'_> {
    /// Another stored object, without its `managedFields`. The namespace is empty for a cluster-wide one.
    pub(crate) fn get(&self, resource: &str, namespace: &str, name: &str) -> Result<Option<Value>, Status> {
        let key = Key::new(resource, namespace, name);
        if let Some((_, pending)) = self.side_effects.iter().rfind(|(pending, _)| *pending == key) {
            return Ok(pending.clone());
        }
        Ok(self.transaction.get(&key)?.map(|record| record.object()).transpose()?)
    }

    /// The stored objects of a resource, in one namespace or, if that is empty, in all.
    pub(crate) fn list(&self, resource: &str, namespace: &str) -> Result<Vec<Value>, Status> {
        let records = self.transaction.list(resource, namespace, |_| true)?;
        Ok(records.iter().map(|(_, record)| record.object()).collect::<Result<_, _>>()?)
    }

    /// Stores another object as it is, with this write. It gets a resource version, and a UID and a creation time if it
    /// has none. A resource that nothing serves, such as `nodeports.internal`, keeps a kind's own books.
    pub(crate) fn also_put(&mut self, resource: &str, namespace: &str, name: &str, object: Value) {
        self.side_effects.push((Key::new(resource, namespace, name), Some(object)));
    }

    /// Removes another object, if it is there, with this write.
    pub(crate) fn also_remove(&mut self, resource: &str, namespace: &str, name: &str) {
        self.side_effects.push((Key::new(resource, namespace, name), None));
    }

    /// Starts a new generation for an update that has sent an empty list or map within one of these dotted paths. The
    /// store keeps none, so a few kinds take each for a change, every time (case `empty-lists-count-as-changes`).
    pub(crate) fn count_empty_as_change(&self, object: &mut Fields, paths: &[&str]) -> Result<(), Status> {
        if let Some(old) = self.old.filter(|_| paths.iter().any(|path| self.erased.has_empty(path))) {
            object.object("metadata").set("generation", old.at("metadata.generation").int().saturating_add(1));
        }
        Ok(())
    }

    /// A 403 that names the object.
    pub(crate) fn forbidden(&self, cause: impl std::fmt::Display) -> Status {
        Status::forbidden(self.resource, &self.name, cause)
    }

    /// A refusal of fields outside validation, as of an address that is taken.
    pub(crate) fn invalid(&self, causes: Vec<Cause>) -> Status {
        Status::invalid(self.kind, &self.name, causes.clone()).because(Refusal::Invalid { faults: causes })
    }
}
