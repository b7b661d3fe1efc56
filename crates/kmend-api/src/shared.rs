//! One state among many threads: transactions, shared commits, and the waking of watchers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::Waker;

use foldhash::HashMap;

use crate::request::Status;
use crate::resource::DEFINITIONS;
use crate::state::State;
use crate::store::StoreError;

/// No more requests than this share a commit, so that the first of a burst is not kept waiting.
const MOST_SHARERS: usize = 64;

pub(crate) struct Shared {
    inner: Mutex<Inner>,
    committed: Condvar,
    /// How many writers are waiting for the lock.
    queued: AtomicUsize,
    /// The watches that wait for a change, by resource and number. Taken after `inner`, if both are.
    sleepers: Mutex<HashMap<Arc<str>, HashMap<u64, Waker>>>,
}

struct Inner {
    state: State,
    open: Option<Transaction>,
    batches: usize,
}

struct Transaction {
    writes: bool,
    sharers: usize,
    outcome: Arc<OnceLock<Result<(), StoreError>>>,
}

impl Shared {
    pub(crate) fn new(state: State) -> Shared {
        let inner = Mutex::new(Inner { state, open: None, batches: 0 });
        Shared { inner, committed: Condvar::new(), queued: AtomicUsize::new(0), sleepers: Mutex::default() }
    }

    /// Changes a setting, without a look at the store.
    pub(crate) fn configure(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.inner).state);
    }

    /// Runs `work` in a transaction. Outside a batch, what it wrote or read is durable when this returns.
    pub(crate) fn transact<T>(
        &self,
        writes: bool,
        work: impl FnOnce(&mut State) -> Result<T, Status>,
    ) -> Result<T, Status> {
        let mut inner = self.begin(writes)?;
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut inner.state)));
        self.end(inner)?;
        result.unwrap_or_else(|_| Err(Status::internal("kmend met a bug of its own; please report the request")))
    }

    /// Keeps one transaction open while `work` runs.
    pub(crate) fn batch(&self, work: &mut dyn FnMut()) -> Result<(), StoreError> {
        self.begin(true)?.batches += 1;
        let result = catch_unwind(AssertUnwindSafe(work));
        let mut inner = lock(&self.inner);
        inner.batches -= 1;
        let outcome = self.end(inner);
        result.map_or_else(|panic| std::panic::resume_unwind(panic), |()| outcome)
    }

    fn begin(&self, writes: bool) -> Result<MutexGuard<'_, Inner>, StoreError> {
        self.queued.fetch_add(writes.into(), Ordering::SeqCst);
        let mut inner = lock(&self.inner);
        self.queued.fetch_sub(writes.into(), Ordering::SeqCst);
        if inner.open.is_none() {
            if let Err(error) = inner.state.store.begin(writes) {
                // Ending it lets the next one begin afresh.
                let _ = inner.state.store.commit();
                return Err(error);
            }
            inner.open = Some(Transaction { writes, sharers: 0, outcome: Arc::default() });
        }
        Ok(inner)
    }

    /// Commits, or leaves that to a writer who is next in line and waits for it.
    fn end(&self, mut inner: MutexGuard<'_, Inner>) -> Result<(), StoreError> {
        let Inner { state, open: Some(open), batches: 0 } = &mut *inner else { return Ok(()) };
        open.sharers += 1;
        let outcome = Arc::clone(&open.outcome);
        let is_awaited = self.queued.load(Ordering::SeqCst) > 0;
        if open.writes && is_awaited && open.sharers < MOST_SHARERS && state.store.is_durable() {
            drop(self.committed.wait_while(inner, |_| outcome.get().is_none()));
            return outcome.get().cloned().unwrap_or(Ok(()));
        }
        let result = outcome.get_or_init(|| state.store.commit()).clone();
        if result.is_err() {
            state.mapper.forget();
        }
        if open.sharers > 1 {
            self.committed.notify_all();
        }
        for key in std::mem::take(&mut state.touched) {
            self.wake(&key.resource);
            if &*key.resource == DEFINITIONS {
                self.wake(key.name());
            }
        }
        inner.open = None;
        result
    }

    /// Has a watch woken at the next change of a resource. To miss none, call it in the transaction that found none.
    pub(crate) fn sleep(&self, resource: &Arc<str>, watch: u64, waker: &Waker) {
        lock(&self.sleepers).entry(resource.clone()).or_default().insert(watch, waker.clone());
    }

    pub(crate) fn forget(&self, resource: &str, watch: u64) {
        lock(&self.sleepers).get_mut(resource).map(|sleepers| sleepers.remove(&watch));
    }

    fn wake(&self, resource: &str) {
        let sleepers = lock(&self.sleepers).remove(resource);
        sleepers.into_iter().flatten().for_each(|(_, waker)| waker.wake());
    }

    pub(crate) fn wake_all(&self) {
        let sleepers = std::mem::take(&mut *lock(&self.sleepers));
        sleepers.into_values().flatten().for_each(|(_, waker)| waker.wake());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
