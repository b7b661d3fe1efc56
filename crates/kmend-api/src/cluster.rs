//! The door between clients and whatever answers them.

use std::error::Error;
use std::time::Duration;

use crate::request::{Request, Response};

/// Whatever answers Kubernetes requests: an [`Api`](crate::Api) in this process, or a connection to a real cluster.
pub trait Cluster: Send + Sync {
    /// Sends a request. A refusal is an answer, not an error.
    fn call(&self, request: Request) -> Result<Response, ClusterError>;

    /// Runs `work`, and lets the writes that it makes on this thread share one commit. They are durable once this
    /// returns `Ok`, and none may be reported before. Other processes cannot write to a local store meanwhile, so `work`
    /// must not wait for a person or for a pipe.
    fn batch(&self, work: &mut dyn FnMut()) -> Result<(), ClusterError> {
        work();
        Ok(())
    }

    /// Whether this is kmend's own write path: the built-in types are those of [`kmend_schema::builtin`], and no
    /// controller will finish what a request begins.
    fn is_local(&self) -> bool {
        false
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
