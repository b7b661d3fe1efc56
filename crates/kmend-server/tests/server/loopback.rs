//! Webhooks behind a socket: which are called, and whom the caller trusts.

use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use kmend_api::webhook::{Caller, Endpoint};
use kmend_api::{Request, Response};
use kmend_server::{Api, Service, Webhooks};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::client::{Client, JSON, MAPS};
use crate::webhooks::{VALIDATING, answered, behind_a_service, configuration};

/// A webhook that denies everything with a 403, but at `/moved` and `/endless`.
struct Listening {
    port: u16,
    authority: String,
    leaf: String,
}

async fn answer(request: http::Request<Incoming>) -> http::Result<http::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let review = serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap();
    let denial = answered(review, json!({"allowed": false, "status": {"code": 403}})).to_string();
    match head.uri.path() {
        "/moved" => http::Response::builder().status(307).header("location", "/check").body(Full::default()),
        "/endless" => Ok(http::Response::new((denial + &" ".repeat(17 << 20)).into())),
        _ => Ok(http::Response::new(denial.into())),
    }
}

async fn listen(host: &str) -> Listening {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    #[allow(deprecated, reason = "the server under test uses this provider")]
    let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![leaf.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(tls.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            if let Ok(stream) = acceptor.accept(socket).await {
                let service = hyper::service::service_fn(answer);
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        }
    });
    Listening { port, authority: authority.pem(), leaf: leaf.pem() }
}

/// What a create is refused with.
async fn refusal(webhooks: &Webhooks, mut client_config: Value, bundle: &str) -> String {
    client_config["caBundle"] = BASE64_STANDARD.encode(bundle).into();
    let client = Client::of(Service::with_webhooks(webhooks.clone()));
    client.create(VALIDATING, configuration(client_config)).await;
    let reply = client.send("POST", MAPS, JSON, r#"{"metadata":{"name":"a"}}"#).await;
    reply.expect(reply.code.max(400))["message"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_url_is_called_if_the_bundle_covers_its_certificate() {
    let (own, stranger) = (listen("localhost").await, listen("localhost").await);
    let webhooks = Webhooks::new().with_loopback_urls();
    for (host, path, bundle, said) in [
        ("localhost", "//check", &own.authority, "denied the request"),
        ("localhost", "/check", &own.leaf, "denied the request"),
        ("localhost", "/check", &stranger.authority, "certificate signed by unknown authority"),
        ("localhost", "/check", &stranger.leaf, "certificate signed by unknown authority"),
        ("localhost", "/check", &String::new(), "caBundle holds no certificate"),
        ("127.0.0.1", "/check", &own.leaf, "not valid for name"),
        ("localhost", "/moved", &own.leaf, "status code 307"),
        ("localhost", "/endless", &own.leaf, "larger than 16 MiB"),
    ] {
        let message = refusal(&webhooks, json!({"url": format!("https://{host}:{}{path}", own.port)}), bundle).await;
        assert!(message.contains(said), "{host}{path}: {message}");
    }
}

#[tokio::test]
async fn a_mapped_service_needs_the_certificate_that_it_would_in_a_cluster() {
    for (host, said) in [("hooks.system.svc", "denied the request"), ("localhost", "not valid for name")] {
        let own = listen(host).await;
        let webhooks = Webhooks::new().with_port("system", "hooks", own.port);
        let message = refusal(&webhooks, behind_a_service(), &own.authority).await;
        assert!(message.contains(said), "{host}: {message}");
    }
}

/// Chooses as the real caller does, and only notes what it would have called.
struct Noting(Webhooks, Arc<Mutex<Vec<String>>>);

impl Caller for Noting {
    fn reaches(&self, endpoint: &Endpoint) -> Result<(), String> {
        self.0.reaches(endpoint)
    }

    fn call(&self, endpoint: &Endpoint, _: Bytes) -> Result<Response, String> {
        self.1.lock().unwrap().push(endpoint.url());
        Err("noted".to_owned())
    }
}

#[test]
fn nothing_but_loopback_is_called() {
    let is_called = |webhooks: Webhooks, client_config: Value| {
        let calls = Arc::new(Mutex::default());
        let api = Api::builder().webhooks(Noting(webhooks, Arc::clone(&calls))).in_memory();
        assert_eq!(api.call(Request::post(VALIDATING, configuration(client_config))).code, 201);
        let warnings = api.call(Request::post(MAPS, json!({"metadata": {"name": "a"}}))).warnings;
        assert_eq!(calls.lock().unwrap().len() + warnings.len(), 1, "{warnings:?}");
        warnings.is_empty()
    };
    let (urls, at) = (Webhooks::new().with_loopback_urls(), |host: &str| json!({"url": format!("https://{host}/x")}));
    for host in ["127.0.0.1:1", "127.8.8.8", "[::1]:1", "LocalHost:1"] {
        assert!(is_called(urls.clone(), at(host)) && !is_called(Webhooks::new(), at(host)), "{host}");
    }
    for host in ["192.0.2.1", "0.0.0.0:1", "[2001:db8::1]", "localhost.example.com", "127.0.0.1.example.com:1"] {
        assert!(!is_called(urls.clone(), at(host)), "{host}");
    }
    assert!(!is_called(urls.with_port("system", "other", 1), behind_a_service()));
}
