//! One store among many threads: the lock around it, the syncs to disk that requests share, and batches.
//!
//! The lock is held for one read or one commit, and never while a request is worked on. On disk, commits go into an
//! open SQLite transaction. A request that has written or read there is not answered until that has been synced.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::Waker;
use std::thread::{self, ThreadId};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use kmend_schema::Release;

use super::sleepers::Sleepers;
use super::{Key, Result, Source, Store};

/// How long a finished writer waits for those that are still at work, so that all share one sync.
const SYNC_DELAY: Duration = Duration::from_millis(1);

/// Whether a transaction has reached the disk. It is empty while the transaction is open.
pub(super) type Outcome = Arc<OnceLock<Result<()>>>;

pub(crate) struct Shared {
    inner: Mutex<Inner>,
    synced: Condvar,
    /// How many requests are at work that may write to disk.
    pub(super) writers: AtomicUsize,
    /// What the store is a copy of, if it is one.
    pub(super) source: Option<Box<dyn Source>>,
    pub(crate) release: Release,
    pub(crate) is_durable: bool,
    pub(crate) sleepers: Sleepers,
}

pub(super) struct Inner {
    pub(super) store: Box<dyn Store>,
    /// The objects for which the source has had its say, and with an empty name the lists.
    pub(super) fetched: HashSet<Key>,
    open: Option<Open>,
    /// Whether the watches of every resource are to be looked at, and not only those of what has been written.
    is_refresh_due: bool,
    batches: HashMap<ThreadId, Batch>,
}

struct Open {
    outcome: Outcome,
    /// The objects that it has written, whose watchers are woken when it ends.
    touched: Vec<Key>,
}

/// The requests of one thread, which leave it to the end of the batch to wait for the disk.
#[derive(Default)]
struct Batch {
    depth: usize,
    awaited: Vec<Outcome>,
}

impl Shared {
    pub(crate) fn new(store: Box<dyn Store>, source: Option<Box<dyn Source>>, release: Release) -> Shared {
        Shared {
            is_durable: store.is_durable(),
            inner: Mutex::new(Inner {
                store,
                fetched: HashSet::default(),
                open: None,
                is_refresh_due: false,
                batches: HashMap::default(),
            }),
            synced: Condvar::new(),
            writers: AtomicUsize::new(0),
            source,
            release,
            sleepers: Sleepers::default(),
        }
    }

    /// Runs `work`, and then syncs at once all that this thread has written. Other processes cannot write meanwhile.
    pub(crate) fn batch(&self, work: &mut dyn FnMut()) -> Result<()> {
        if !self.is_durable {
            work();
            return Ok(());
        }
        let mut inner = self.lock();
        inner.batches.entry(thread::current().id()).or_default().depth += 1;
        let begun = inner.join(&mut Vec::new());
        drop(inner);
        let worked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| begun.map(|()| work())));
        let awaited = self.lock().leave_batch();
        let ended = self.sync(awaited);
        worked.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(ended)
    }

    /// Whether it makes the bootstrap objects. The copy of a cluster finds them there.
    pub(crate) fn bootstraps(&self) -> bool {
        self.source.as_ref().is_none_or(|source| source.bootstraps())
    }

    /// Syncs what has been committed so far.
    pub(crate) fn flush(&self) {
        if self.is_durable {
            self.end(self.lock());
        }
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.source.is_some()
    }

    /// Whether this thread has a batch open, and so keeps other processes waiting.
    pub(crate) fn is_in_batch(&self) -> bool {
        self.is_durable && self.lock().batch().is_some()
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when these transactions have ended, with the error of the first that failed.
    pub(super) fn sync(&self, awaited: Vec<Outcome>) -> Result<()> {
        if let Some(last) = awaited.last().filter(|last| last.get().is_none()) {
            let is_early = |_: &mut Inner| last.get().is_none() && self.writers.load(Ordering::SeqCst) > 0;
            let waited = self.synced.wait_timeout_while(self.lock(), SYNC_DELAY, is_early);
            let (inner, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if last.get().is_none() {
                self.end(inner);
            }
        }
        awaited.iter().filter_map(|outcome| outcome.get().cloned()).collect()
    }

    /// Ends the open transaction, if there is one. Those who took part in it find out how when they sync.
    pub(super) fn end(&self, mut inner: MutexGuard<'_, Inner>) {
        let Some(Open { outcome, touched }) = inner.open.take() else { return };
        outcome.get_or_init(|| inner.store.commit());
        self.synced.notify_all();
        self.wake_watches(inner, &touched);
    }

    /// Wakes the watchers of these objects as soon as their changes are safe.
    pub(super) fn announce(&self, mut inner: MutexGuard<'_, Inner>, touched: Vec<Key>) {
        if let Some(open) = &mut inner.open {
            return open.touched.extend(touched);
        }
        self.wake_watches(inner, &touched);
    }

    /// Wakes the watches that the writes of other processes concern. An open transaction does so when it ends.
    pub(crate) fn refresh(&self) {
        let mut inner = self.lock();
        inner.is_refresh_due = true;
        self.announce(inner, Vec::new());
    }

    fn wake_watches(&self, mut inner: MutexGuard<'_, Inner>, touched: &[Key]) {
        let touched = Some(touched).filter(|_| !std::mem::take(&mut inner.is_refresh_due));
        if self.sleepers.is_empty() {
            return;
        }
        // If the store cannot be read, the watches are woken, and report that themselves.
        let _ = inner.store.begin(false);
        let wakers = self.sleepers.offer(&*inner.store, touched);
        let _ = inner.store.commit();
        drop(inner);
        wakers.into_iter().for_each(Waker::wake);
    }
}

impl Inner {
    /// Runs `read` on one state of a store on disk.
    pub(super) fn read<T>(
        &mut self,
        awaited: &mut Vec<Outcome>,
        read: impl FnOnce(&dyn Store) -> Result<T>,
    ) -> Result<T> {
        if self.open.is_some() || self.batch().is_some() {
            self.join(awaited)?;
            return read(&*self.store);
        }
        let found = self.store.begin(false).and_then(|()| read(&*self.store));
        self.store.commit().and(found)
    }

    /// Takes part in the open transaction, which is begun if there is none. Its outcome is added to those that this
    /// thread's batch awaits, or else to `awaited`.
    pub(super) fn join(&mut self, awaited: &mut Vec<Outcome>) -> Result<()> {
        if self.open.is_none() {
            // Ending one that could not begin lets the next begin afresh.
            self.store.begin(true).inspect_err(|_| _ = self.store.commit())?;
        }
        let open = self.open.get_or_insert_with(|| Open { outcome: Outcome::default(), touched: Vec::new() });
        let outcome = Arc::clone(&open.outcome);
        let awaited = self.batch().map_or(awaited, |batch| &mut batch.awaited);
        if !awaited.last().is_some_and(|last| Arc::ptr_eq(last, &outcome)) {
            awaited.push(outcome);
        }
        Ok(())
    }

    fn batch(&mut self) -> Option<&mut Batch> {
        if self.batches.is_empty() { None } else { self.batches.get_mut(&thread::current().id()) }
    }

    /// What the batch awaits, unless it lies within another.
    fn leave_batch(&mut self) -> Vec<Outcome> {
        if let Some(batch) = self.batch().filter(|batch| batch.depth > 1) {
            batch.depth -= 1;
            return Vec::new();
        }
        self.batches.remove(&thread::current().id()).unwrap_or_default().awaited
    }
}
