//! A stand-in for a real cluster, whose answers a test can change.

use std::time::Duration;

use kmend_api::{Api, Cluster, ClusterError, Request, Response};

type Script = dyn Fn(&Api, Request) -> Response + Send + Sync;

/// An API in memory that is not known to be kmend's own. Each request goes through a script.
pub(crate) struct Scripted {
    pub(crate) api: Api,
    script: Box<Script>,
}

impl Scripted {
    pub(crate) fn new(script: impl Fn(&Api, Request) -> Response + Send + Sync + 'static) -> Scripted {
        Scripted { api: Api::in_memory(), script: Box::new(script) }
    }
}

impl Cluster for Scripted {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        Ok((self.script)(&self.api, request))
    }

    fn concurrency(&self) -> usize {
        4
    }

    fn pause(&self, _: Duration) {}
}
