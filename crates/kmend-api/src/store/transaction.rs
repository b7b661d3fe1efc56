//! Propose, then commit: what one write has read and means to write. Kubernetes does this in `GuaranteedUpdate`.
//!
//! Each object is read once, and stays as it was then. The commit checks under the lock that none of them has moved,
//! and makes all of the writes or none.

use std::cell::RefCell;

use foldhash::HashMap;

use super::{Change, Draft, Handle, Key, Record, Result, Store};

type Condition = Box<dyn Fn(&dyn Store) -> Result<bool>>;

pub(crate) struct Transaction<'a> {
    store: &'a Handle<'a>,
    /// Each object as it was first read.
    read: RefCell<HashMap<Key, Option<Record>>>,
    conditions: RefCell<Vec<Condition>>,
    /// The objects to store, or with `None` to remove, in order.
    writes: Vec<(Key, Option<Draft>)>,
    /// Where the last write of each object stands in `writes`.
    written: HashMap<Key, usize>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn new(store: &'a Handle<'a>) -> Transaction<'a> {
        let (read, conditions, writes, written) = Default::default();
        Transaction { store, read, conditions, writes, written }
    }

    /// An object as it was read, or as it has been staged since. A staged one has the revision of the one it replaces.
    pub(crate) fn get(&self, key: &Key) -> Result<Option<Record>> {
        let known = self.read.borrow().get(key).cloned();
        let read = known.map_or_else(|| self.store.get(key).map(|found| self.keep(key, found)), Ok)?;
        let Some(&at) = self.written.get(key) else { return Ok(read) };
        Ok(self.writes[at].1.clone().map(|draft| draft.at(read.map_or(0, |read| read.revision))))
    }

    /// The objects of a resource whose keys are `wanted`, in one namespace or, if that is empty, in all.
    /// The commit checks that no other has joined them.
    pub(crate) fn list(
        &self,
        resource: &str,
        namespace: &str,
        wanted: impl Fn(&Key) -> bool + 'static,
    ) -> Result<Vec<(Key, Record)>> {
        let mut keys = self.store.keys(resource, namespace, None)?;
        keys.retain(&wanted);
        let mut found = Vec::new();
        for key in &keys {
            found.extend(self.get(key)?.map(|record| (key.clone(), record)));
        }
        let (resource, namespace) = (resource.to_owned(), namespace.to_owned());
        self.require(move |store| {
            Ok(store.keys(&resource, &namespace, None)?.iter().filter(|key| wanted(key)).eq(&keys))
        });
        Ok(found)
    }

    /// The store itself, for reads that the commit need not check.
    pub(crate) fn unchecked(&self) -> &Handle<'a> {
        self.store
    }

    /// Has the commit check one more thing. It runs under the lock, so it must be quick.
    pub(crate) fn require(&self, condition: impl Fn(&dyn Store) -> Result<bool> + 'static) {
        self.conditions.borrow_mut().push(Box::new(condition));
    }

    /// Has the commit store an object, or with `None` remove it.
    pub(crate) fn stage(&mut self, key: Key, after: Option<Draft>) -> Result<()> {
        self.get(&key)?;
        self.written.insert(key.clone(), self.writes.len());
        self.writes.push((key, after));
        Ok(())
    }

    pub(crate) fn has_staged(&self) -> bool {
        !self.writes.is_empty()
    }

    /// Makes the staged writes and gives them, or gives `None` if another writer has changed what they rest on.
    pub(crate) fn commit(&mut self) -> Result<Option<Vec<Change>>> {
        let Transaction { read, conditions, writes, .. } = std::mem::replace(self, Transaction::new(self.store));
        let mut read = read.into_inner();
        self.store.write(writes.iter().map(|(key, _)| key.clone()).collect(), |store| {
            for (key, record) in &read {
                if store.revision_of(key)? != record.as_ref().map(|record| record.revision) {
                    return Ok(None);
                }
            }
            for holds in conditions.into_inner() {
                if !holds(store)? {
                    return Ok(None);
                }
            }
            let changes = writes.into_iter().map(|(key, after)| {
                let current = read.entry(key.clone()).or_default();
                store.write(key, current.take(), after).inspect(|change| current.clone_from(&change.after))
            });
            changes.collect::<Result<_>>().map(Some)
        })
    }

    fn keep(&self, key: &Key, found: Option<Record>) -> Option<Record> {
        self.read.borrow_mut().insert(key.clone(), found.clone());
        found
    }
}
