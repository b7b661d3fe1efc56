//! The tower service.

use std::convert::Infallible;
use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use kmend_api::{Api, Response, Status};

use crate::body::Body;
use crate::dispatch::{Dispatcher, guarded};
use crate::wire;

/// An [`Api`] that answers HTTP requests. It asks for no credentials, and its clones share one set of objects.
///
/// ```
/// use kmend_server::{Api, Service};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), kube::Error> {
/// let api = Api::builder().collect_garbage(true).in_memory();
/// let client = kube::Client::new(Service::new(api), "default");
/// assert_eq!(client.apiserver_version().await?.minor, "34");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Service {
    dispatcher: Dispatcher,
}

impl Service {
    /// Serves `api`.
    pub fn new(api: Api) -> Service {
        Service { dispatcher: Dispatcher::new(api) }
    }

    /// Serves a new cluster that is kept in memory.
    pub fn in_memory() -> Service {
        Service::new(Api::in_memory())
    }

    pub(crate) async fn answer<B>(&self, request: http::Request<B>) -> http::Response<Body>
    where
        B: http_body::Body<Error: Into<Box<dyn Error + Send + Sync>>>,
    {
        self.try_answer(request).await.unwrap_or_else(|status| wire::response(status.into()))
    }

    async fn try_answer<B>(&self, request: http::Request<B>) -> Result<http::Response<Body>, Status>
    where
        B: http_body::Body<Error: Into<Box<dyn Error + Send + Sync>>>,
    {
        let request = wire::request(request).await?;
        if !request.is_watch() {
            let is_for_people = wire::is_for_people(&request);
            let response = self.dispatcher.call(request).await?;
            return Ok(wire::response(if is_for_people { guarded(|| wire::indented(response))? } else { response }));
        }
        let (watch, refresher) = self.dispatcher.watch(request).await?;
        let head = wire::response(Response::new(200, kmend_api::Body::Empty));
        Ok(head.map(|_| Body::events(watch, refresher)))
    }
}

impl<B> tower::Service<http::Request<B>> for Service
where
    B: http_body::Body<Data: Send, Error: Into<Box<dyn Error + Send + Sync>> + Send> + Send + 'static,
{
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        let service = self.clone();
        Box::pin(async move { Ok(service.answer(request).await) })
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").finish_non_exhaustive()
    }
}
