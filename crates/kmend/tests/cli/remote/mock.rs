//! A server on loopback that answers from an [`Api`], notes what it is sent, and can misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use kmend_api::{Api, Method, Request, Response, Status};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub(super) const TOKEN: &str = "s3cr3t-t0ken";
pub(super) const CONFIG_MAPS: &str = "/api/v1/namespaces/shop/configmaps";

/// What the server does with a request.
pub(super) enum Act {
    Serve,
    /// Serves another request in its place.
    ServeAs(Request),
    Answer(Response),
    HangUp,
    /// Promises a long body, and hangs up within it.
    BreakOff,
    /// Says nothing until the client has gone.
    Stall,
}

/// One request as it arrived, and the status that it got.
pub(super) struct Seen {
    pub(super) request: Request,
    pub(super) authorization: String,
    pub(super) impersonation: Vec<String>,
    pub(super) has_certificate: bool,
    pub(super) code: u16,
}

/// The server, and a sandbox whose `config` names it.
pub(super) struct Cluster {
    pub(super) sandbox: Sandbox,
    pub(super) url: String,
    pub(super) seen: Arc<Mutex<Vec<Seen>>>,
    api: Api,
}

struct Server<Script> {
    api: Api,
    seen: Arc<Mutex<Vec<Seen>>>,
    scripted: &'static str,
    script: Script,
}

impl Cluster {
    /// `script` is given each request for ConfigMaps, and how many of them came before.
    pub(super) fn start(script: impl Fn(&Request, usize) -> Act + Send + Sync + 'static) -> Cluster {
        Cluster::scripted(None, CONFIG_MAPS, script)
    }

    pub(super) fn plain() -> Cluster {
        Cluster::start(|_, _| Act::Serve)
    }

    /// As [`Cluster::start`], for the paths that start with `scripted`.
    pub(super) fn scripted(
        tls: Option<Arc<ServerConfig>>,
        scripted: &'static str,
        script: impl Fn(&Request, usize) -> Act + Send + Sync + 'static,
    ) -> Cluster {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let cluster = Cluster { sandbox: Sandbox::new(), api: Api::in_memory(), url, seen: Arc::default() };
        cluster.api.call(Request::post("/api/v1/namespaces", json!({"metadata": {"name": "shop"}})));
        cluster.log_in(json!({"token": TOKEN}));
        let server = Arc::new(Server { api: cluster.api.clone(), seen: Arc::clone(&cluster.seen), scripted, script });
        thread::spawn(move || {
            for mut stream in listener.incoming().map_while(Result::ok) {
                let (server, tls) = (Arc::clone(&server), tls.clone());
                thread::spawn(move || {
                    let Some(tls) = tls else { return server.converse(stream, false) };
                    let mut connection = ServerConnection::new(tls).unwrap();
                    connection.complete_io(&mut stream).ok()?;
                    let has_certificate = connection.peer_certificates().is_some();
                    server.converse(StreamOwned::new(connection, stream), has_certificate)
                });
            }
        });
        cluster
    }

    pub(super) fn log_in(&self, user: Value) {
        self.configure(json!({"insecure-skip-tls-verify": true}), user);
    }

    /// Writes `config` with these settings, and with the server's own URL unless they have another.
    pub(super) fn configure(&self, mut cluster: Value, user: Value) -> &Sandbox {
        cluster.as_object_mut().unwrap().entry("server").or_insert(json!(self.url));
        self.sandbox.file("config", kubeconfig(cluster, user))
    }

    /// A URL that reaches the same socket, and does not count as loopback.
    pub(super) fn distant_url(&self) -> String {
        self.url.replace("127.0.0.1", "0.0.0.0")
    }

    pub(super) fn add(&self, name: &str) -> &Cluster {
        assert!(self.api.call(Request::post(CONFIG_MAPS, json!({"metadata": {"name": name}}))).is_success());
        self
    }

    /// Has kmend send one request, which must succeed, and gives that as it arrived. `prefix` may set variables.
    #[track_caller]
    pub(super) fn visit(&self, prefix: &str) -> Seen {
        self.sandbox.play(&format!("$ {prefix} kmend --kubeconfig config get --raw /version > /dev/null"));
        self.seen.lock().unwrap().pop().unwrap()
    }

    /// The status of each request so far whose path starts so.
    pub(super) fn codes(&self, path: &str) -> Vec<u16> {
        let seen = self.seen.lock().unwrap();
        seen.iter().filter(|seen| seen.request.path.starts_with(path)).map(|seen| seen.code).collect()
    }
}

pub(super) fn kubeconfig(cluster: Value, user: Value) -> String {
    let config = json!({
        "clusters": [{"name": "c", "cluster": cluster}],
        "users": [{"name": "u", "user": user}],
        "contexts": [
            {"name": "shop", "context": {"cluster": "c", "user": "u", "namespace": "shop"}},
            {"name": "bare", "context": {"cluster": "c", "user": "u"}},
        ],
        "current-context": "shop",
    });
    config.to_string()
}

pub(super) fn refusal(code: u16, message: &str) -> Response {
    Status::new(code, "", message).into()
}

impl<Script: Fn(&Request, usize) -> Act> Server<Script> {
    fn converse(&self, stream: impl Read + Write, has_certificate: bool) -> Option<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let mut new = Seen { has_certificate, ..read_request(&mut stream)? };
            let mut seen = self.seen.lock().unwrap();
            let is_scripted = |seen: &&Seen| seen.request.path.starts_with(self.scripted);
            let earlier = seen.iter().filter(is_scripted).count();
            let act = match if is_scripted(&&new) { (self.script)(&new.request, earlier) } else { Act::Serve } {
                Act::Serve => Act::Answer(self.api.call(new.request.clone())),
                Act::ServeAs(other) => Act::Answer(self.api.call(other)),
                act => act,
            };
            new.code = if let Act::Answer(response) = &act { response.code } else { 0 };
            seen.push(new);
            drop(seen);
            match act {
                Act::Answer(response) => stream.get_mut().write_all(&written(response)).ok()?,
                Act::BreakOff => {
                    return stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{").ok();
                }
                Act::Stall => return stream.read_to_end(&mut Vec::new()).ok().map(drop),
                Act::Serve | Act::ServeAs(_) | Act::HangUp => return None,
            }
        }
    }
}

/// The lines of a request up to its body.
pub(super) fn read_head(stream: &mut impl BufRead) -> Vec<String> {
    stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

fn read_request(stream: &mut impl BufRead) -> Option<Seen> {
    let head = read_head(stream);
    let [method, url, _] = head.first()?.split(' ').collect::<Vec<_>>()[..] else { return None };
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).map(str::to_owned);
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).ok()?;
    let methods = [Method::Get, Method::Post, Method::Put, Method::Patch, Method::Delete];
    let mut request = Request::from_url(methods.into_iter().find(|known| known.as_str() == method)?, url)
        .with_body(header("content-type").unwrap_or_default(), body)
        .with_accept(header("accept")?);
    (request.user_agent, request.if_none_match) = (header("user-agent")?.into(), header("if-none-match"));
    Some(Seen {
        request,
        authorization: header("authorization").unwrap_or_default(),
        impersonation: head.iter().filter_map(|line| line.strip_prefix("impersonate-")).map(str::to_owned).collect(),
        has_certificate: false,
        code: 0,
    })
}

fn written(response: Response) -> Vec<u8> {
    let headers: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let body = response.body.into_bytes();
    [format!("HTTP/1.1 {} \r\n{headers}content-length: {}\r\n\r\n", response.code, body.len()).as_bytes(), &body]
        .concat()
}
