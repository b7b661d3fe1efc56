//! A connection to one cluster with what has been learnt of it, like kubectl's Factory: discovery, schemas, the
//! namespace, and the order of requests.

mod command;
mod discovery;
pub(crate) mod lookahead;
mod overlap;
mod resolve;
mod review;
mod schedule;
mod schemas;
mod watch;

use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use kmend_api::{Body, Cluster, Method, Release, ReleaseError, Request, Response, release_of};
use kmend_manifest::parallel;
use serde_json::Value;

pub use self::command::Invocation;
use self::discovery::Catalog;
pub(crate) use self::review::{Advisor, Cause, Intent, Removal, Verb};
use self::schemas::Schemas;
use crate::error::Error;
use crate::object::resource::Resource;
use crate::options::DryRun;
use crate::secret::{self, Values};

/// A write that names no field manager is credited to the first word, so it has to be kubectl's.
const USER_AGENT: &str = concat!("kubectl/v1.34.3 kmend/", env!("CARGO_PKG_VERSION"));

/// How many objects a list is asked for at a time.
const PAGE: &str = "500";

/// A cluster, the namespace to work in, and what has been learnt of the cluster's resources and types.
///
/// ```
/// use kmend_client::{Selection, Session};
///
/// let (api, warn) = (kmend_api::Api::in_memory(), |warning: &str| eprintln!("{warning}"));
/// let session = Session::new(&api).with_namespace("shop", false).on_warning(&warn);
/// assert!(session.fetch(&Selection::named(["deploy/web"]), None)?.remove(0).unwrap_err().is_not_found());
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub struct Session<'a> {
    cluster: &'a dyn Cluster,
    namespace: String,
    namespace_is_enforced: bool,
    on_warning: &'a (dyn Fn(&str) + Sync),
    on_progress: &'a (dyn Fn(usize, usize) + Sync),
    concurrency: usize,
    advisor: Option<&'a dyn Advisor>,
    invocation: Option<Invocation>,
    apply_flags: Vec<String>,
    release: OnceLock<Result<Release, ReleaseError>>,
    catalog: Catalog,
    schemas: Schemas,
}

impl<'a> Session<'a> {
    /// A session in the namespace `default`.
    pub fn new(cluster: &'a dyn Cluster) -> Session<'a> {
        Session {
            cluster,
            namespace: "default".to_owned(),
            namespace_is_enforced: false,
            on_warning: &|_| (),
            on_progress: &|_, _| (),
            concurrency: cluster.concurrency().max(1),
            advisor: None,
            invocation: None,
            apply_flags: Vec::new(),
            release: OnceLock::new(),
            catalog: Catalog::default(),
            schemas: Schemas::default(),
        }
    }

    /// Sets the namespace of objects that name none. If it is `enforced`, as by `-n`, naming another is an error.
    pub fn with_namespace(self, namespace: impl Into<String>, enforced: bool) -> Session<'a> {
        Session { namespace: namespace.into(), namespace_is_enforced: enforced, ..self }
    }

    /// Hears each warning, the cluster's or a verb's own.
    pub fn on_warning(self, on_warning: &'a (dyn Fn(&str) + Sync)) -> Session<'a> {
        Session { on_warning, ..self }
    }

    /// Hears how many objects are done, and of how many.
    pub fn on_progress(self, on_progress: &'a (dyn Fn(usize, usize) + Sync)) -> Session<'a> {
        Session { on_progress, ..self }
    }

    /// Says how a shell line reaches the cluster. Without that, advice suggests no command.
    pub fn with_invocation(self, invocation: Invocation) -> Session<'a> {
        Session { invocation: Some(invocation), ..self }
    }

    /// A session like this one on another cluster, which tells nobody of its warnings or its progress.
    pub(crate) fn on<'b>(&self, cluster: &'b dyn Cluster) -> Session<'b> {
        let session = Session::new(cluster).with_namespace(&self.namespace, self.namespace_is_enforced);
        let (invocation, apply_flags) = (self.invocation.clone(), self.apply_flags.clone());
        Session { invocation, apply_flags, ..session.with_concurrency(self.concurrency) }
    }

    /// A session for requests that the user did not ask for, and whose warnings would only puzzle.
    pub(crate) fn quiet(&self) -> Session<'a> {
        self.on(self.cluster)
    }

    /// Has `advisor` review each write of `apply`, `patch` and `replace` before it is sent.
    pub(crate) fn with_advisor(self, advisor: &'a dyn Advisor) -> Session<'a> {
        Session { advisor: Some(advisor), ..self }
    }

    /// Sends no more than this many requests at once.
    pub fn with_concurrency(self, most: usize) -> Session<'a> {
        Session { concurrency: most.clamp(1, self.concurrency), ..self }
    }

    /// Whoever answers the requests.
    pub(crate) fn cluster(&self) -> &'a dyn Cluster {
        self.cluster
    }

    /// The cluster's Kubernetes release, or the nearest that kmend knows. A real cluster is asked for it once.
    pub fn release(&self) -> Release {
        self.told_release().unwrap_or_else(|error| error.nearest())
    }

    /// The release that the cluster says it has, or why that is none that kmend knows.
    pub(crate) fn told_release(&self) -> Result<Release, ReleaseError> {
        self.release.get_or_init(|| release_of(self.cluster)).clone()
    }

    /// The namespace of objects that name none.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Whether an object that names another namespace is an error.
    pub(crate) fn enforces_namespace(&self) -> bool {
        self.namespace_is_enforced
    }

    /// Passes a warning on.
    pub(crate) fn warn(&self, warning: &str) {
        (self.on_warning)(warning);
    }

    pub(crate) fn progress(&self, done: usize, total: usize) {
        (self.on_progress)(done, total);
    }

    /// Sends a request as kubectl would, and passes its warnings on. A refusal is an answer.
    pub fn call(&self, request: Request) -> Result<Response, Error> {
        self.exchange(request).map(|(response, _)| response)
    }

    /// Sends a request, and gives the answer's JSON. A refusal is an error.
    pub fn send(&self, request: Request) -> Result<Value, Error> {
        Ok(self.accepted(request)?.into_result()?)
    }

    /// As [`Session::send`], for a caller that needs only some fields of the object and of its `metadata`.
    pub(crate) fn send_for(
        &self,
        request: Request,
        fields: fn(&str) -> bool,
        metadata: fn(&str) -> bool,
    ) -> Result<Value, Error> {
        let response = self.accepted(request)?;
        if let Body::Bytes(json) = &response.body
            && let Some(picked) = kmend_manifest::pick_fields(json, fields, metadata)
        {
            return Ok(picked);
        }
        Ok(response.into_result()?)
    }

    /// As [`Session::send`], but a 404 is `None`.
    pub fn find(&self, request: Request) -> Result<Option<Value>, Error> {
        match self.exchange(request)? {
            (Response { code: 404, .. }, _) => Ok(None),
            (response, secrets) => Ok(Some(success(response, &secrets)?.into_result()?)),
        }
    }

    /// As [`Session::send`], and leaves the answer unread.
    pub(crate) fn accepted(&self, request: Request) -> Result<Response, Error> {
        self.exchange(request).and_then(|(response, secrets)| success(response, &secrets))
    }

    /// Every request passes here. With the answer come the values that its words must not give away.
    fn exchange(&self, mut request: Request) -> Result<(Response, Values), Error> {
        request.user_agent = USER_AGENT.into();
        let secret = secret::is_written_by(&request).then(|| request.clone());
        let response = self.cluster.call(request)?;
        let has_words = !response.is_success() || !response.warnings.is_empty();
        let secrets = secret.filter(|_| has_words).map(|request| self.values_in_play(request)).unwrap_or_default();
        response.warnings.iter().for_each(|warning| self.warn(&secrets.mask(warning)));
        Ok((response, secrets))
    }

    /// The values that a write of a Secret brings, and those that it finds, since the cluster may quote either.
    fn values_in_play(&self, write: Request) -> Values {
        let sent = kmend_manifest::parse_plain(&write.body.into_bytes()).ok();
        let mut read = Request::get(write.path);
        read.user_agent = write.user_agent;
        let live = (write.method != Method::Post).then(|| self.cluster.call(read).ok()?.into_result().ok());
        Values::of(sent.iter().chain(&live.flatten()))
    }

    /// Reads a list or a table, page by page.
    pub(crate) fn pages(&self, request: &Request) -> Result<Vec<Value>, Error> {
        let mut first = request.clone();
        if first.param("limit").is_none() && !self.cluster.capabilities().has_free_requests {
            first = first.with_param("limit", PAGE);
        }
        let mut pages = vec![self.send(first.clone())?];
        while let Some(token) = pages.last().and_then(|page| page["metadata"]["continue"].as_str())
            && !token.is_empty()
        {
            pages.push(self.send(first.clone().with_param("continue", token))?);
        }
        Ok(pages)
    }

    /// Reads all the objects of a list, and gives each the `apiVersion` and `kind` that lists leave out.
    pub(crate) fn list(&self, resource: &Resource, request: &Request) -> Result<Vec<Value>, Error> {
        Ok(self.pages(request)?.into_iter().flat_map(|page| resource.objects_in(page)).collect())
    }

    /// Runs `work`, whose writes share one commit where the cluster can do that. Report none before this returns.
    /// Each verb does so by itself; this is for several verbs, or for requests of your own.
    pub fn batch<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        let (mut work, mut result) = (Some(work), None);
        self.cluster.batch(&mut || result = work.take().map(|work| work()))?;
        result.ok_or_else(|| Error::new("the cluster did not run the batch"))
    }

    /// Runs a verb in one [batch](Session::batch), unless it is a dry run and needs no commit.
    pub(crate) fn commit<T>(&self, dry_run: DryRun, verb: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        if dry_run == DryRun::None { self.batch(verb)? } else { verb() }
    }

    /// Does `work` for each input, as many at once as the cluster is worth, and gives the results in order.
    pub(crate) fn each<T: Send, R: Send>(&self, inputs: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let share = if self.cluster.capabilities().has_free_requests { parallel::LEAST_SHARE } else { 1 };
        let threads = self.concurrency.min(inputs.len() / share);
        parallel::map(inputs, threads, work)
    }
}

impl fmt::Debug for Session<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("namespace", &self.namespace).finish_non_exhaustive()
    }
}

/// A refusal becomes an error, which gives none of the `secrets` away.
fn success(response: Response, secrets: &Values) -> Result<Response, Error> {
    if response.is_success() {
        return Ok(response);
    }
    Err(Error::from(response.into_result().err().unwrap_or_default()).masked(secrets))
}

/// What these locks guard stays whole if a thread panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
