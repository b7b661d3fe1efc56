//! A client of a service in this process, or of a server on loopback.

use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Request};
use http_body_util::BodyExt;
use kmend_server::{Server, Service};
use kube::client::Body;
use kube::config::{Config, KubeConfigOptions};
use serde_json::{Value, json};

pub(crate) const MAPS: &str = "/api/v1/namespaces/default/configmaps";
pub(crate) const JSON: &str = "application/json";
pub(crate) const MERGE: &str = "application/merge-patch+json";

#[derive(Clone)]
pub(crate) struct Client(Arc<kube::Client>);

pub(crate) struct Reply {
    pub(crate) code: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

pub(crate) async fn bind(service: Service) -> Server {
    Server::bind("127.0.0.1:0".parse().unwrap(), service).await.unwrap()
}

impl Client {
    pub(crate) fn of(service: Service) -> Client {
        Client(kube::Client::new(service, "default").into())
    }

    pub(crate) fn in_memory() -> Client {
        Client::of(Service::in_memory())
    }

    pub(crate) async fn over_tls(service: Service) -> Client {
        let server = bind(service).await;
        let client = Client::to(&server).await;
        tokio::spawn(server.run(std::future::pending()));
        client
    }

    pub(crate) async fn to(server: &Server) -> Client {
        Client::by(server.kubeconfig()).await
    }

    pub(crate) async fn by(kubeconfig: Value) -> Client {
        let kubeconfig = serde_json::from_value(kubeconfig).unwrap();
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        Client(kube::Client::try_from(config).unwrap().into())
    }

    pub(crate) async fn exchange(&self, request: http::request::Builder, body: impl Into<Vec<u8>>) -> Reply {
        let (head, body) = self.0.send(request.body(Body::from(body.into())).unwrap()).await.unwrap().into_parts();
        Reply { code: head.status.as_u16(), headers: head.headers, body: body.collect().await.unwrap().to_bytes() }
    }

    pub(crate) async fn send(&self, method: &str, url: &str, media_type: &str, body: impl Into<Vec<u8>>) -> Reply {
        self.exchange(Request::builder().method(method).uri(url).header(CONTENT_TYPE, media_type), body).await
    }

    pub(crate) async fn goes_unanswered(&self, url: &str, media_type: &str, patch: &str) -> bool {
        let request = Request::patch(url).header(CONTENT_TYPE, media_type).body(Body::from(patch.as_bytes().to_vec()));
        self.0.send(request.unwrap()).await.is_err()
    }

    pub(crate) async fn get(&self, url: &str) -> Reply {
        self.exchange(Request::get(url), "").await
    }

    pub(crate) async fn create(&self, url: &str, object: Value) -> Value {
        self.send("POST", url, JSON, object.to_string()).await.expect(201)
    }

    pub(crate) async fn create_map(&self, name: &str) -> Value {
        self.create(MAPS, json!({"metadata": {"name": name}})).await
    }

    pub(crate) async fn patch_map(&self, name: &str, patch: Value) -> Value {
        self.send("PATCH", &format!("{MAPS}/{name}"), MERGE, patch.to_string()).await.expect(200)
    }

    pub(crate) async fn watch_maps(&self, query: &str) -> Events {
        self.watch(MAPS, query).await
    }

    pub(crate) async fn watch(&self, url: &str, query: &str) -> Events {
        let request = Request::get(format!("{url}?watch=true&{query}")).body(Body::empty()).unwrap();
        let response = self.0.send(request).await.unwrap();
        assert_eq!(response.status(), 200);
        Events { body: response.into_body(), unread: Vec::new() }
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn expect(&self, code: u16) -> Value {
        assert_eq!(self.code, code, "{}", String::from_utf8_lossy(&self.body));
        serde_json::from_slice(&self.body).unwrap()
    }
}

pub(crate) struct Events {
    body: Body,
    unread: Vec<u8>,
}

impl Events {
    /// The next event, or `None` if the watch has ended cleanly.
    pub(crate) async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                return Some(serde_json::from_slice(self.unread.drain(..=end).as_slice()).unwrap());
            }
            self.unread.extend(self.body.frame().await?.unwrap().into_data().unwrap());
        }
    }

    /// The next event's type and its object's name.
    pub(crate) async fn next_brief(&mut self) -> String {
        let event = self.next().await.unwrap();
        format!("{} {}", event["type"].as_str().unwrap(), event["object"]["metadata"]["name"].as_str().unwrap_or("-"))
    }
}

pub(crate) fn version(object: &Value) -> u64 {
    object["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap()
}
