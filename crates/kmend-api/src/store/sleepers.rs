//! The watches that wait for a change: the counterpart of the dispatcher in Kubernetes' watch cache.
//!
//! After a commit, a watched resource's new changes are read once, and handed to the sleeping watches that they may
//! concern. The others sleep on, so they cost a write one look at their selectors.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use foldhash::HashMap;
use kmend_merge::tree::Value;

use super::{Change, DEFINITIONS, Key, Record, Store};

/// From so many changes at once, each watch reads them from the store at its own pace.
const MOST_HANDED_OVER: usize = 128;

/// Which objects of its resource a watch is for.
pub(crate) trait Interest: Send + Sync {
    /// Must not wait. In doubt the answer is yes.
    fn may_concern(&self, key: &Key, version: &Version) -> bool;
}

/// One version of an object, which is parsed at most once for all watches.
pub(crate) struct Version<'a> {
    record: &'a Record,
    metadata: OnceCell<Option<Value>>,
    object: OnceCell<Option<Value>>,
}

/// What has happened while a watch slept.
#[derive(Default)]
pub(crate) struct News {
    pub(crate) changes: Vec<Change>,
    /// Up to this revision, no other change concerns the watch.
    pub(crate) revision: u64,
}

#[derive(Default)]
pub(crate) struct Sleepers(Mutex<HashMap<Arc<str>, Watches>>);

/// The watches of one resource.
#[derive(Default)]
struct Watches {
    count: usize,
    /// The definition of a custom resource, whose changes wake them all.
    definition: Option<Key>,
    /// The revision up to which changes have been offered to those that sleep.
    position: u64,
    asleep: HashMap<u64, (Arc<dyn Interest>, Waker)>,
    woken: HashMap<u64, News>,
}

impl Sleepers {
    /// To be called before a watch first looks for changes.
    pub(crate) fn join(&self, resource: &Arc<str>, is_custom: bool) {
        let mut all = self.lock();
        let watches = all.entry(resource.clone()).or_default();
        watches.count += 1;
        watches.definition = is_custom.then(|| Key::new(DEFINITIONS, "", resource));
    }

    pub(crate) fn leave(&self, resource: &str, watch: u64) {
        self.wake_up(resource, watch);
        let mut all = self.lock();
        if let Some(watches) = all.get_mut(resource) {
            watches.count -= 1;
            if watches.count == 0 {
                all.remove(resource);
            }
        }
    }

    /// Puts a watch to sleep that has had every change up to `revision`. It fails if later ones have been offered.
    pub(crate) fn sleep(&self, resource: &str, watch: u64, revision: u64, sleeper: (Arc<dyn Interest>, Waker)) -> bool {
        let mut all = self.lock();
        let Some(watches) = all.get_mut(resource).filter(|watches| watches.position <= revision) else { return false };
        if watches.asleep.is_empty() {
            watches.position = revision;
        }
        watches.asleep.insert(watch, sleeper);
        true
    }

    /// Ends a watch's sleep, whether or not it has been woken.
    pub(crate) fn wake_up(&self, resource: &str, watch: u64) -> News {
        let mut all = self.lock();
        let Some(watches) = all.get_mut(resource) else { return News::default() };
        match watches.asleep.remove(&watch) {
            Some(_) => News { changes: Vec::new(), revision: watches.position },
            None => watches.woken.remove(&watch).unwrap_or_default(),
        }
    }

    /// Whether [`offer`](Self::offer) has anybody to tell.
    pub(super) fn is_empty(&self) -> bool {
        self.lock().is_empty()
    }

    /// Offers the new changes to the watches of these objects' resources, or with `None` of all resources. The store
    /// must be locked, and hold nothing that could still be undone. Gives the wakers to call once it is unlocked.
    pub(super) fn offer(&self, store: &dyn Store, touched: Option<&[Key]>) -> Vec<Waker> {
        let (mut all, mut wakers) = (self.lock(), Vec::new());
        let Some(touched) = touched else {
            all.iter_mut().for_each(|(resource, watches)| watches.offer(store, resource, false, &mut wakers));
            return wakers;
        };
        let defined = touched.iter().filter(|key| &*key.resource == DEFINITIONS).map(|key| (key.name(), true));
        for (resource, is_redefined) in defined.chain(touched.iter().map(|key| (&*key.resource, false))) {
            if let Some(watches) = all.get_mut(resource) {
                watches.offer(store, resource, is_redefined, &mut wakers);
            }
        }
        wakers
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Arc<str>, Watches>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watches {
    fn offer(&mut self, store: &dyn Store, resource: &str, is_redefined: bool, wakers: &mut Vec<Waker>) {
        let (start, latest) = (self.position, store.revision().ok());
        self.position = start.max(latest.unwrap_or(0));
        if self.asleep.is_empty() || latest == Some(start) && !is_redefined {
            return;
        }
        let may_hand_over = latest.is_some() && !is_redefined;
        let changes = may_hand_over.then(|| self.changes(store, resource, start)).flatten();
        let versions: Vec<_> = (changes.iter().flatten())
            .map(|change| (change, [&change.before, &change.after].map(|record| record.as_ref().map(Version::of))))
            .collect();
        let Watches { asleep, woken, position, .. } = self;
        asleep.retain(|number, (interest, waker)| {
            let wanted = versions.iter().filter(|(change, versions)| {
                versions.iter().flatten().any(|version| interest.may_concern(&change.key, version))
            });
            let wanted: Vec<Change> = wanted.map(|(change, _)| (*change).clone()).collect();
            if changes.is_some() && wanted.is_empty() {
                return true;
            }
            woken
                .insert(*number, News { changes: wanted, revision: if changes.is_some() { *position } else { start } });
            wakers.push(waker.clone());
            false
        });
    }

    /// The changes after a revision, or `None` if each watch must look for itself. It then meets any error too.
    fn changes(&self, store: &dyn Store, resource: &str, after: u64) -> Option<Vec<Change>> {
        if let Some(definition) = &self.definition {
            store.revision_of(definition).ok()?.filter(|revision| *revision <= after)?;
        }
        store.changes(resource, after, MOST_HANDED_OVER).ok()?.filter(|changes| changes.len() < MOST_HANDED_OVER)
    }
}

impl Version<'_> {
    fn of(record: &Record) -> Version<'_> {
        Version { record, metadata: OnceCell::new(), object: OnceCell::new() }
    }

    /// `None` if it cannot be read.
    pub(crate) fn metadata(&self) -> Option<&Value> {
        self.metadata.get_or_init(|| self.record.metadata().ok()).as_ref()
    }

    /// `None` if it cannot be read.
    pub(crate) fn object(&self) -> Option<&Value> {
        self.object.get_or_init(|| self.record.object().ok()).as_ref()
    }
}
