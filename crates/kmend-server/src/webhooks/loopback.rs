//! HTTPS to loopback, and to nowhere else. No name is looked up: each stands for this machine.

use std::collections::HashMap;
use std::convert::Infallible;
use std::error::Error;
use std::future::{Ready, ready};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::uri::Authority;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{CertificateError, ClientConfig};
use tower::util::ServiceFn;

use super::BoxError;
use crate::ca_bundle::{CaBundle, PROVIDER};

/// So many bundles keep their connections open.
const MOST_POOLS: usize = 64;
const IDLE: Duration = Duration::from_secs(30);

type Resolver = fn(Name) -> Ready<Result<std::array::IntoIter<SocketAddr, 2>, Infallible>>;
type Pool = Client<HttpsConnector<HttpConnector<ServiceFn<Resolver>>>, Full<Bytes>>;

/// A pool of connections for each `caBundle`, so that none is used under a bundle that it was not checked against.
#[derive(Default)]
pub(super) struct Loopback(Mutex<HashMap<Vec<u8>, Pool>>);

impl Loopback {
    /// The request's host must be a name, or have passed [`is_loopback`].
    pub(super) async fn send(
        &self,
        ca_bundle: &[u8],
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Incoming>, BoxError> {
        Ok(self.pool(ca_bundle)?.request(request.map(Full::new)).await?)
    }

    fn pool(&self, ca_bundle: &[u8]) -> Result<Pool, BoxError> {
        let mut pools = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = pools.get(ca_bundle) {
            return Ok(pool.clone());
        }
        let trusted = CaBundle::new(ca_bundle)
            .ok_or("x509: certificate signed by unknown authority: the caBundle holds no certificate")?;
        let tls = ClientConfig::builder_with_provider(PROVIDER.clone()).with_safe_default_protocol_versions()?;
        let tls = tls.dangerous().with_custom_certificate_verifier(Arc::new(trusted)).with_no_client_auth();
        let resolver: Resolver =
            |_| ready(Ok([(Ipv4Addr::LOCALHOST, 0).into(), (Ipv6Addr::LOCALHOST, 0).into()].into_iter()));
        let mut tcp = HttpConnector::new_with_resolver(tower::service_fn(resolver));
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let connector =
            HttpsConnectorBuilder::new().with_tls_config(tls).https_only().enable_http1().wrap_connector(tcp);
        let pool = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE)
            .build(connector);
        if pools.len() == MOST_POOLS {
            pools.clear();
        }
        pools.insert(ca_bundle.to_owned(), pool.clone());
        Ok(pool)
    }
}

/// Whether a URL's host, with or without a port, is `localhost` or a loopback address.
pub(super) fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_start_matches('[').trim_end_matches(']');
        host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

/// The innermost cause of a failed call. The usual ones get Go's words, which tests look for.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    let system = error.downcast_ref::<io::Error>();
    if let Some(inner) = system.and_then(io::Error::get_ref).map(|inner| inner as &dyn Error).or(error.source()) {
        return describe(inner);
    }
    match (system.map(io::Error::kind), error.downcast_ref()) {
        (Some(io::ErrorKind::ConnectionRefused), _) => "connect: connection refused".to_owned(),
        (_, Some(rustls::Error::InvalidCertificate(fault))) => match fault {
            CertificateError::UnknownIssuer | CertificateError::BadSignature | CertificateError::Other(_) => {
                "tls: failed to verify certificate: x509: certificate signed by unknown authority".to_owned()
            }
            fault => format!("tls: failed to verify certificate: x509: {fault}"),
        },
        _ => error.to_string(),
    }
}
