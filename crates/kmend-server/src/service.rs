//! The tower service.

use std::convert::Infallible;
use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use kmend_api::{Api, Response, Status, User};

use crate::body::Body;
use crate::dispatch::Dispatcher;
use crate::wire;

/// An [`Api`] that answers HTTP requests. Its clones share one set of objects.
///
/// It asks for no credentials: a request is the admin's, unless it impersonates or shows a service account's token.
///
/// ```
/// use kmend_server::{Api, Service};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), kube::Error> {
/// let api = Api::builder().collect_garbage(true).in_memory();
/// let client = kube::Client::new(Service::new(api), "default");
/// assert_eq!(client.apiserver_version().await?.minor, "37");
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

    /// Serves a new cluster in memory that calls these webhooks.
    pub fn with_webhooks(webhooks: crate::Webhooks) -> Service {
        Service::new(Api::builder().webhooks(webhooks).in_memory())
    }

    pub(crate) fn api(&self) -> &Api {
        self.dispatcher.api()
    }

    pub(crate) async fn authenticate(&self, token: String) -> Result<Arc<User>, Status> {
        self.dispatcher.authenticate(token).await.map(Arc::new)
    }

    /// Without a user, the request is the admin's.
    pub(crate) async fn answer<B>(&self, request: http::Request<B>, user: Option<Arc<User>>) -> http::Response<Body>
    where
        B: http_body::Body<Error: Into<Box<dyn Error + Send + Sync>>>,
    {
        self.try_answer(request, user).await.unwrap_or_else(|status| wire::response(status.into()))
    }

    async fn try_answer<B>(
        &self,
        request: http::Request<B>,
        user: Option<Arc<User>>,
    ) -> Result<http::Response<Body>, Status>
    where
        B: http_body::Body<Error: Into<Box<dyn Error + Send + Sync>>>,
    {
        let mut request = wire::request(request).await?;
        if let Some(user) = user {
            request = request.with_user(user);
        }
        if !request.is_watch() {
            let finish = if wire::is_for_people(&request) { wire::indented } else { std::convert::identity };
            return Ok(wire::response(self.dispatcher.call(request, finish).await?));
        }
        let (watch, refresher) = self.dispatcher.watch(request).await?;
        let head = wire::response(Response::new(200, kmend_api::Body::Empty));
        let events = Body::events(watch, refresher)?;
        Ok(head.map(|_| events))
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
        let token = wire::bearer_token(request.headers()).filter(|token| wire::is_jwt(token)).map(String::from);
        Box::pin(async move {
            let Some(token) = token else { return Ok(service.answer(request, None).await) };
            Ok(match service.authenticate(token).await {
                Ok(user) => service.answer(request, Some(user)).await,
                Err(status) => wire::response(status.into()),
            })
        })
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").finish_non_exhaustive()
    }
}
