//! A set of credentials with the connections that were opened under it, and their renewal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use http_body_util::Full;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jiff::Timestamp;
use kmend_client::Error;
use rustls::pki_types::ServerName;

use super::address::Address;
use super::connector::Connector;
use super::credentials::Credentials;
use super::exec::Program;
use super::kubeconfig::{Cluster, User};
use super::proxy::Proxies;
use super::tls::{self, Trust};

pub(super) struct Login {
    pub(super) credentials: Credentials,
    pub(super) client: Client<Connector, Full<Bytes>>,
    /// Whether the cluster has taken these credentials, and whether it has refused them since.
    was_accepted: AtomicBool,
    is_revoked: AtomicBool,
}

pub(super) struct Logins {
    dialer: Dialer,
    program: Option<Program>,
    /// The last failure of the program is kept, so that it does not run again for each request that follows.
    current: Mutex<Result<Arc<Login>, String>>,
    /// For any other host, to which the cluster may redirect.
    pub(super) anonymous: Arc<Login>,
}

/// How connections are opened, whoever logs in.
struct Dialer {
    trust: Arc<Trust>,
    server_name: Option<ServerName<'static>>,
    proxies: Proxies,
}

impl Logins {
    pub(super) fn new(server: &Address, proxies: &Proxies, cluster: &Cluster, user: User) -> Result<Logins, Error> {
        let server_name = Some(cluster.tls_server_name.clone()).filter(|name| server.is_tls() && !name.is_empty());
        let dialer = Dialer {
            trust: Arc::new(if server.is_tls() { Trust::of(cluster)? } else { Trust::System }),
            server_name: (server_name.map(ServerName::try_from).transpose())
                .map_err(|_| Error::new("the kubeconfig's tls-server-name is not a host name"))?,
            proxies: proxies.clone(),
        };
        // No credentials leave this machine in the clear.
        let is_direct = proxies.towards(server).map_err(Error::new)?.is_none();
        let user = if server.is_tls() || server.is_loopback() && is_direct { Some(user) } else { None };
        let written = user.as_ref().map(|user| Credentials::written(user, server)).transpose()?.unwrap_or_default();
        let exec = user.and_then(|user| user.exec).filter(|_| written.are_absent());
        let program = exec.map(|exec| Program::new(exec, cluster)).transpose()?;
        let first = program.as_ref().map_or(Ok(written), Program::run).and_then(|given| dialer.log_in(given));
        let anonymous = dialer.log_in(Credentials::default()).map_err(Error::new)?;
        Ok(Logins { current: Mutex::new(Ok(first.map_err(Error::new)?)), anonymous, dialer, program })
    }

    /// The credential program runs again only once what it gave has expired or been revoked.
    pub(super) fn current(&self) -> Result<Arc<Login>, String> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Ok(login), Some(program)) = (&*current, &self.program)
            && (login.is_revoked.load(Ordering::Relaxed)
                || login.credentials.expires.is_some_and(|end| end < Timestamp::now()))
        {
            *current = program.run().and_then(|given| self.dialer.log_in(given));
        }
        current.clone()
    }

    /// Notes the status that a login was answered with, and says whether new credentials may get a better one.
    pub(super) fn is_worth_renewing(&self, login: &Login, code: u16) -> bool {
        let was_accepted = login.was_accepted.fetch_or(code != 401, Ordering::Relaxed);
        let is_revoked = code == 401 && was_accepted && self.program.is_some();
        login.is_revoked.fetch_or(is_revoked, Ordering::Relaxed);
        is_revoked
    }
}

/// A login for any web server: no credentials, the system's trust, and the environment's proxies.
pub(super) fn for_the_web() -> Result<Arc<Login>, String> {
    let dialer = Dialer { trust: Arc::new(Trust::System), server_name: None, proxies: Proxies::FromEnvironment };
    dialer.log_in(Credentials::default())
}

impl Dialer {
    fn log_in(&self, credentials: Credentials) -> Result<Arc<Login>, String> {
        let tls =
            tls::config(self.trust.clone(), credentials.certificate.clone()).map_err(|cause| cause.to_string())?;
        let connector =
            Connector { tls: tls.into(), server_name: self.server_name.clone(), proxies: self.proxies.clone() };
        let client = Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector);
        Ok(Arc::new(Login { credentials, client, was_accepted: false.into(), is_revoked: false.into() }))
    }
}
