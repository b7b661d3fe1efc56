//! TLS, the token, both versions of HTTP, and how connections end.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http_body_util::{BodyExt, Empty};
use hyper_util::rt::{TokioExecutor, TokioIo};
use kmend_server::{Error, Server, Service};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::client::{Client, MAPS, bind};

/// What a client has been told of a running server.
struct Access {
    address: String,
    authority: String,
    token: String,
}

impl Access {
    fn run(server: Server) -> Access {
        let access = Access {
            address: server.url().replace("https://", ""),
            authority: server.certificate_authority().to_owned(),
            token: server.token().to_owned(),
        };
        tokio::spawn(server.run(pending()));
        access
    }

    async fn fresh() -> Access {
        Access::run(bind(Service::in_memory()).await)
    }

    async fn connect(&self, protocol: &str) -> std::io::Result<TlsStream<TcpStream>> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.authority.as_bytes()).unwrap()).unwrap();
        #[allow(deprecated, reason = "the server's own provider is the only one that is built in")]
        let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![protocol.into()];
        let socket = TcpStream::connect(&self.address).await?;
        TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), socket).await
    }

    /// All that the server sends until it closes the connection.
    async fn converse(&self, head: &str) -> String {
        let mut stream = self.connect("http/1.1").await.unwrap();
        stream.write_all(format!("{head}\r\nHost: localhost\r\n\r\n").as_bytes()).await.unwrap();
        let mut answer = Vec::new();
        // An idle connection is cut without TLS's farewell.
        let _ = stream.read_to_end(&mut answer).await;
        String::from_utf8(answer).unwrap()
    }
}

#[tokio::test]
async fn only_the_token_opens_the_door() {
    let (access, other) = (Access::fresh().await, Access::fresh().await);
    let token = &access.token;
    for (header, code) in [
        ("X-Nothing: here".to_owned(), 401),
        ("Authorization: Bearer".to_owned(), 401),
        (format!("Authorization: Bearer {}", other.token), 401),
        (format!("Authorization: Bearer {}", &token[..32]), 401),
        (format!("Authorization: Bearer {token}0"), 401),
        (format!("Authorization: Digest {token}"), 401),
        (format!("Authorization: Bearer {token}"), 200),
        (format!("Authorization: bearer {token}"), 200),
    ] {
        for path in ["/version", "/healthz", MAPS] {
            let answer = access.converse(&format!("GET {path} HTTP/1.1\r\nConnection: close\r\n{header}")).await;
            assert!(answer.starts_with(&format!("HTTP/1.1 {code} ")), "{header}: {answer}");
            assert_eq!(answer.contains(r#""reason":"Unauthorized""#), code == 401);
        }
    }
}

#[tokio::test]
async fn each_server_has_a_certificate_of_its_own() {
    let mistaken = Access { authority: Access::fresh().await.authority, ..Access::fresh().await };
    assert!(mistaken.connect("h2").await.unwrap_err().to_string().contains("invalid peer certificate"));
}

#[tokio::test]
async fn http2_carries_requests_beside_an_open_watch() {
    let access = Access::fresh().await;
    let stream = access.connect("h2").await.unwrap();
    assert_eq!(stream.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));
    let handshake = hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(stream));
    let (mut sender, connection) = handshake.await.unwrap();
    tokio::spawn(connection);
    let mut get = |path: &str| {
        let request = Request::get(format!("https://localhost{path}"));
        let request = request.header("authorization", format!("Bearer {}", access.token));
        sender.send_request(request.body(Empty::<Bytes>::new()).unwrap())
    };

    let watch = get(&format!("{MAPS}?watch=1")).await.unwrap();
    let health = get("/readyz").await.unwrap();
    assert_eq!((watch.status().as_u16(), health.version()), (200, http::Version::HTTP_2));
    assert_eq!(health.into_body().collect().await.unwrap().to_bytes(), "ok");
}

#[tokio::test]
async fn idle_connections_are_closed_but_a_quiet_watch_is_not() {
    let service = Service::in_memory();
    let server = bind(service.clone()).await.with_idle_timeout(Duration::from_secs(1));
    let client = Client::to(&server).await;
    let access = Access::run(server);
    let mut events = client.watch_maps("").await;

    let mut silent = TcpStream::connect(&access.address).await.unwrap();
    let kept_alive = access.converse(&format!("GET /readyz HTTP/1.1\r\nAuthorization: Bearer {}", access.token)).await;
    assert!(kept_alive.ends_with("\r\n\r\nok"), "{kept_alive}");
    assert_eq!(silent.read(&mut [0]).await.unwrap(), 0);

    Client::of(service).create_map("late").await;
    assert_eq!(events.next_brief().await, "ADDED late");
}

#[tokio::test]
async fn stopping_ends_watches_cleanly() {
    let server = bind(Service::in_memory()).await;
    let client = Client::to(&server).await;
    let (stop, stopped) = oneshot::channel();
    let running = tokio::spawn(server.run(async { stopped.await.unwrap() }));
    let mut events = client.watch_maps("").await;

    stop.send(()).unwrap();
    assert_eq!(events.next().await, None);
    running.await.unwrap();
}

#[tokio::test]
async fn an_address_in_use_is_an_error() {
    let address = Access::fresh().await.address;
    let error = Server::bind(address.parse().unwrap(), Service::in_memory()).await.unwrap_err();
    assert!(matches!(error, Error::Listen { .. }));
    assert!(error.to_string().starts_with(&format!("cannot listen on {address}: ")));
}
