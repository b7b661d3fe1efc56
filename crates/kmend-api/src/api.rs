//! The API server as a value.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use kmend_schema::Release;
use serde_json::Value;

use crate::access::StaticToken;
use crate::cluster::{Capabilities, Cluster, ClusterError};
use crate::discovery::openapi::Documents;
use crate::read::Watch;
use crate::request::{Method, Request, Response, Route, Status, User};
use crate::state::{Server, Settings};
use crate::store::{DEFINITIONS, Memory, Shared};
use crate::{discovery, dispatch, garbage_collector, scratch};

/// A Kubernetes API server without the network. Clones share one set of objects, and any number of threads may call
/// them at once.
///
/// It starts as a new cluster does: with the four usual namespaces, the `kubernetes` Service and the bootstrap roles.
#[derive(Clone)]
pub struct Api(Arc<Parts>);

struct Parts {
    server: Arc<Server>,
    /// Whom every request impersonates.
    acts_as: Option<User>,
    documents: Documents,
}

impl Api {
    pub(crate) fn new(server: Server) -> Api {
        Api::acting_as(Arc::new(server), None)
    }

    fn acting_as(server: Arc<Server>, acts_as: Option<User>) -> Api {
        Api(Arc::new(Parts { server, acts_as, documents: Documents::default() }))
    }

    /// Whether a store has been made in this folder.
    #[cfg(feature = "sqlite")]
    pub fn has_store(folder: &std::path::Path) -> bool {
        crate::store::Sqlite::exists(folder)
    }

    /// Like [`Api::scratch`], of this server, and with its clock and plug-ins. It calls no webhook. It also knows which
    /// node ports are taken, which no request tells.
    pub fn fork(&self) -> Api {
        let Server { store, settings, .. } = &*self.0.server;
        let copy = Shared::new(Box::new(Memory::default()), Some(Box::new(Arc::clone(store))), settings.release);
        let settings =
            Settings { sources: Arc::new(settings.sources.fork()), log: None, caller: None, ..settings.clone() };
        Api::acting_as(Arc::new(Server::new(Arc::new(copy), settings)), self.0.acts_as.clone())
    }

    /// Takes in an object that was read from a cluster, with its UID, status and `managedFields`. It is not validated.
    /// In memory it keeps its resource version too, and watches do not see it come. Its namespace is made if that is
    /// missing.
    pub fn load(&self, object: Value) -> Result<(), Status> {
        self.0.server.run(true, |state| {
            let object = object.into();
            state.outlet.notice(&object);
            let (key, record) = scratch::record_of(state, object)?;
            if !key.namespace().is_empty() {
                dispatch::ensure_namespace(state, key.namespace())?;
            }
            let is_definition = &*key.resource == DEFINITIONS;
            state.store.overwrite(key, Some(record))?;
            // A definition may come back with other content under a resource version that it has had.
            if is_definition {
                state.mapper.forget();
            }
            Ok(())
        })
    }

    /// Undoes [`Api::load`]: the object with this type, namespace and name is gone at once, whatever its finalizers.
    pub fn unload(&self, object: Value) -> Result<(), Status> {
        self.0.server.run(true, |state| {
            let (key, _) = scratch::record_of(state, object.into())?;
            Ok(state.store.overwrite(key, None)?)
        })
    }

    /// Answers a request. A watch needs [`Api::watch`] instead.
    pub fn call(&self, request: Request) -> Response {
        let (server, release) = (&self.0.server, self.release());
        // A delete's body, not its query, says whether it is a dry run.
        let may_write =
            request.method == Method::Delete || request.method != Method::Get && request.param("dryRun").is_none();
        let answer = server.run(may_write, |state| {
            let request = state.authorizer().let_in(request, self.0.acts_as.as_ref())?;
            let definitions = |group: Option<&str>| state.mapper.definitions(&state.store, group);
            let about_itself = discovery::answer(&request, release, &definitions)
                .or_else(|| discovery::debug_pages::answer(&request, release, || server.facts()))
                .or_else(|| self.0.documents.answer(&request, &definitions, release, server.settings.describe));
            about_itself.unwrap_or_else(|| {
                let response = dispatch::answer(state, &request);
                garbage_collector::sweep(state)?;
                Ok(response)
            })
        });
        answer.unwrap_or_else(Response::from)
    }

    /// The Kubernetes release that it answers as.
    pub fn release(&self) -> Release {
        self.0.server.settings.release
    }

    /// Whether its writes go to disk, where other processes may write too.
    pub fn is_durable(&self) -> bool {
        self.0.server.store.is_durable
    }

    /// Whether a call may have to wait: for the disk, for the cluster that this is a copy of, a plug-in or a webhook.
    /// Async code should then call it on a thread that may block.
    pub fn may_wait(&self) -> bool {
        let Server { store, settings, outlet, .. } = &*self.0.server;
        store.is_durable || store.is_copy() || settings.admission.may_wait || outlet.may_wait()
    }

    /// Whether the work of a request grows with what the server holds, as that of a list or an OpenAPI document does.
    /// Async code should then call it on a thread that serves nobody else.
    pub fn may_take_long(&self, request: &Request) -> bool {
        let Some(route) = Route::parse(&request.path) else {
            return request.path.starts_with("/apis") || request.path.starts_with("/openapi");
        };
        match request.method {
            Method::Get => route.name.is_empty(),
            // A definition is compiled when it is written, and takes its objects with it when it goes.
            _ if route.plural == "customresourcedefinitions" => true,
            Method::Post => false,
            _ => route.name.is_empty() || self.0.server.collects_garbage.load(Ordering::Relaxed),
        }
    }

    /// Starts the watch that a request asks for: see [`Request::is_watch`].
    pub fn watch(&self, request: &Request) -> Result<Watch, Status> {
        let Parts { server, acts_as, .. } = &*self.0;
        let request = server.run(false, |state| state.authorizer().let_in(request.clone(), acts_as.as_ref()))?;
        Watch::start(Arc::clone(server), &request)
    }

    /// The same server, on which every request is made as another user: see [`Request::impersonating`]. With `None`,
    /// requests are their own users' again.
    pub fn impersonating(&self, user: impl Into<Option<User>>) -> Api {
        Api::acting_as(Arc::clone(&self.0.server), user.into())
    }

    /// The user of a bearer token: a service account's, or one from [`Api::accept_token`]. Any other gets a 401.
    pub fn authenticate(&self, token: &str) -> Result<User, Status> {
        self.0.server.run(false, |state| state.authenticator().authenticate(token))
    }

    /// Makes a token stand for a user, in [`Api::authenticate`] and in a TokenReview, until the result is dropped.
    #[must_use]
    pub fn accept_token(&self, token: &str, user: User) -> StaticToken {
        self.0.server.settings.authentication.accept(token, user)
    }

    /// Lets watches see what other processes have written to the store since the last call.
    pub fn refresh(&self) {
        self.0.server.store.refresh();
    }

    /// Whether later writes are followed by what a cluster's controllers would do: dependents go with their owners,
    /// and a deleted namespace is emptied and removed. Off at first, as in envtest.
    pub fn set_collect_garbage(&self, collect: bool) {
        self.0.server.collects_garbage.store(collect, Ordering::Relaxed);
    }
}

impl Cluster for Api {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        Ok(Api::call(self, request))
    }

    fn watch(
        &self,
        request: Request,
        hear: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<Response, ClusterError> {
        Ok(Api::watch(self, &request).map_or_else(Response::from, |watch| watch.follow(hear)))
    }

    fn batch(&self, work: &mut dyn FnMut()) -> Result<(), ClusterError> {
        self.0.server.batch(work).map_err(ClusterError::new)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { release: Some(self.release()), ..Capabilities::OF_API }
    }
}

impl std::fmt::Debug for Api {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Api").finish_non_exhaustive()
    }
}
