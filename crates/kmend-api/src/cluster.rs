//! The door between clients and whatever answers them.

use std::error::Error;
use std::time::Duration;

use crate::request::{Request, Response};

/// Whatever answers Kubernetes requests: an [`Api`](crate::Api) in this process, or a connection to a real cluster.
pub trait Cluster: Send + Sync {
    /// Sends a request. A refusal is an answer, not an error.
    fn call(&self, request: Request) -> Result<Response, ClusterError>;

    /// Runs `work`, and lets the writes that it makes on this thread share one commit. They are durable once this
    /// returns `Ok`, and none may be reported before. Other processes cannot write to a local store meanwhile, so
    /// `work` must not wait for a person or for a pipe.
    fn batch(&self, work: &mut dyn FnMut()) -> Result<(), ClusterError> {
        work();
        Ok(())
    }

    /// What a client may count on here, and could not on a real cluster.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// How many requests are worth sending at once.
    fn concurrency(&self) -> usize {
        1
    }

    /// Waits before a request is tried again, or an object is looked at once more.
    fn pause(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}

/// The ways in which a [`Cluster`] may differ from a real one, which has none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Its built-in resources and types are those of [`kmend_schema::builtin`], so it need not be asked for them.
    pub has_built_in_types: bool,
    /// It has kmend's own write path, so a write has the same outcome on a copy of it.
    pub answers_like_a_copy: bool,
    /// All that a request brings about has happened when it is answered. No controller or kubelet is worth waiting for.
    pub settles_at_once: bool,
    /// No other process writes during a [batch](Cluster::batch), so a conflict there would come again.
    pub has_exclusive_batches: bool,
    /// A request costs no round trip, so it gains nothing to page a list or to read ahead.
    pub has_free_requests: bool,
    /// Nothing runs on it, so a write that loses data only shows what would happen.
    pub is_rehearsal: bool,
}

impl Capabilities {
    /// Those of an [`Api`](crate::Api).
    pub const OF_API: Capabilities = Capabilities {
        has_built_in_types: true,
        answers_like_a_copy: true,
        settles_at_once: true,
        has_exclusive_batches: true,
        has_free_requests: true,
        is_rehearsal: true,
    };
}

/// No answer came: the cluster is out of reach, or the store cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ClusterError(Box<dyn Error + Send + Sync>);

impl ClusterError {
    /// Wraps the cause, whose message is shown as it is.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> ClusterError {
        ClusterError(cause.into())
    }
}
