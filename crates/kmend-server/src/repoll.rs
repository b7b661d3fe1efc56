//! Spares the other threads a task that wakes itself, as hyper's does to pass each request's body on.
//!
//! tokio takes that for a wish to yield, and wakes a second worker, which then finds nothing to do.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

/// After so many polls in a row, other tasks get their turn.
const MOST_POLLS: usize = 4;

const IDLE: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;

struct Relay {
    state: AtomicU8,
    task: Waker,
}

/// Polls `future` again at once if it is woken while it is being polled. The result must be a task of its own.
pub(crate) async fn repolling(future: impl Future<Output = ()>) {
    let task = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    let relay = Arc::new(Relay { state: AtomicU8::new(IDLE), task });
    let (waker, mut future) = (Waker::from(Arc::clone(&relay)), pin!(future));
    poll_fn(|_| {
        for _ in 0..MOST_POLLS {
            relay.state.store(POLLING, SeqCst);
            let poll = future.as_mut().poll(&mut Context::from_waker(&waker));
            if relay.state.swap(IDLE, SeqCst) != WOKEN || poll.is_ready() {
                return poll;
            }
        }
        relay.task.wake_by_ref();
        Poll::Pending
    })
    .await;
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        if self.state.compare_exchange(POLLING, WOKEN, SeqCst, SeqCst) == Err(IDLE) {
            self.task.wake_by_ref();
        }
    }
}
