//! Whether a connection is idle.
//!
//! It is, whenever the next move is the client's: between requests, and also while it does not read its answer.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// How long a client has to shake hands and show the token.
const TIME_TO_LOG_IN: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Activity(Arc<Mutex<State>>);

struct State {
    turns: usize,
    deadline: Instant,
    patience: Duration,
}

/// While one of these lives, the client is waiting for the server.
pub(crate) struct Turn(Activity);

impl Activity {
    pub(crate) fn new(patience: Duration) -> Activity {
        let deadline = Instant::now() + patience.min(TIME_TO_LOG_IN);
        Activity(Arc::new(Mutex::new(State { turns: 0, deadline, patience })))
    }

    pub(crate) fn turn(&self) -> Turn {
        self.state().turns += 1;
        Turn(self.clone())
    }

    /// Ends once the connection has been idle for too long.
    pub(crate) async fn lapsed(&self) {
        while let Some(next_look) = self.earliest_lapse() {
            sleep_until(next_look).await;
        }
    }

    fn earliest_lapse(&self) -> Option<Instant> {
        let (state, now) = (self.state(), Instant::now());
        Some(if state.turns > 0 { now + state.patience } else { state.deadline }).filter(|lapse| *lapse > now)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.turns -= 1;
        state.deadline = Instant::now() + state.patience;
    }
}
