//! Sharing work among threads, for all of kmend's crates. It may change in any version.

use std::num::NonZero;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{panic, thread};

/// Enough for the deepest object, in a debug build too. Only what is touched costs memory.
pub const STACK: usize = 64 << 20;

/// Work that only computes is worth a thread's start for this many objects.
pub const LEAST_SHARE: usize = 16;

/// How many threads can run at once.
pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get))
}

/// Does `work` for each input on at most so many `threads`, this one among them, and gives the results in order.
pub fn map<T: Send, R: Send>(inputs: Vec<T>, threads: usize, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    if threads <= 1 {
        return inputs.into_iter().map(work).collect();
    }
    let queue = Mutex::new(inputs.into_iter().enumerate());
    let drain = || {
        let waiting = std::iter::from_fn(|| queue.lock().unwrap_or_else(PoisonError::into_inner).next());
        waiting.map(|(at, input)| (at, work(input))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (1..threads).map_while(start).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_unstable_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}
