//! A store in memory that starts as a copy of another, and fetches each part of that when it is first needed.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use crate::cluster::Cluster;
use crate::object::Read;
use crate::request::{Request, Status};
use crate::resource::{DEFINITIONS, RestMapper, Served};
use crate::shared::Shared;
use crate::state::State;
use crate::store::{Change, Draft, Key, Memory, Record, Result, Store, StoreError};

/// Where the copy comes from. `copy` holds the definitions by which a resource's URL is found.
pub(crate) trait Source: Send {
    fn get(&self, key: &Key, copy: &dyn Store) -> std::result::Result<Option<Record>, Status>;
    fn list(
        &self,
        resource: &str,
        namespace: &str,
        copy: &dyn Store,
    ) -> std::result::Result<Vec<(Key, Record)>, Status>;
}

pub(crate) struct Scratch {
    source: Box<dyn Source>,
    memory: RefCell<Memory>,
    /// The objects for which the source has had its say, and with an empty name the lists.
    fetched: RefCell<HashSet<Key>>,
}

impl Scratch {
    pub(crate) fn new(source: Box<dyn Source>) -> Scratch {
        Scratch { source, memory: RefCell::default(), fetched: RefCell::default() }
    }

    fn has_listed(&self, resource: &str, namespace: &str) -> bool {
        [namespace, ""].iter().any(|namespace| self.fetched.borrow().contains(&Key::new(resource, namespace, "")))
    }

    fn fetch_list(&self, resource: &str, namespace: &str) -> Result<()> {
        if !self.has_listed(resource, namespace) {
            let found = self.source.list(resource, namespace, self).map_err(unreadable)?;
            found.into_iter().try_for_each(|(key, record)| self.note(key, Some(record)))?;
            self.fetched.borrow_mut().insert(Key::new(resource, namespace, ""));
        }
        Ok(())
    }

    fn note(&self, key: Key, record: Option<Record>) -> Result<()> {
        match (self.fetched.borrow_mut().insert(key.clone()), record) {
            (true, Some(record)) => self.memory.borrow_mut().adopt(key, record),
            _ => Ok(()),
        }
    }
}

impl Store for Scratch {
    fn revision(&self) -> Result<u64> {
        self.memory.borrow().revision()
    }

    fn get(&self, key: &Key) -> Result<Option<Record>> {
        if !self.fetched.borrow().contains(key) && !self.has_listed(&key.resource, key.namespace()) {
            self.note(key.clone(), self.source.get(key, self).map_err(unreadable)?)?;
        }
        self.memory.borrow().get(key)
    }

    fn list(&self, resource: &str, namespace: &str, after: Option<&Key>, limit: usize) -> Result<Vec<(Key, Record)>> {
        self.fetch_list(resource, namespace)?;
        self.memory.borrow().list(resource, namespace, after, limit)
    }

    fn keys(&self, resource: &str, namespace: &str, after: Option<&Key>) -> Result<Vec<Key>> {
        self.fetch_list(resource, namespace)?;
        self.memory.borrow().keys(resource, namespace, after)
    }

    fn dependents(&self, uid: &str) -> Result<Vec<Key>> {
        self.memory.borrow().dependents(uid)
    }

    fn changes(&self, resource: &str, after: u64, limit: usize) -> Result<Option<Vec<Change>>> {
        self.memory.borrow().changes(resource, after, limit)
    }

    fn write(&mut self, key: Key, before: Option<Record>, after: Option<Draft>) -> Result<Change> {
        self.fetched.get_mut().insert(key.clone());
        self.memory.get_mut().write(key, before, after)
    }

    fn adopt(&mut self, key: Key, record: Record) -> Result<()> {
        self.fetched.get_mut().insert(key.clone());
        self.memory.get_mut().adopt(key, record)
    }

    fn evict(&mut self, key: Key) -> Result<()> {
        self.fetched.get_mut().insert(key.clone());
        self.memory.get_mut().evict(key)
    }
}

fn unreadable(status: Status) -> StoreError {
    StoreError::Unreadable(status.message)
}

impl Source for Arc<Shared> {
    fn get(&self, key: &Key, _: &dyn Store) -> std::result::Result<Option<Record>, Status> {
        self.transact(false, |state| Ok(state.store.get(key)?))
    }

    fn list(&self, resource: &str, namespace: &str, _: &dyn Store) -> std::result::Result<Vec<(Key, Record)>, Status> {
        self.transact(false, |state| Ok(state.store.list(resource, namespace, None, usize::MAX)?))
    }
}

/// What admission looks up may be closed to a user who can write the object itself. It then counts as absent.
impl Source for Arc<dyn Cluster> {
    fn get(&self, key: &Key, copy: &dyn Store) -> std::result::Result<Option<Record>, Status> {
        let Some(served) = RestMapper::default().stored_as(copy, &key.resource)? else { return Ok(None) };
        let object = match ask(&**self, Request::get(served.path(key.namespace(), key.name()))) {
            Err(status) if status.code == 403 && &*key.resource == "namespaces" => {
                serde_json::json!({"metadata": {"name": key.name()}})
            }
            Err(status) if status.code == 403 && key.namespace().is_empty() && &*key.resource != DEFINITIONS => {
                return Ok(None);
            }
            Err(status) if status.code == 404 => return Ok(None),
            answer => answer?,
        };
        Ok(Some(as_stored(&served, object)?.1))
    }

    fn list(
        &self,
        resource: &str,
        namespace: &str,
        copy: &dyn Store,
    ) -> std::result::Result<Vec<(Key, Record)>, Status> {
        let Some(served) = RestMapper::default().stored_as(copy, resource)? else { return Ok(Vec::new()) };
        let (mut found, mut next) = (Vec::new(), String::new());
        loop {
            let request =
                Request::get(served.path(namespace, "")).with_param("limit", "500").with_param("continue", next);
            let mut page = match ask(&**self, request) {
                Err(status) if matches!(status.code, 403 | 404) => return Ok(found),
                answer => answer?,
            };
            for object in page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default() {
                found.push(as_stored(&served, object)?);
            }
            next = page["metadata"]["continue"].text().to_owned();
            if next.is_empty() {
                return Ok(found);
            }
        }
    }
}

fn ask(cluster: &dyn Cluster, request: Request) -> std::result::Result<Value, Status> {
    cluster.call(request).map_err(Status::unexplained)?.into_result()
}

/// The record of an object that was saved from some cluster.
pub(crate) fn record_of(state: &State, object: Value) -> std::result::Result<(Key, Record), Status> {
    let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
    let served = state.mapper.of_kind(&*state.store, api_version, kind)?;
    let unknown = || Status::bad_request(format!("no resource has the kind {kind:?} in version {api_version:?}"));
    as_stored(&served.ok_or_else(unknown)?, object)
}

fn as_stored(served: &Served, mut object: Value) -> std::result::Result<(Key, Record), Status> {
    let metadata = object.get_mut("metadata").filter(|metadata| !metadata["name"].text().is_empty());
    let metadata = metadata.ok_or_else(|| Status::bad_request("the object has no name"))?;
    let namespace = match metadata["namespace"].text() {
        _ if !served.is_namespaced() => "",
        "" => "default",
        namespace => namespace,
    };
    let key = Key::new(served.group_resource.clone(), namespace, metadata["name"].text());
    if served.is_namespaced() {
        metadata["namespace"] = key.namespace().into();
    }
    let revision = metadata["resourceVersion"].text().parse::<i64>().map_or(1, |number| number.max(1).cast_unsigned());
    let managers = Some(&metadata["managedFields"]).filter(|list| !list.is_blank()).map(kmend_manifest::to_json);
    object["apiVersion"] = served.api_version().into();
    object["kind"] = served.kind().name.into();
    Ok((key, Draft::new(&served.to_internal(object), managers.unwrap_or_default().into()).at(revision)))
}
