//! Sharing work among the machine's cores.

use std::num::NonZero;
use std::{panic, thread};

/// Enough for the deepest object, in a debug build too. Only what is touched costs memory.
pub(crate) const STACK: usize = 64 << 20;

/// A thread is not worth its start for fewer inputs than this.
const LEAST_SHARE: usize = 16;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Does `work` for each input, and gives the results in order. Neighbours go to different threads, since objects of one
/// kind and size lie together.
pub(crate) fn map<T: Sync, R: Send>(inputs: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let shares = cores().min(inputs.len() / LEAST_SHARE).max(1);
    let share = &|first| inputs.iter().skip(first).step_by(shares).map(&work).collect::<Vec<_>>().into_iter();
    let mut results = thread::scope(|scope| {
        let start = |first| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || share(first));
        let others: Vec<_> = (1..shares).map(|first| (first, start(first))).collect();
        let mut results = vec![share(0)];
        results.extend(others.into_iter().map(|(first, started)| match started {
            Ok(thread) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(_) => share(first),
        }));
        results
    });
    (0..inputs.len()).filter_map(|at| results[at % shares].next()).collect()
}
