//! Opens a connection: directly or through a proxy, and then with TLS if the URL asks for it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http::header::PROXY_AUTHORIZATION;
use http::{HeaderName, HeaderValue, Uri};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::TlsConnector;
use tower::{Service, ServiceExt, service_fn};

use super::address::Address;
use super::credentials::basic;
use super::proxy::Proxies;

/// How long connecting may take, and how long a silent connection is left before it is probed.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Connector {
    pub(super) tls: Arc<ClientConfig>,
    /// The name that a certificate must bear, in place of the host's. As in client-go, it holds for a proxy too.
    pub(super) server_name: Option<ServerName<'static>>,
    pub(super) proxies: Proxies,
}

type Opening<T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send>>;

impl Service<Uri> for Connector {
    type Response = TokioIo<Stream>;
    type Error = io::Error;
    type Future = Opening<TokioIo<Stream>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connector = self.clone();
        Box::pin(async move {
            let target = Address::of(uri).ok_or(io::ErrorKind::InvalidInput)?;
            let opened = tokio::time::timeout(PATIENCE, connector.open(&target)).await;
            opened.unwrap_or(Err(io::ErrorKind::TimedOut.into())).map(TokioIo::new)
        })
    }
}

/// Whether a proxy is handed each request for the target, and does not merely pass bytes on.
fn forwards(proxy: &Address, target: &Address) -> bool {
    !target.is_tls() && proxy.scheme().starts_with("http")
}

/// The header for a proxy that forwards, and has a user in its URL.
pub(super) fn proxy_authorization(proxy: Option<&Address>, target: &Address) -> Option<(HeaderName, HeaderValue)> {
    let (user, password) = proxy.filter(|proxy| forwards(proxy, target))?.user()?;
    Some((PROXY_AUTHORIZATION, basic(&user, &password)))
}

impl Connector {
    async fn open(&self, target: &Address) -> io::Result<Stream> {
        let (io, is_forwarded) = match self.proxies.towards(target).map_err(io::Error::other)? {
            None => (self.direct(target).await?, false),
            Some(proxy) if forwards(&proxy, target) => (self.direct(&proxy).await?, true),
            Some(proxy) => (self.secured(self.tunnel(&proxy, target).await?, target).await?, false),
        };
        Ok(Stream { io, is_forwarded })
    }

    async fn direct(&self, address: &Address) -> io::Result<Box<dyn Io>> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(PATIENCE));
        let stream = tcp.oneshot(address.socket()).await.map_err(|cause| root(&cause))?;
        self.secured(Box::new(stream.into_inner()), address).await
    }

    async fn tunnel(&self, proxy: &Address, target: &Address) -> io::Result<Box<dyn Io>> {
        let mut stream = Some(TokioIo::new(self.direct(proxy).await?));
        let opened = service_fn(move |_| std::future::ready(stream.take().ok_or(io::Error::other("no connection"))));
        let stream = if proxy.scheme().starts_with("http") {
            let mut tunnel = Tunnel::new(proxy.socket(), opened);
            if let Some((user, password)) = proxy.user() {
                tunnel = tunnel.with_auth(basic(&user, &password));
            }
            tunnel.call(target.socket()).await.map_err(|cause| root(&cause))?
        } else {
            let mut socks = SocksV5::new(proxy.socket(), opened);
            if let Some((user, password)) = proxy.user() {
                socks = socks.with_auth(user, password);
            }
            socks.call(target.socket()).await.map_err(|cause| root(&cause))?
        };
        Ok(stream.into_inner())
    }

    async fn secured(&self, stream: Box<dyn Io>, address: &Address) -> io::Result<Box<dyn Io>> {
        if !address.is_tls() {
            return Ok(stream);
        }
        let name = self.server_name.clone().map_or_else(|| address.host().to_owned().try_into(), Ok);
        Ok(Box::new(TlsConnector::from(self.tls.clone()).connect(name.map_err(io::Error::other)?, stream).await?))
    }
}

/// The innermost cause, which says most.
pub(super) fn root(error: &(dyn std::error::Error + 'static)) -> io::Error {
    let causes = std::iter::successors(Some(error), |cause| cause.source());
    io::Error::other(causes.last().unwrap_or(error).to_string())
}

trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(super) struct Stream {
    io: Box<dyn Io>,
    is_forwarded: bool,
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_forwarded)
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(context)
    }
}
