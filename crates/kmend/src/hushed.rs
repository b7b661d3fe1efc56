//! Keeps warnings back while a batch is open. A reader that stalls, as in `apply 2>&1 | less`, would otherwise keep
//! every other process from writing to the store.

use std::ops::ControlFlow;
use std::time::Duration;

use kmend_api::{Capabilities, Cluster, ClusterError, Request, Response};

use crate::console::Console;

pub(crate) struct Hushed<'a> {
    pub(crate) cluster: &'a dyn Cluster,
    pub(crate) console: &'a Console,
    /// How many threads may call at once. Only dry runs are given more than one, since a batch belongs to its thread.
    pub(crate) concurrency: usize,
}

impl Cluster for Hushed<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        self.cluster.call(request)
    }

    fn watch(
        &self,
        request: Request,
        hear: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<Response, ClusterError> {
        self.cluster.watch(request, hear)
    }

    fn batch(&self, work: &mut dyn FnMut()) -> Result<(), ClusterError> {
        self.console.holding_back(|| self.cluster.batch(work))
    }

    fn capabilities(&self) -> Capabilities {
        self.cluster.capabilities()
    }

    fn concurrency(&self) -> usize {
        self.concurrency
    }

    fn pause(&self, duration: Duration) {
        self.cluster.pause(duration);
    }
}
