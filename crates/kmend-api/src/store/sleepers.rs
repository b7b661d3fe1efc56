//! The watches that wait for a change.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use foldhash::HashMap;

use super::{DEFINITIONS, Key};

/// Each watch's waker, by its resource and its number.
type Wakers = HashMap<Arc<str>, HashMap<u64, Waker>>;

#[derive(Default)]
pub(crate) struct Sleepers(Mutex<Wakers>);

impl Sleepers {
    /// Has a watch woken at the next change of a resource. To miss none, call this before looking for changes.
    pub(crate) fn add(&self, resource: &Arc<str>, watch: u64, waker: &Waker) {
        self.lock().entry(resource.clone()).or_default().insert(watch, waker.clone());
    }

    pub(crate) fn remove(&self, resource: &str, watch: u64) {
        self.lock().get_mut(resource).map(|wakers| wakers.remove(&watch));
    }

    /// Wakes the watches of these objects' resources, and those of the resources that they define.
    pub(super) fn wake(&self, changed: &[Key]) {
        let defined = changed.iter().filter(|key| &*key.resource == DEFINITIONS).map(Key::name);
        for resource in changed.iter().map(|key| &*key.resource).chain(defined) {
            let wakers = self.lock().remove(resource);
            wakers.into_iter().flatten().for_each(|(_, waker)| waker.wake());
        }
    }

    pub(crate) fn wake_all(&self) {
        let wakers = std::mem::take(&mut *self.lock());
        wakers.into_values().flatten().for_each(|(_, waker)| waker.wake());
    }

    fn lock(&self) -> MutexGuard<'_, Wakers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
