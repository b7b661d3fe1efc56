//! The caller of webhooks: those in this process, and those on loopback.

mod loopback;

use std::collections::HashMap;
use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kmend_api::Response;
use kmend_api::webhook::{Address, Caller, Endpoint};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Handle, Runtime, RuntimeFlavor};
use tower::ServiceExt;

use self::loopback::Loopback;
use crate::body::Body;
use crate::dispatch::{MOST_WAITING, guarded};

/// Room for the largest object as a patch in base64, several times over.
const LARGEST_ANSWER: usize = 16 << 20;

type BoxError = Box<dyn Error + Send + Sync>;
type Answer = Pin<Box<dyn Future<Output = Result<Response, BoxError>>>>;
type Handler = Arc<dyn Fn(http::Request<Bytes>) -> Answer + Send + Sync>;

/// Drives the sockets and timers of calls, since the caller's own runtime may be the one that waits for them.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).max_blocking_threads(MOST_WAITING).thread_name("kmend-webhooks").enable_all().build()
});

/// The webhooks that a server calls. One that matches a request and is not among them is named in a warning.
///
/// A webhook still needs its configuration in the cluster, which says what it is asked about.
///
/// ```
/// use kmend_api::Request;
/// use kmend_server::{Api, Webhooks};
/// use serde_json::{Value, json};
///
/// let webhooks = Webhooks::new().with_fn("frozen.example.com", async |mut review: Value| {
///     review["response"] = json!({"uid": review["request"]["uid"], "allowed": false, "status": {"code": 403}});
///     review
/// });
/// let api = Api::builder().webhooks(webhooks).in_memory();
///
/// let configuration = json!({"metadata": {"name": "frozen"}, "webhooks": [{
///     "name": "frozen.example.com",
///     "clientConfig": {"service": {"namespace": "system", "name": "webhooks"}},
///     "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]}],
///     "admissionReviewVersions": ["v1"],
///     "sideEffects": "None",
/// }]});
/// api.call(Request::post("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", configuration));
///
/// let secret = json!({"metadata": {"name": "web"}});
/// assert_eq!(api.call(Request::post("/api/v1/namespaces/default/secrets", secret)).code, 403);
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Webhooks {
    handlers: HashMap<String, Handler>,
    /// By a Service's namespace and name.
    ports: HashMap<(String, String), u16>,
    calls_urls: bool,
    loopback: Arc<Loopback>,
}

enum Route<'a> {
    Handler(&'a Handler),
    /// To this host and port, which stand for loopback.
    Socket(String),
}

impl Webhooks {
    /// No webhook yet.
    pub fn new() -> Webhooks {
        Webhooks::default()
    }

    /// Answers for the webhook of this name, whatever its `clientConfig`. A conversion webhook goes by the name of its
    /// CustomResourceDefinition.
    ///
    /// `answer` takes an `AdmissionReview` or a `ConversionReview`, and returns one that has a `response`. Any types
    /// with that JSON will do, such as those of `kube::core`.
    pub fn with_fn<Review, Reply>(
        mut self,
        name: impl Into<String>,
        answer: impl AsyncFn(Review) -> Reply + Send + Sync + 'static,
    ) -> Webhooks
    where
        Review: DeserializeOwned,
        Reply: Serialize,
    {
        let answer = Arc::new(answer);
        let handler = move |request: http::Request<Bytes>| -> Answer {
            let answer = Arc::clone(&answer);
            Box::pin(async move {
                let reply = answer(serde_json::from_slice(request.body())?).await;
                Ok(Response::new(200, serde_json::to_vec(&reply)?))
            })
        };
        self.handlers.insert(name.into(), Arc::new(handler));
        self
    }

    /// As [`with_fn`](Self::with_fn), for a tower service such as an axum `Router`. It gets the POST that the webhook's
    /// own server would, at the path in its `clientConfig`.
    pub fn with_service<S, B>(mut self, name: impl Into<String>, service: S) -> Webhooks
    where
        S: tower::Service<http::Request<Body>, Response = http::Response<B>, Error: Into<BoxError>>,
        S: Clone + Send + Sync + 'static,
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let handler = move |request: http::Request<Bytes>| -> Answer {
            let service = service.clone();
            Box::pin(async move { read(service.oneshot(request.map(Body::whole)).await.map_err(Into::into)?).await })
        };
        self.handlers.insert(name.into(), Arc::new(handler));
        self
    }

    /// Calls each webhook whose URL names `localhost` or a loopback address. Its certificate is checked against its
    /// `caBundle`. No proxy is used, and no redirect followed.
    pub fn with_loopback_urls(self) -> Webhooks {
        Webhooks { calls_urls: true, ..self }
    }

    /// Calls the webhooks behind a Service at this port on loopback. As in a cluster, the certificate must be one for
    /// `NAME.NAMESPACE.svc`.
    pub fn with_port(mut self, namespace: impl Into<String>, name: impl Into<String>, port: u16) -> Webhooks {
        self.ports.insert((namespace.into(), name.into()), port);
        self
    }

    fn route(&self, endpoint: &Endpoint) -> Result<Route<'_>, String> {
        if let Some(handler) = self.handlers.get(&endpoint.webhook.name) {
            return Ok(Route::Handler(handler));
        }
        match &endpoint.address {
            Address::Host(host) if !loopback::is_loopback(host) => Err(format!("{host} is not on loopback")),
            Address::Host(_) if !self.calls_urls => Err("this server calls no URL".to_owned()),
            Address::Host(host) => Ok(Route::Socket(host.clone())),
            Address::Service { namespace, name, .. } => match self.ports.get(&(namespace.clone(), name.clone())) {
                Some(port) => Ok(Route::Socket(format!("{name}.{namespace}.svc:{port}"))),
                None => Err(format!("the Service {namespace}/{name} is mapped to no port on loopback")),
            },
        }
    }

    async fn post(&self, route: Route<'_>, endpoint: &Endpoint, review: Bytes) -> Result<Response, BoxError> {
        let request = |uri: &str| {
            let head = http::Request::post(uri).header(USER_AGENT, "kube-apiserver-admission");
            head.header(CONTENT_TYPE, "application/json").header(ACCEPT, "application/json, */*").body(review)
        };
        match route {
            Route::Handler(handler) => handler(request(&endpoint.path_and_query)?).await,
            Route::Socket(host) => {
                let request = request(&format!("https://{host}{}", endpoint.path_and_query))?;
                read(self.loopback.send(&endpoint.ca_bundle, request).await?).await
            }
        }
    }
}

impl Caller for Webhooks {
    fn reaches(&self, endpoint: &Endpoint) -> Result<(), String> {
        self.route(endpoint).map(drop)
    }

    fn call(&self, endpoint: &Endpoint, review: Bytes) -> Result<Response, String> {
        let (route, runtime) = (self.route(endpoint)?, RUNTIME.as_ref().map_err(ToString::to_string)?);
        let exchange = async {
            let answer = tokio::time::timeout(endpoint.timeout, self.post(route, endpoint, review)).await;
            answer.map_err(|_| "context deadline exceeded".to_owned())?.map_err(|cause| loopback::describe(&*cause))
        };
        // The thread that waits also polls, so a closure that blocks holds up no other.
        let wait = || {
            let _context = runtime.enter();
            guarded(|| pollster::block_on(tokio::task::coop::unconstrained(exchange)))
        };
        // A request that began just before the first webhook was stored is still on a worker.
        let may_hand_over = Handle::try_current().is_ok_and(|now| now.runtime_flavor() == RuntimeFlavor::MultiThread);
        let outcome = if may_hand_over { tokio::task::block_in_place(wait) } else { wait() };
        let outcome = outcome.unwrap_or_else(|_| Err("the webhook panicked".to_owned()));
        outcome.map_err(|cause| format!("Post {:?}: {cause}", endpoint.url()))
    }
}

async fn read<B: http_body::Body<Error: Into<BoxError>>>(answer: http::Response<B>) -> Result<Response, BoxError> {
    let (head, body) = answer.into_parts();
    let body =
        Limited::new(body, LARGEST_ANSWER).collect().await.map_err(|cause| match cause.is::<LengthLimitError>() {
            true => format!("the answer is larger than {} MiB", LARGEST_ANSWER >> 20).into(),
            false => cause,
        })?;
    let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    Ok(Response::new(head.status.as_u16(), body.to_bytes()).with_content_type(content_type.to_owned()))
}

impl fmt::Debug for Webhooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Webhooks")
            .field("handlers", &self.handlers.keys())
            .field("ports", &self.ports)
            .field("calls_urls", &self.calls_urls)
            .finish_non_exhaustive()
    }
}
