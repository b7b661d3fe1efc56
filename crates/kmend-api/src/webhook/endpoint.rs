//! Where a webhook is: what a `WebhookClientConfig` says.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use kmend_merge::tree::Value;

use crate::go::url::Url;
use crate::object::Read;
use crate::request::Webhook;

/// A webhook, and how it is reached.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Endpoint {
    /// Which webhook it is.
    pub webhook: Webhook,
    /// Its host.
    pub address: Address,
    /// What to ask that host for, such as `/validate?timeout=10s`.
    pub path_and_query: String,
    /// The certificates that it is checked against, as PEM. It may be empty.
    pub ca_bundle: Vec<u8>,
    /// How long it may take.
    pub timeout: Duration,
    /// The version of the reviews that it is sent.
    pub(crate) review_version: &'static str,
}

/// The host of a webhook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// The host of its URL, with the port if that has one: `127.0.0.1:9443`.
    Host(String),
    /// A Service in the cluster.
    Service {
        /// The Service's namespace.
        namespace: String,
        /// The Service's name.
        name: String,
        /// The Service's port.
        port: u16,
    },
}

impl Endpoint {
    /// Reads a `clientConfig`. Of the review `versions` that the webhook takes, the first known one is used.
    pub(crate) fn new(webhook: Webhook, config: &Value, versions: &Value, seconds: u64) -> Endpoint {
        let (address, path) = match config.get("service") {
            Some(service) => {
                let [namespace, name, path] = ["namespace", "name", "path"].map(|field| service[field].text().into());
                let port = service["port"].as_u64().and_then(|port| port.try_into().ok()).unwrap_or(443);
                (Address::Service { namespace, name, port }, path)
            }
            None => {
                let url = Url::parse(config["url"].text()).unwrap_or_default();
                (Address::Host(url.host), url.path)
            }
        };
        let known = |version: &Value| ["v1", "v1beta1"].into_iter().find(|known| version == known);
        Endpoint {
            webhook,
            address,
            path_and_query: format!("{}?timeout={seconds}s", cleaned(&path)),
            ca_bundle: BASE64_STANDARD.decode(config["caBundle"].text()).unwrap_or_default(),
            timeout: Duration::from_secs(seconds),
            review_version: versions.items().iter().find_map(known).unwrap_or("v1"),
        }
    }

    /// The URL that a real server would call.
    pub fn url(&self) -> String {
        match &self.address {
            Address::Host(host) => format!("https://{host}{}", self.path_and_query),
            Address::Service { namespace, name, port } => {
                format!("https://{name}.{namespace}.svc:{port}{}", self.path_and_query)
            }
        }
    }
}

/// A path without empty and dotted segments. envtest's URLs have two slashes after the host.
fn cleaned(path: &str) -> String {
    const UNSAFE: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    format!("/{}", percent_encoding::utf8_percent_encode(&segments.join("/"), UNSAFE))
}
