//! Where and when a call to the [`Api`] runs.
//!
//! Handing a call to another thread costs more than most calls do, so those in memory run in place. Whatever may wait
//! for a disk, a plug-in or a webhook, has a large body, or may take long, as a list may, goes to tokio's blocking
//! threads. Another worker would not do: while the one that listens to the sockets is busy, the others sleep on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use kmend_api::{Api, Body, Request, Response, Status, User, Watch};
use tokio::task::{AbortHandle, spawn_blocking};

/// How many blocking threads a runtime should allow. A request has one for as long as it waits for a webhook, which may
/// itself be waiting for further requests.
pub const MOST_WAITING: usize = 8192;

/// From this size on, a body would keep other connections waiting.
const LARGE_BODY: usize = 64 << 10;

/// What the deepest object needs. Only what is touched costs memory.
const STACK: usize = if cfg!(debug_assertions) { 32 << 20 } else { 6 << 20 };

/// How often a store is looked at for the writes of other processes, while anyone watches.
const REFRESH_EVERY: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub(crate) struct Dispatcher(Arc<Shared>);

struct Shared {
    api: Api,
    refresher: Mutex<Weak<Refresher>>,
}

/// Keeps watchers told of what other processes write, until it is dropped.
pub(crate) struct Refresher(AbortHandle);

impl Dispatcher {
    pub(crate) fn new(api: Api) -> Dispatcher {
        Dispatcher(Arc::new(Shared { api, refresher: Mutex::default() }))
    }

    pub(crate) fn api(&self) -> &Api {
        &self.0.api
    }

    pub(crate) async fn authenticate(&self, token: String) -> Result<User, Status> {
        self.run(false, move |api| api.authenticate(&token)).await?
    }

    /// `finish` runs on the call's thread, since its work grows with the answer too.
    pub(crate) async fn call(&self, request: Request, finish: fn(Response) -> Response) -> Result<Response, Status> {
        let is_large = matches!(&request.body, Body::Bytes(bytes) if bytes.len() >= LARGE_BODY);
        self.run(is_large || self.0.api.may_take_long(&request), move |api| finish(written(api.call(request)))).await
    }

    /// A watch may start with a list.
    pub(crate) async fn watch(&self, request: Request) -> Result<(Watch, Option<Arc<Refresher>>), Status> {
        let watch = self.run(true, move |api| api.watch(&request)).await??;
        Ok((watch, self.0.api.is_durable().then(|| self.refresher())))
    }

    async fn run<T>(&self, is_long: bool, work: impl FnOnce(&Api) -> T + Send + 'static) -> Result<T, Status>
    where
        T: Send + 'static,
    {
        if !is_long && !self.0.api.may_wait() {
            return guarded(|| work(&self.0.api));
        }
        let shared = Arc::clone(&self.0);
        spawn_blocking(move || guarded(|| work(&shared.api))).await.map_err(failure)?
    }

    fn refresher(&self) -> Arc<Refresher> {
        let mut current = self.0.refresher.lock().unwrap_or_else(PoisonError::into_inner);
        current.upgrade().unwrap_or_else(|| {
            let refresher = Arc::new(Refresher(tokio::spawn(keep_fresh(self.0.api.clone())).abort_handle()));
            *current = Arc::downgrade(&refresher);
            refresher
        })
    }
}

/// Writing out a deep value, or dropping it, needs as much stack as making it did.
fn written(mut response: Response) -> Response {
    if let Body::Json(value) = &response.body {
        response.body = (kmend_manifest::to_json(value) + "\n").into();
    }
    response
}

async fn keep_fresh(api: Api) {
    loop {
        tokio::time::sleep(REFRESH_EVERY).await;
        let api = api.clone();
        // What fails now is tried again in the next round.
        let _ = spawn_blocking(move || guarded(|| api.refresh())).await;
    }
}

impl Drop for Refresher {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Runs `work` with enough stack, whoever's thread this is. A bug in it fails one request, and not the server.
pub(crate) fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Status> {
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(STACK, STACK, work))).map_err(|_| failure("kmend panicked"))
}

pub(crate) fn failure(cause: impl std::fmt::Display) -> Status {
    Status::new(500, "InternalError", format!("Internal error occurred: {cause}"))
}
