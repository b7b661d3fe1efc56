//! One request and its answer, over HTTP.

use std::ops::ControlFlow;
use std::time::Instant;

use bytes::Bytes;
use http::HeaderMap;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, IF_NONE_MATCH, USER_AGENT, WARNING};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use kmend_api::{Body, Request, Response};
use kmend_client::Error;
use tokio::runtime::{Builder, Runtime};

use super::address::Address;
use super::kubeconfig::{Cluster, User};
use super::login::{Login, Logins};
use super::proxy::Proxies;
use super::trouble::Trouble;
use super::{connector, credentials, redirect};

const JSON: &str = "application/json";

/// Hears the body of a watch, part by part.
pub(super) type Listener<'a> = dyn Fn(&[u8]) -> ControlFlow<()> + 'a;

/// How an answer is waited for.
#[derive(Clone, Copy)]
struct Wait<'a> {
    deadline: Option<Instant>,
    listener: Option<&'a Listener<'a>>,
}

/// A pool of connections that any thread may use, and wait on.
pub(super) struct Wire {
    pub(super) server: Address,
    proxies: Proxies,
    /// These go with every request, since whatever listens, such as `kubectl proxy`, may add credentials of its own.
    impersonation: HeaderMap,
    logins: Logins,
    /// Taken only to be shut down.
    runtime: Option<Runtime>,
}

impl Wire {
    pub(super) fn new(cluster: &Cluster, user: User) -> Result<Wire, Error> {
        let (server, proxies) = (server(cluster)?, Proxies::new(&cluster.proxy_url)?);
        let impersonation = credentials::impersonation(&user)?;
        let logins = Logins::new(&server, &proxies, cluster, user)?;
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|cause| Error::new(format!("cannot start a thread for the network: {cause}")))?;
        Ok(Wire { server, proxies, impersonation, logins, runtime: Some(runtime) })
    }

    /// Sends a request, and follows its redirects.
    pub(super) fn exchange(
        &self,
        request: &Request,
        deadline: Option<Instant>,
        listener: Option<&Listener>,
    ) -> Result<Response, Trouble> {
        let wait = Wait { deadline, listener };
        let mut target = Address::parse(&format!("{}{}", self.server, request.url()))
            .filter(|_| request.path.starts_with('/'))
            .ok_or_else(|| Trouble::Unsendable(format!("cannot send a request for {:?}", request.path)))?;
        for _ in 0..redirect::LONGEST_CHAIN {
            let response = match target.has_origin_of(&self.server) {
                true => self.ask_cluster(request, &target, wait)?,
                false => self.ask_stranger(request, &target, wait)?,
            };
            match redirect::next(request, &target, &response)? {
                Some(next) => target = next,
                None => return Ok(response),
            }
        }
        Err(Trouble::Misdirected(format!("{} times over", redirect::LONGEST_CHAIN)))
    }

    fn ask_cluster(&self, request: &Request, target: &Address, wait: Wait) -> Result<Response, Trouble> {
        let attempt = || {
            let login = self.logins.current().map_err(Trouble::Unsendable)?;
            let response = self.send(&login, request, target, wait)?;
            Ok((self.logins.is_worth_renewing(&login, response.code), response))
        };
        let (tries_again, first) = attempt()?;
        let response = if tries_again { attempt()?.1 } else { first };
        if response.code == 401 { Err(Trouble::Unauthorized) } else { Ok(response) }
    }

    /// Another host or port gets neither the token nor the client certificate.
    fn ask_stranger(&self, request: &Request, target: &Address, wait: Wait) -> Result<Response, Trouble> {
        let response = self.send(&self.logins.anonymous, request, target, wait)?;
        match response.code {
            401 | 403 => Err(Trouble::Misdirected(format!(
                "to {}, which refuses a request without credentials; they go only to the kubeconfig's server",
                target.origin()
            ))),
            _ => Ok(response),
        }
    }

    fn send(&self, login: &Login, request: &Request, to: &Address, wait: Wait) -> Result<Response, Trouble> {
        let proxy = self.proxies.towards(to).map_err(Trouble::Unsendable)?;
        let mut outgoing =
            encode(request, to).map_err(|cause| Trouble::Unsendable(format!("cannot send the request: {cause}")))?;
        let headers = outgoing.headers_mut();
        headers.extend(self.impersonation.clone());
        headers.extend(login.credentials.authorization.clone().map(|value| (AUTHORIZATION, value)));
        headers.extend(connector::proxy_authorization(proxy.as_ref(), to));
        let exchange = async {
            let answer = within(wait.deadline, login.client.request(outgoing)).await?;
            let answer = answer.map_err(|cause| match cause.is_connect() {
                true => {
                    Trouble::Unreachable { route: self.route(to, proxy), cause: connector::root(&cause).to_string() }
                }
                false => Trouble::Dropped,
            });
            let (head, body) = answer?.into_parts();
            let Some(listener) = wait.listener.filter(|_| head.status.is_success()) else {
                return Ok(decode(
                    &head,
                    within(wait.deadline, body.collect()).await?.or(Err(Trouble::Dropped))?.to_bytes(),
                ));
            };
            // Once a watch has begun it is not sent again, and the deadline is its ordinary end.
            let mut response = decode(&head, Bytes::new());
            if let Ok(Err(_)) = within(wait.deadline, relay(body, listener)).await {
                response
                    .warnings
                    .push(format!("the watch ends early: the cluster at {} dropped the connection", self.server));
            }
            Ok(response)
        };
        self.runtime.as_ref().ok_or(Trouble::Dropped)?.block_on(exchange)
    }

    fn route(&self, target: &Address, proxy: Option<Address>) -> String {
        let redirected =
            (!target.has_origin_of(&self.server)).then(|| format!(" by its redirect to {}", target.origin()));
        redirected.into_iter().chain(proxy.map(|proxy| format!(" through the proxy {proxy}"))).collect()
    }
}

async fn within<T>(deadline: Option<Instant>, work: impl Future<Output = T>) -> Result<T, Trouble> {
    match deadline {
        Some(deadline) => tokio::time::timeout_at(deadline.into(), work).await.or(Err(Trouble::TimedOut)),
        None => Ok(work.await),
    }
}

async fn relay(mut body: Incoming, listener: &Listener<'_>) -> Result<(), hyper::Error> {
    while let Some(frame) = body.frame().await {
        if frame?.data_ref().is_some_and(|bytes| listener(bytes).is_break()) {
            break;
        }
    }
    Ok(())
}

/// A look-up of a host's name that has outlived `--request-timeout` is not waited for.
impl Drop for Wire {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// kubectl speaks plain HTTP to a server without a scheme. That is done here only on loopback, with no setting for TLS.
fn server(cluster: &Cluster) -> Result<Address, Error> {
    let with_scheme = |scheme| Address::parse(&format!("{scheme}://{}", cluster.server));
    let address = match with_scheme("http") {
        _ if cluster.server.contains("://") => Address::parse(&cluster.server),
        Some(plain) if plain.is_loopback() && !cluster.insecure_skip_tls_verify && cluster.authority()?.is_none() => {
            Some(plain)
        }
        _ => with_scheme("https"),
    };
    let address = address.filter(|address| matches!(address.scheme().as_str(), "http" | "https"));
    address.ok_or_else(|| Error::new("the kubeconfig's `server` is not an http or https URL"))
}

fn encode(request: &Request, target: &Address) -> Result<http::Request<Full<Bytes>>, http::Error> {
    let body = request.body.clone().into_bytes();
    let or_json = |media_type| Some(if str::is_empty(media_type) { JSON } else { media_type });
    let headers = [
        (ACCEPT, or_json(&request.accept)),
        (CONTENT_TYPE, or_json(&request.content_type).filter(|_| !body.is_empty())),
        // Some gateways refuse a request that has none.
        (USER_AGENT, Some(if request.user_agent.is_empty() { "kmend" } else { &*request.user_agent })),
        (IF_NONE_MATCH, request.if_none_match.as_deref()),
    ];
    let start = http::Request::builder().method(request.method.as_str()).uri(target.url());
    let given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
    given.fold(start, |builder, (name, value)| builder.header(name, value)).body(body.into())
}

fn decode(head: &http::response::Parts, body: Bytes) -> Response {
    let mut response = Response::new(head.status.as_u16(), if body.is_empty() { Body::Empty } else { body.into() });
    for (name, value) in &head.headers {
        let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        match name {
            _ if name == CONTENT_TYPE => response.content_type = value.into(),
            _ if name == WARNING => response.warnings.extend(warnings(&value)),
            _ => response.headers.push((name.to_string().into(), value)),
        }
    }
    response
}

pub(super) fn header<'r>(response: &'r Response, name: &str) -> Option<&'r str> {
    response.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
}

/// The texts in a header such as `299 - "first", 299 - "a \"second\""`.
fn warnings(header: &str) -> Vec<String> {
    let (mut texts, mut characters) = (Vec::new(), header.chars());
    loop {
        let lead: String = characters.by_ref().take_while(|&character| character != '"').collect();
        if lead.is_empty() {
            return texts;
        }
        let text = std::iter::from_fn(|| match characters.next()? {
            '"' => None,
            '\\' => characters.next(),
            plain => Some(plain),
        });
        let text: String = text.collect();
        if lead.trim_start_matches([',', ' ']).starts_with("299 ") {
            texts.push(text);
        }
    }
}
