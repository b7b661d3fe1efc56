//! One exchange with a webhook: a review goes out, and its `response` comes back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use kmend_merge::tree::{Value, json, write_entry, write_json};

use super::{Caller, Endpoint};
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Response, WebhookKind};
use crate::sources::Sources;
use crate::store::Shared;

/// So much of a failing webhook's text is passed on.
const MOST_QUOTED: usize = 2048;

pub(super) const NO_CALLER: &str = "only `kmend serve` calls webhooks";

/// A server's way out to its webhooks.
pub(crate) struct Outlet {
    caller: Option<Arc<dyn Caller>>,
    store: Arc<Shared>,
    sources: Arc<Sources>,
    /// Whether an object has come by that names a webhook, or one has been called.
    is_in_use: AtomicBool,
}

/// A review that is ready to be sent.
pub(crate) struct Review<'a> {
    pub(crate) endpoint: &'a Endpoint,
    api_version: String,
    kind: &'static str,
    uid: String,
    json: Bytes,
}

impl Outlet {
    pub(crate) fn new(caller: Option<Arc<dyn Caller>>, store: Arc<Shared>, sources: Arc<Sources>) -> Outlet {
        Outlet { caller, store, sources, is_in_use: AtomicBool::new(false) }
    }

    /// To be called before an object is stored. Until one names a webhook, no request needs a thread that may wait.
    pub(crate) fn notice(&self, object: &Value) {
        let names_one = || match object["kind"].text() {
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => true,
            kind => kind == "CustomResourceDefinition" && object["spec"]["conversion"]["strategy"] == "Webhook",
        };
        if self.caller.is_some() && names_one() {
            self.is_in_use.store(true, Ordering::SeqCst);
        }
    }

    pub(crate) fn may_wait(&self) -> bool {
        self.is_in_use.load(Ordering::SeqCst)
    }

    pub(crate) fn now(&self) -> jiff::Timestamp {
        self.sources.now()
    }

    /// The error says why a webhook is not called.
    pub(crate) fn reaches(&self, endpoint: &Endpoint) -> Result<(), String> {
        self.caller()?.reaches(endpoint)
    }

    fn caller(&self) -> Result<&dyn Caller, String> {
        self.caller.as_deref().ok_or_else(|| NO_CALLER.to_owned())
    }

    /// Gives a `request` its UID and its envelope. The `lent` values stand in for its own of those names.
    pub(crate) fn review<'a>(&self, endpoint: &'a Endpoint, mut request: Value, lent: &[(&str, &Value)]) -> Review<'a> {
        let (group, kind) = match endpoint.webhook.kind {
            WebhookKind::Conversion => ("apiextensions.k8s.io", "ConversionReview"),
            _ => ("admission.k8s.io", "AdmissionReview"),
        };
        let (api_version, uid) = (format!("{group}/{}", endpoint.review_version), self.sources.uid());
        request["uid"] = uid.as_str().into();
        let (envelope, mut json) = (json!({"kind": kind, "apiVersion": api_version}), Vec::new());
        write_json(&mut json, &envelope);
        json.pop();
        json.extend_from_slice(br#","request":"#);
        for (at, (name, own)) in request.entries().enumerate() {
            json.push(if at == 0 { b'{' } else { b',' });
            write_entry(&mut json, name, lent.iter().find(|(key, _)| name == key).map_or(own, |(_, value)| value));
        }
        json.extend_from_slice(b"}}");
        Review { endpoint, api_version, kind, uid, json: json.into() }
    }

    /// Sends a review, and gives the body of the answer. The store is synced first, so that other processes and
    /// watchers do not wait for the webhook.
    pub(crate) fn send(&self, review: &Review) -> Result<Bytes, String> {
        self.is_in_use.store(true, Ordering::SeqCst);
        self.store.flush();
        let answer = self.caller()?.call(review.endpoint, review.json.clone())?;
        if (200..=206).contains(&answer.code) { Ok(answer.body.into_bytes()) } else { Err(complaint(answer)) }
    }
}

impl Review<'_> {
    /// Whether it is in `v1`, whose answers are held to more rules than those of `v1beta1`.
    pub(crate) fn is_strict(&self) -> bool {
        self.endpoint.review_version == "v1"
    }

    pub(crate) fn parse(body: &[u8]) -> Result<Value, String> {
        match kmend_merge::tree::parse_json(body) {
            Ok(parsed) if parsed.value.is_object() => Ok(parsed.value),
            Ok(_) => Err("the answer is no JSON object".to_owned()),
            Err(cause) => Err(format!("couldn't get version/kind; json parse error: {cause}")),
        }
    }

    /// Checks that an answer with a `response` is one to this review.
    pub(crate) fn check(&self, answer: &Value) -> Result<(), String> {
        let (api_version, kind) = (answer["apiVersion"].text(), answer["kind"].text());
        match answer["response"]["uid"].text() {
            _ if !self.is_strict() => Ok(()),
            uid if uid != self.uid => Err(format!("expected response.uid={}, got {}", Quoted(&self.uid), Quoted(uid))),
            _ if (api_version, kind) == (&self.api_version, self.kind) => Ok(()),
            _ => Err(format!(
                "expected webhook response of {}, Kind={}, got {}{api_version}, Kind={kind}",
                self.api_version,
                self.kind,
                if api_version.contains('/') { "" } else { "/" },
            )),
        }
    }
}

/// client-go's words for an answer that is no success.
fn complaint(answer: Response) -> String {
    let (code, body) = (answer.code, answer.body.into_bytes());
    if let Ok(status) = Review::parse(&body)
        && status["kind"] == "Status"
        && status["status"] == "Failure"
    {
        return status["message"].text().to_owned();
    }
    let is_text = answer.content_type.is_empty() || answer.content_type.starts_with("text/");
    let text = String::from_utf8_lossy(if is_text { &body[..body.len().min(MOST_QUOTED)] } else { b"unknown" });
    match code {
        400 => "the server rejected our request for an unknown reason".to_owned(),
        404 => "the server could not find the requested resource".to_owned(),
        405 => "the server does not allow this method on the requested resource".to_owned(),
        503 => "the server is currently unable to handle the request".to_owned(),
        500.. => format!("an error on the server ({}) has prevented the request from succeeding", Quoted(text.trim())),
        _ => format!("the server responded with the status code {code} but did not return more information"),
    }
}
