//! The API server as a value.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;

use crate::cluster::{Cluster, ClusterError};
use crate::discovery::openapi::{Describe, Documents};
use crate::read::Watch;
use crate::request::{Method, Request, Response, Status};
use crate::resource::DEFINITIONS;
use crate::scratch::{self, Scratch};
use crate::shared::Shared;
use crate::state::State;
use crate::store::{Memory, Store};
use crate::{discovery, dispatch, garbage_collector};

/// A Kubernetes API server without the network. Clones share one set of objects.
///
/// It starts as a new cluster does: with the four usual namespaces and the `kubernetes` Service.
#[derive(Clone)]
pub struct Api(Arc<Parts>);

struct Parts {
    shared: Arc<Shared>,
    documents: Documents,
    is_durable: bool,
    /// The store's revision at the last [`Api::refresh`].
    refreshed_at: AtomicU64,
}

impl Api {
    fn new(store: Box<dyn Store>) -> Api {
        let (is_durable, shared) = (store.is_durable(), Arc::new(Shared::new(State::new(store))));
        Api(Arc::new(Parts { shared, documents: Documents::default(), is_durable, refreshed_at: AtomicU64::new(0) }))
    }

    /// A server whose objects last as long as it does.
    pub fn in_memory() -> Api {
        Api::new(dispatch::new_cluster(Box::new(Memory::default())))
    }

    /// A server on the store in this folder, which is made if it is missing. Other processes may use it meanwhile.
    #[cfg(feature = "sqlite")]
    pub fn open(folder: &std::path::Path) -> Result<Api, crate::StoreError> {
        Ok(Api::new(Box::new(crate::store::Sqlite::open(folder, dispatch::new_cluster)?)))
    }

    /// Whether a store has been made in this folder.
    #[cfg(feature = "sqlite")]
    pub fn has_store(folder: &std::path::Path) -> bool {
        crate::store::Sqlite::exists(folder)
    }

    /// A copy of another cluster to try writes on. It reads each object from there when it first needs it, and never
    /// writes there.
    pub fn scratch(source: Arc<dyn Cluster>) -> Api {
        Api::new(Box::new(Scratch::new(Box::new(source))))
    }

    /// Like [`Api::scratch`], of this server. It also knows which node ports are taken, which no request tells.
    pub fn fork(&self) -> Api {
        Api::new(Box::new(Scratch::new(Box::new(Arc::clone(&self.0.shared)))))
    }

    /// Takes in an object that was read from a cluster, with its UID, status and `managedFields`. It is not validated.
    /// In memory it keeps its resource version too, and watches do not see it come. Its namespace is made if that is missing.
    pub fn load(&self, object: Value) -> Result<(), Status> {
        self.0.shared.transact(true, |state| {
            let (key, record) = scratch::record_of(state, object)?;
            if !key.namespace().is_empty() {
                dispatch::ensure_namespace(state, key.namespace())?;
            }
            // A definition may come back with other content under a resource version that it has had.
            if &*key.resource == DEFINITIONS {
                state.mapper.forget();
            }
            Ok(state.store.adopt(key, record)?)
        })
    }

    /// Undoes [`Api::load`]: the object with this type, namespace and name is gone at once, whatever its finalizers.
    pub fn unload(&self, object: Value) -> Result<(), Status> {
        self.0.shared.transact(true, |state| {
            let (key, _) = scratch::record_of(state, object)?;
            Ok(state.store.evict(key)?)
        })
    }

    /// Answers a request. A watch needs [`Api::watch`] instead.
    pub fn call(&self, request: Request) -> Response {
        let shared = &self.0.shared;
        let definitions =
            |group: Option<&str>| shared.transact(false, |state| state.mapper.definitions(&*state.store, group));
        let about_itself = discovery::answer(&request, &definitions).or_else(|| {
            let mut describe: Describe = |_, _| None;
            if request.path.starts_with("/openapi/") {
                shared.configure(|state| describe = state.describe);
            }
            self.0.documents.answer(&request, &definitions, describe)
        });
        let answer = about_itself.unwrap_or_else(|| {
            let writes = request.method != Method::Get && request.param("dryRun").is_none();
            // A delete's body, not its query, says whether it is a dry run.
            shared.transact(writes || request.method == Method::Delete, |state| {
                let response = dispatch::answer(state, request);
                garbage_collector::sweep(state)?;
                Ok(response)
            })
        });
        answer.unwrap_or_else(Response::from)
    }

    /// Whether its writes go to disk, and so may keep a caller waiting.
    pub fn is_durable(&self) -> bool {
        self.0.is_durable
    }

    /// Starts the watch that a request asks for: see [`Request::is_watch`].
    pub fn watch(&self, request: &Request) -> Result<Watch, Status> {
        Watch::start(Arc::clone(&self.0.shared), request)
    }

    /// Lets watches see what other processes have written to the store since the last call.
    pub fn refresh(&self) {
        let revision = self.0.shared.transact(false, |state| Ok(state.store.revision()?)).unwrap_or(u64::MAX);
        if self.0.refreshed_at.swap(revision, Ordering::Relaxed) != revision {
            self.0.shared.wake_all();
        }
    }

    /// Whether later writes are followed by what a cluster's controllers would do: dependents go with their owners,
    /// and a deleted namespace is emptied and removed. Off at first, as in envtest.
    pub fn set_collect_garbage(&self, collect: bool) {
        self.0.shared.configure(|state| state.collects_garbage = collect);
    }

    /// Sets who is told what no answer says: that a stored object will not be enforced, or why a real server would
    /// [hang up](Response::hangs_up). `log` must not call this server.
    pub fn set_log(&self, log: impl Fn(&str) + Send + 'static) {
        self.0.shared.configure(|state| state.log = Box::new(log));
    }

    /// Sets where OpenAPI documents and Tables get their descriptions.
    pub fn set_describe(&self, describe: Describe) {
        self.0.shared.configure(|state| state.describe = describe);
    }
}

impl Cluster for Api {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        Ok(Api::call(self, request))
    }

    fn batch(&self, work: &mut dyn FnMut()) -> Result<(), ClusterError> {
        self.0.shared.batch(work).map_err(ClusterError::new)
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl std::fmt::Debug for Api {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Api").finish_non_exhaustive()
    }
}
