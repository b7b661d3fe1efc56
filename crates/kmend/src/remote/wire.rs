//! One request and its answer, over HTTP.

use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use http::header::{ACCEPT, CONTENT_TYPE, IF_NONE_MATCH, USER_AGENT, WARNING};
use kmend_api::{Body, Request, Response};
use kmend_client::Error;
use kube::{Client, Config};
use tokio::runtime::{Builder, Runtime};

use super::trouble::Trouble;

const JSON: &str = "application/json";

/// A pool of connections that any thread may use, and wait on.
pub(super) struct Wire {
    client: Client,
    /// Taken only to be shut down.
    runtime: Option<Runtime>,
}

pub(super) fn runtime() -> Result<Runtime, Error> {
    let built = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    built.map_err(|cause| Error::new(format!("cannot start a thread for the network: {cause}")))
}

impl Wire {
    pub(super) fn new(runtime: Runtime, config: Config) -> Result<Wire, Error> {
        // kube panics on a token that no header can hold, and a credential program's cannot be checked beforehand.
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| ()));
        let client = panic::catch_unwind(AssertUnwindSafe(|| runtime.block_on(async { Client::try_from(config) })));
        panic::set_hook(hook);
        let client =
            client.map_err(|_| Error::new("the kubeconfig's token has a line break or a control character"))?;
        let client = client.map_err(|cause| Error::new(Trouble::from(cause).told("", false)))?;
        Ok(Wire { client, runtime: Some(runtime) })
    }

    pub(super) fn exchange(&self, request: &Request, deadline: Option<Instant>) -> Result<Response, Trouble> {
        let outgoing =
            encode(request).map_err(|cause| Trouble::Unsendable(format!("cannot send the request: {cause}")))?;
        let exchange = async {
            let (head, body) = self.client.send(outgoing).await?.into_parts();
            Ok(decode(&head, body.collect_bytes().await?))
        };
        self.runtime.as_ref().ok_or(Trouble::Dropped)?.block_on(async {
            match deadline {
                Some(deadline) => {
                    tokio::time::timeout_at(deadline.into(), exchange).await.or(Err(Trouble::TimedOut))?
                }
                None => exchange.await,
            }
        })
    }
}

/// A look-up of a host's name that has outlived `--request-timeout` is not waited for.
impl Drop for Wire {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn encode(request: &Request) -> Result<http::Request<kube::client::Body>, http::Error> {
    let body = request.body.clone().into_bytes();
    let or_json = |media_type| Some(if str::is_empty(media_type) { JSON } else { media_type });
    let headers = [
        (ACCEPT, or_json(&request.accept)),
        (CONTENT_TYPE, or_json(&request.content_type).filter(|_| !body.is_empty())),
        (USER_AGENT, Some(&*request.user_agent).filter(|agent| !agent.is_empty())),
        (IF_NONE_MATCH, request.if_none_match.as_deref()),
    ];
    let start = http::Request::builder().method(request.method.as_str()).uri(request.url());
    let given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
    given.fold(start, |builder, (name, value)| builder.header(name, value)).body(body.into())
}

fn decode(head: &http::response::Parts, body: bytes::Bytes) -> Response {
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
