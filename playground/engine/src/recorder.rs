//! A cluster that keeps each write with its trace.

use std::sync::Mutex;

use kmend_api::trace::Trace;
use kmend_api::{Api, Body, Capabilities, Cluster, ClusterError, Method, Request, Response, Status};
use kmend_client::Item;

use crate::command::{push, taken};

pub(crate) struct Recorder<'a> {
    api: &'a Api,
    exchanges: Mutex<Vec<Exchange>>,
}

/// A request that writes, and what became of it.
pub(crate) struct Exchange {
    pub(crate) request: Request,
    pub(crate) trace: Trace,
    pub(crate) refusal: Option<Status>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn of(api: &'a Api) -> Recorder<'a> {
        Recorder { api, exchanges: Mutex::default() }
    }

    pub(crate) fn into_exchanges(self) -> Vec<Exchange> {
        taken(self.exchanges)
    }
}

impl Cluster for Recorder<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        if request.method == Method::Get || request.param("dryRun").is_some() {
            return Ok(self.api.call(request));
        }
        let mut answer = self.api.call(request.clone().with_trace());
        let trace = answer.trace.take().map(|trace| *trace).unwrap_or_default();
        let refusal = if answer.is_success() { None } else { answer.clone().into_result().err() };
        push(&self.exchanges, Exchange { request, trace, refusal });
        Ok(answer)
    }

    fn capabilities(&self) -> Capabilities {
        self.api.capabilities()
    }
}

impl Exchange {
    /// Whether it writes this object, or a subresource of it.
    pub(crate) fn is_about(&self, item: &Item) -> bool {
        let Request { method, path, body, .. } = &self.request;
        match (method, body) {
            (Method::Post, Body::Json(object)) => {
                item.collection_path().is_ok_and(|own| own == *path) && object["metadata"]["name"] == item.name
            }
            _ => item.path().is_ok_and(|own| *path == own || path.starts_with(&format!("{own}/"))),
        }
    }
}
