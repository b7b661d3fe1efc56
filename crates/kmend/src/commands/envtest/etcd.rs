//! kmend as `etcd`. It stores nothing itself: it says that it is healthy, and tells kmend's `kube-apiserver` which
//! folder to keep the objects in. So they last as long as that folder, as they do with the real pair.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{self, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use clap::Parser;
use http::{StatusCode, Uri};
use http_body_util::{BodyExt, Empty, Full, Limited};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use kmend_client::Error;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use super::flags::{IDLE_IN_ETCD, idle};
use crate::exit::Exit;
use crate::syntax::Switch;

const STORAGE_ROUTE: &str = "/kmend/storage";
const PATIENCE: Duration = Duration::from_secs(5);
const LARGEST_ANSWER: usize = 64 << 10;

/// kmend in the place of etcd, for envtest. Only kmend's kube-apiserver can use it
#[derive(Parser)]
#[command(name = "etcd", version, args_override_self = true, args = idle(IDLE_IN_ETCD))]
pub(super) struct Etcd {
    /// Where to answer /health: http://HOST:PORT, on loopback
    #[arg(long, value_name = "URL", default_value = "http://localhost:2379", value_parser = on_loopback)]
    listen_client_urls: SocketAddr,

    /// The folder of the objects
    #[arg(long, value_name = "DIR", default_value = "default.etcd")]
    data_dir: PathBuf,

    /// Do not wait for the disk. Only a crash of the machine can then lose writes
    #[arg(long, on_by_default = false)]
    unsafe_no_fsync: bool,
}

/// Where and how the objects are to be kept.
#[derive(Serialize, Deserialize)]
pub(super) struct Storage {
    pub(super) folder: PathBuf,
    pub(super) syncs: bool,
}

impl Etcd {
    /// It has nothing to tidy, so signals are left to end it.
    pub(super) fn run(self) -> Result<Exit, Error> {
        let folder = path::absolute(&self.data_dir).map_err(|cause| Error::new(format!("--data-dir: {cause}")))?;
        let storage = serde_json::to_vec(&Storage { folder: folder.join("kmend"), syncs: !self.unsafe_no_fsync })
            .map_err(|cause| Error::new(format!("--data-dir: {cause}")))?;
        let address = self.listen_client_urls;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let Err(cause) = runtime.and_then(|runtime| runtime.block_on(serve(address, storage.into())));
        Err(Error::new(format!("cannot listen on {address}: {cause}")))
    }
}

async fn serve(address: SocketAddr, storage: Bytes) -> std::io::Result<Infallible> {
    let listener = TcpListener::bind(address).await?;
    loop {
        let ((socket, _), storage) = (listener.accept().await?, storage.clone());
        let answer = service_fn(move |request: http::Request<_>| {
            let (status, body) = match request.uri().path() {
                "/health" => (StatusCode::OK, r#"{"health":"true","reason":""}"#.into()),
                "/livez" | "/readyz" => (StatusCode::OK, "ok\n".into()),
                STORAGE_ROUTE => (StatusCode::OK, storage.clone()),
                _ => (StatusCode::NOT_FOUND, "this is kmend, which has no etcd API\n".into()),
            };
            std::future::ready(http::Response::builder().status(status).body(Full::new(body)))
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), answer));
    }
}

/// Asks the etcd at this address, if it is kmend's.
pub(super) async fn storage(address: SocketAddr) -> Option<Storage> {
    let client = Client::builder(TokioExecutor::new()).build_http::<Empty<Bytes>>();
    let ask = async {
        let answer = client.get(format!("http://{address}{STORAGE_ROUTE}").parse().ok()?).await.ok()?;
        serde_json::from_slice(&Limited::new(answer.into_body(), LARGEST_ANSWER).collect().await.ok()?.to_bytes()).ok()
    };
    tokio::time::timeout(PATIENCE, ask).await.ok()?
}

/// The address in an etcd's URL. No name is looked up.
pub(super) fn on_loopback(url: &str) -> Result<SocketAddr, &'static str> {
    let url = url.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("http"));
    let address = url.and_then(|url| match url.host()? {
        "localhost" => Some((Ipv4Addr::LOCALHOST, url.port_u16()?).into()),
        _ => url.authority()?.as_str().parse::<SocketAddr>().ok(),
    });
    address.filter(|address| address.ip().is_loopback()).ok_or("must be one URL on loopback, as http://127.0.0.1:2379")
}
