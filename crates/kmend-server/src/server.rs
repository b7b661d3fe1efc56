//! The service on a socket.

use std::fmt;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::activity::Activity;
use crate::connection::{Connection, Stop};
use crate::credentials::{Credentials, Given};
use crate::error::Error;
use crate::repoll::repolling;
use crate::service::Service;

/// Further clients wait until one of these leaves.
const MOST_CONNECTIONS: usize = 4096;

const USUAL_IDLE: Duration = Duration::from_secs(90);
const LONGEST_IDLE: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// How long requests under way have to finish, once the server is to stop.
const GRACE: Duration = Duration::from_secs(1);

/// The pause after a connection could not be taken, as when no file descriptor is left.
const BREATHER: Duration = Duration::from_millis(50);

/// How often the log is told that clients are kept waiting.
const COMPLAIN_EVERY: Duration = Duration::from_secs(60);

type Log = Box<dyn Fn(&str) + Send + Sync>;

/// A [`Service`] behind TLS and credentials, in HTTP/1.1 and HTTP/2.
///
/// ```
/// use kmend_server::{Server, Service};
/// use kube::config::{Config, KubeConfigOptions};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let server = Server::bind("127.0.0.1:0".parse()?, Service::in_memory()).await?;
/// let kubeconfig = serde_json::from_value(server.kubeconfig())?;
/// tokio::spawn(server.run(std::future::pending()));
///
/// let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
/// assert_eq!(kube::Client::try_from(config)?.apiserver_version().await?.major, "1");
/// # Ok(())
/// # }
/// ```
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    service: Service,
    credentials: Arc<Credentials>,
    idle_timeout: Duration,
    log: Log,
}

/// How a [`Server`] proves itself, and whom it lets in besides the admin and service accounts.
///
/// What is not a matter of TLS is set on [`Api::builder`](kmend_api::Api::builder): the authorization mode, and the
/// issuer and key of service-account tokens.
#[must_use]
pub struct ServerBuilder(Given);

impl ServerBuilder {
    /// Serves this chain of certificates with this key, both as PEM, in place of fresh ones.
    pub fn serving_certificate(mut self, chain: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> ServerBuilder {
        self.0.serving = Some((chain.into(), key.into()));
        self
    }

    /// Lets in the holders of certificates that these authorities, given as PEM, have signed. A certificate's common
    /// name is the user's name, and each organization a group.
    pub fn client_ca(mut self, authorities: impl Into<Vec<u8>>) -> ServerBuilder {
        self.0.client_authorities = Some(authorities.into());
        self
    }

    /// Whether a request without credentials is one of `system:anonymous`, and not a 401. RBAC lets that user read the
    /// health routes and `/version`. Without RBAC, anybody who can connect may do everything.
    pub fn anonymous(mut self, is_allowed: bool) -> ServerBuilder {
        self.0.allows_anonymous = is_allowed;
        self
    }

    /// See [`Server::bind`].
    pub async fn bind(self, address: SocketAddr, service: Service) -> Result<Server, Error> {
        let refused = |cause| Error::Listen { address, cause };
        let listener = TcpListener::bind(address).await.map_err(refused)?;
        let mut address = listener.local_addr().map_err(refused)?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        let credentials = Arc::new(Credentials::new(address.ip(), self.0, &service)?);
        Ok(Server { listener, address, service, credentials, idle_timeout: USUAL_IDLE, log: Box::new(|_| ()) })
    }
}

impl Server {
    /// Listens, with a fresh certificate and token. Port 0 takes a free one. Clients can connect from now on, and are
    /// answered once the server [runs](Server::run).
    pub async fn bind(address: SocketAddr, service: Service) -> Result<Server, Error> {
        Server::builder().bind(address, service).await
    }

    /// Starts to set up a server with other certificates, or one that takes anonymous requests.
    pub fn builder() -> ServerBuilder {
        ServerBuilder(Given::default())
    }

    /// Sets how long a client may go without asking or reading before its connection is closed. It is 90 seconds
    /// otherwise. A watch that waits for events is not idle.
    pub fn with_idle_timeout(self, timeout: Duration) -> Server {
        Server { idle_timeout: timeout.min(LONGEST_IDLE), ..self }
    }

    /// Has `log` told, at most once a minute, when new clients must wait: for one of the 4,096 connections, or for want
    /// of file descriptors.
    pub fn with_log(self, log: impl Fn(&str) + Send + Sync + 'static) -> Server {
        Server { log: Box::new(log), ..self }
    }

    /// Where clients find it, such as `https://127.0.0.1:40312`.
    pub fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    /// The admin's bearer token.
    pub fn token(&self) -> &str {
        &self.credentials.token
    }

    /// The certificate that clients are to trust, as PEM.
    pub fn certificate_authority(&self) -> &str {
        &self.credentials.authority
    }

    /// A kubeconfig with all three, and the admin's client certificate. Its one cluster, user and context are named
    /// `kmend`.
    pub fn kubeconfig(&self) -> Value {
        let authority = BASE64_STANDARD.encode(self.certificate_authority());
        let (certificate, key) = &self.credentials.client;
        let user = json!({
            "token": self.token(),
            "client-certificate-data": BASE64_STANDARD.encode(certificate.pem()),
            "client-key-data": BASE64_STANDARD.encode(key.serialize_pem()),
        });
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "kmend", "cluster": {"server": self.url(), "certificate-authority-data": authority}}],
            "users": [{"name": "kmend", "user": user}],
            "contexts": [{"name": "kmend", "context": {"cluster": "kmend", "user": "kmend"}}],
            "current-context": "kmend",
        })
    }

    /// Serves until `shutdown` ends. Then it ends every watch, and gives requests under way a second to finish.
    pub async fn run(self, shutdown: impl Future<Output = ()>) {
        let Server { listener, service, credentials, idle_timeout, log, .. } = self;
        let (running, stop) = watch::channel(());
        let (mut shutdown, mut connections) = (pin!(shutdown), JoinSet::new());
        let mut complained: Option<Instant> = None;
        let mut complain = |open: usize, cause: &dyn fmt::Display| {
            if complained.is_none_or(|last| last.elapsed() >= COMPLAIN_EVERY) {
                complained = Some(Instant::now());
                log(&format!("new clients must wait until one of the {open} open connections closes: {cause}"));
            }
        };
        loop {
            if connections.len() >= MOST_CONNECTIONS {
                complain(connections.len(), &"the server takes no more at once");
            }
            let accepted = tokio::select! {
                () = &mut shutdown => break,
                Some(_) = connections.join_next() => continue,
                accepted = listener.accept(), if connections.len() < MOST_CONNECTIONS => accepted,
            };
            let socket = match accepted {
                Ok((socket, _)) => socket,
                // That client has given up.
                Err(cause) if matches!(cause.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {
                    continue;
                }
                Err(cause) => {
                    complain(connections.len(), &cause);
                    tokio::time::sleep(BREATHER).await;
                    continue;
                }
            };
            let (service, credentials, stop) = (service.clone(), Arc::clone(&credentials), Stop(stop.clone()));
            let activity = Activity::new(idle_timeout);
            connections.spawn(repolling(Connection { service, credentials, stop, activity }.serve(socket)));
        }
        drop((listener, running));
        let _ = tokio::time::timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await;
    }
}

/// The token is left out.
impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

/// The keys are left out.
impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder").finish_non_exhaustive()
    }
}
