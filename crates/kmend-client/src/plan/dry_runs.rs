//! The only way from a plan to a real cluster. Every write that passes here is made a dry run.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kmend_api::{Cluster, ClusterError, Method, Request, Response, Status};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::json::body;
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::session::lock;

const ACCESS_REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

/// A cluster that stores nothing, and is asked each question once. So the questions can be asked ahead, many at a time.
pub(super) struct DryRuns<'a> {
    cluster: &'a dyn Cluster,
    answers: Mutex<HashMap<[u8; 32], Response>>,
    may_write: AtomicBool,
    /// By the URL of a collection, whether the user may create or update there.
    writable: Mutex<HashMap<String, bool>>,
}

impl<'a> DryRuns<'a> {
    pub(super) fn of(cluster: &'a dyn Cluster) -> DryRuns<'a> {
        DryRuns { cluster, answers: Mutex::default(), may_write: AtomicBool::new(false), writable: Mutex::default() }
    }

    /// Whether the user is more than a reader: has had the right to any write so far, or to another of the item's.
    pub(super) fn may_write(&self, item: &Item) -> bool {
        let Resource { group, plural, .. } = &*item.resource;
        let may = |verb| {
            let about = json!({"verb": verb, "group": group, "resource": plural, "namespace": item.namespace});
            let review = json!({"kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": about}});
            let answer = self.cluster.call(dry(Request::post(ACCESS_REVIEWS, review))).map(Response::into_result);
            matches!(answer, Ok(Ok(review)) if review["status"]["allowed"] == true)
        };
        let collection = item.resource.collection_path(&item.namespace);
        self.may_write.load(Ordering::Relaxed)
            || *lock(&self.writable).entry(collection).or_insert_with(|| may("create") || may("update"))
    }
}

impl Cluster for DryRuns<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        let (writes, request) = (request.method != Method::Get, dry(request));
        let line = format!("{} {} {}\n", request.method.as_str(), request.url(), request.accept);
        let question =
            Sha256::new().chain_update(line).chain_update(request.body.clone().into_bytes()).finalize().into();
        if let Some(answer) = lock(&self.answers).get(&question) {
            return Ok(answer.clone());
        }
        let answer = self.cluster.call(request)?;
        if writes && !refusal_in(&answer).as_ref().is_some_and(lacks_the_right) {
            self.may_write.store(true, Ordering::Relaxed);
        }
        lock(&self.answers).insert(question, answer.clone());
        Ok(answer)
    }

    fn concurrency(&self) -> usize {
        self.cluster.concurrency()
    }

    fn pause(&self, _: Duration) {}
}

/// The request as a dry run, spelt in one way whether or not it was one.
pub(super) fn dry(mut request: Request) -> Request {
    if request.method == Method::Get {
        return request;
    }
    // A server reads a delete's options from its body, and then ignores the query.
    if request.method == Method::Delete {
        let mut options = body(&request).into_owned();
        options["dryRun"] = ["All"].into();
        request = request.with_body("application/json", options);
    }
    request.query.retain(|(name, _)| name != "dryRun");
    request.with_param("dryRun", "All")
}

pub(super) fn refusal_in(answer: &Response) -> Option<Status> {
    if answer.is_success() { None } else { answer.clone().into_result().err() }
}

/// Whether authorization refused the request. Only the words tell that from a 403 by admission.
pub(super) fn lacks_the_right(status: &Status) -> bool {
    status.code == 403
        && status.message.split_once("forbidden: User \"").is_some_and(|(_, rest)| rest.contains("\" cannot "))
}
