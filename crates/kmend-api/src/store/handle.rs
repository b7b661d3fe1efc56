//! One request's way into the store. Each of its methods takes the lock, and lets go of it before it returns.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering;

use kmend_schema::Release;

use super::shared::{Inner, Outcome, Shared};
use super::{Change, Key, Record, Result, Store};

/// What a store is a copy of. Each part is fetched when it is first needed, with no lock held.
/// `copy` holds the definitions by which a resource's URL is found.
pub(crate) trait Source: Send + Sync {
    fn get(&self, key: &Key, copy: &Handle) -> Result<Option<Record>>;
    fn list(&self, resource: &str, namespace: &str, copy: &Handle) -> Result<Vec<(Key, Record)>>;

    /// Whether it is a store that may not have had its bootstrap objects yet.
    fn bootstraps(&self) -> bool {
        false
    }
}

/// Its reads give the latest commit. Those that a write depends on go through a [`Transaction`](super::Transaction).
pub(crate) struct Handle<'a> {
    shared: &'a Shared,
    /// The transactions on disk that it has written or read in.
    awaited: RefCell<Vec<Outcome>>,
    /// Whether it counts among the writers for whom a sync waits a moment.
    is_counted: Cell<bool>,
    /// Whether it stores the bootstrap objects of a resource that it comes to.
    pub(super) bootstraps: bool,
}

impl<'a> Handle<'a> {
    pub(crate) fn new(shared: &'a Shared, may_write: bool) -> Handle<'a> {
        let is_counted = may_write && shared.is_durable;
        shared.writers.fetch_add(is_counted.into(), Ordering::SeqCst);
        Handle {
            shared,
            awaited: RefCell::default(),
            is_counted: Cell::new(is_counted),
            bootstraps: shared.bootstraps(),
        }
    }

    /// For a copy, which leaves its origin as it is, and makes the bootstrap objects for itself.
    pub(crate) fn for_copying(shared: &'a Shared) -> Handle<'a> {
        let mut handle = Handle::new(shared, false);
        handle.bootstraps = false;
        handle
    }

    /// Returns when all that it wrote or read is on disk. In a batch, that is left to the batch's end.
    pub(crate) fn finish(&self) -> Result<()> {
        self.stop_counting();
        self.shared.sync(self.awaited.take())
    }

    /// Syncs what has been committed so far, so that a long wait of this request holds up no other process.
    pub(crate) fn before_waiting(&self) {
        self.stop_counting();
        self.shared.flush();
    }

    fn stop_counting(&self) {
        self.shared.writers.fetch_sub(self.is_counted.take().into(), Ordering::SeqCst);
    }

    /// The release whose objects it holds.
    pub(crate) fn release(&self) -> Release {
        self.shared.release
    }

    /// The revision of the last write.
    pub(crate) fn revision(&self) -> Result<u64> {
        self.read(|store| store.revision())
    }

    pub(crate) fn get(&self, key: &Key) -> Result<Option<Record>> {
        self.bootstrap(&key.resource, key.namespace())?;
        self.fetch(key)?;
        self.read(|store| store.get(key))
    }

    pub(crate) fn revision_of(&self, key: &Key) -> Result<Option<u64>> {
        self.bootstrap(&key.resource, key.namespace())?;
        self.fetch(key)?;
        self.read(|store| store.revision_of(key))
    }

    /// See [`Store::list`].
    pub(crate) fn list(
        &self,
        resource: &str,
        namespace: &str,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Record)>> {
        self.bootstrap(resource, namespace)?;
        self.fetch_list(resource, namespace)?;
        self.read(|store| store.list(resource, namespace, after, limit))
    }

    pub(crate) fn keys(&self, resource: &str, namespace: &str, after: Option<&Key>) -> Result<Vec<Key>> {
        self.bootstrap(resource, namespace)?;
        self.fetch_list(resource, namespace)?;
        self.read(|store| store.keys(resource, namespace, after))
    }

    /// See [`Store::dependents`].
    pub(crate) fn dependents(&self, uid: &str, after: Option<&Key>, limit: usize) -> Result<Vec<Key>> {
        self.read(|store| store.dependents(uid, after, limit))
    }

    /// See [`Store::changes`].
    pub(crate) fn changes(&self, resource: &str, after: u64, limit: usize) -> Result<Option<Vec<Change>>> {
        self.read(|store| store.changes(resource, after, limit))
    }

    /// Takes in an object from elsewhere, or with `None` removes one. A copy does not ask its source about it any more.
    pub(crate) fn overwrite(&self, key: Key, record: Option<Record>) -> Result<()> {
        self.bootstrap(&key.resource, key.namespace())?;
        let put = |store: &mut dyn Store| match record {
            Some(record) => store.adopt(key.clone(), record),
            None => store.get(&key)?.map_or(Ok(()), |before| store.write(key.clone(), Some(before), None).map(drop)),
        };
        self.write(vec![key.clone()], put)
    }

    /// Runs `write`, which may change the objects in `touched`, as one step that no other writer comes between.
    pub(super) fn write<T>(&self, touched: Vec<Key>, write: impl FnOnce(&mut dyn Store) -> Result<T>) -> Result<T> {
        let mut inner = self.shared.lock();
        if self.shared.is_durable {
            inner.join(&mut self.awaited.borrow_mut())?;
        }
        if self.shared.source.is_some() {
            inner.fetched.extend(touched.iter().cloned());
        }
        let written = write(&mut *inner.store);
        self.shared.announce(inner, touched);
        written
    }

    fn read<T>(&self, read: impl FnOnce(&dyn Store) -> Result<T>) -> Result<T> {
        let mut inner = self.shared.lock();
        if self.shared.is_durable { inner.read(&mut self.awaited.borrow_mut(), read) } else { read(&*inner.store) }
    }

    fn fetch(&self, key: &Key) -> Result<()> {
        let is_known = |inner: &Inner| inner.fetched.contains(key) || has_listed(inner, &key.resource, key.namespace());
        let Some(source) = self.shared.source.as_ref().filter(|_| !is_known(&self.shared.lock())) else {
            return Ok(());
        };
        let found = source.get(key, self)?;
        note(&mut self.shared.lock(), key.clone(), found)
    }

    pub(super) fn fetch_list(&self, resource: &str, namespace: &str) -> Result<()> {
        let Some(source) =
            self.shared.source.as_ref().filter(|_| !has_listed(&self.shared.lock(), resource, namespace))
        else {
            return Ok(());
        };
        let found = source.list(resource, namespace, self)?;
        let mut inner = self.shared.lock();
        found.into_iter().try_for_each(|(key, record)| note(&mut inner, key, Some(record)))?;
        inner.fetched.insert(Key::new(resource, namespace, ""));
        Ok(())
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        // Whoever needs the outcome has called `finish`. This only makes sure that no transaction stays open.
        let _ = self.finish();
    }
}

fn has_listed(inner: &Inner, resource: &str, namespace: &str) -> bool {
    [namespace, ""].iter().any(|namespace| inner.fetched.contains(&Key::new(resource, namespace, "")))
}

/// Keeps what the source has said of an object, unless the copy has had or written it meanwhile.
fn note(inner: &mut Inner, key: Key, record: Option<Record>) -> Result<()> {
    match (inner.fetched.insert(key.clone()), record) {
        (true, Some(record)) => inner.store.adopt(key, record),
        _ => Ok(()),
    }
}
