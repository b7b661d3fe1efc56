//! What requests read and change.

use crate::discovery::openapi::Describe;
use crate::request::{Request, Route, Status};
use crate::resource::{RestMapper, Target};
use crate::sources::Sources;
use crate::store::{Change, Draft, Key, RecentManagers, Record, Store};

pub(crate) struct State {
    pub(crate) store: Box<dyn Store>,
    pub(crate) mapper: RestMapper,
    pub(crate) managers: RecentManagers,
    pub(crate) sources: Sources,
    pub(crate) describe: Describe,
    pub(crate) log: Box<dyn Fn(&str) + Send>,
    pub(crate) collects_garbage: bool,
    /// The writes that the collector has not seen yet.
    pub(crate) unswept: Vec<Change>,
    /// The objects of this transaction's writes, whose watchers are woken when it ends.
    pub(crate) touched: Vec<Key>,
}

impl State {
    pub(crate) fn new(store: Box<dyn Store>) -> State {
        State {
            store,
            mapper: RestMapper::default(),
            managers: RecentManagers::default(),
            sources: Sources::real(),
            describe: |_, _| None,
            log: Box::new(|_| {}),
            collects_garbage: false,
            unswept: Vec::new(),
            touched: Vec::new(),
        }
    }

    pub(crate) fn target(&self, request: &Request) -> Result<Target, Status> {
        let route = Route::parse(&request.path).ok_or_else(Status::no_such_path)?;
        let served = self.mapper.find(&*self.store, route.group, route.version, route.plural)?;
        Target::of(&route, served.ok_or_else(Status::no_such_path)?)
    }

    /// The stored object that a request names.
    pub(crate) fn existing(&self, target: &Target) -> Result<Record, Status> {
        self.store.get(&target.key())?.ok_or_else(|| target.not_found())
    }

    /// Has the collector look at an object again, though it has not changed.
    pub(crate) fn remind(&mut self, key: Key, record: &Record, dry_run: bool) {
        self.unswept.extend((!dry_run).then(|| Change {
            revision: record.revision,
            key,
            before: None,
            after: Some(record.clone()),
        }));
    }

    /// Stores an object, or with `None` removes it, and gives the revision of that.
    pub(crate) fn write(&mut self, key: Key, before: Option<Record>, after: Option<Draft>) -> Result<u64, Status> {
        let change = self.store.write(key, before, after)?;
        let revision = change.revision;
        self.touched.push(change.key.clone());
        self.unswept.push(change);
        Ok(revision)
    }
}
