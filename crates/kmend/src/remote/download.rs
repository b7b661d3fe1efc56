//! `-f URL`. A download shares the connector with clusters, and nothing else: it reads no kubeconfig, and so has none
//! of their credentials.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http::header::{ACCEPT, AUTHORIZATION, LOCATION, USER_AGENT};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Incoming};
use kmend_client::{Error, Source};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::address::Address;
use super::connector::{self, root};
use super::login::{self, Login};
use super::proxy::Proxies;
use super::{credentials, redirect};
use crate::syntax;

const LARGEST: usize = 64 << 20;

/// How long one URL may take, with its redirects and tries.
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);

/// How often a server that is out of reach, or answers with a 5xx, is asked.
const TRIES: usize = 3;

/// What people leave unescaped in a URL, beside all that is not ASCII.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// Whether a value of `-f` is a URL.
pub(crate) fn is_url(path: &Path) -> bool {
    ["http://", "https://"].iter().any(|scheme| path.as_os_str().as_encoded_bytes().starts_with(scheme.as_bytes()))
}

/// A file on a web server.
pub(crate) struct Download {
    address: Address,
    timeout: Duration,
}

enum Failure {
    /// Another try may go better.
    Passing(String),
    Final(String),
}

impl Download {
    /// Checks the URL. An error does not repeat it, since any part of a broken one may be the password.
    pub(crate) fn of(url: &Path) -> Result<Download, Error> {
        let address = url.to_str().and_then(|url| Address::parse(&utf8_percent_encode(url, UNSENDABLE).to_string()));
        let address = address.ok_or_else(|| {
            Error::new("a URL after -f has no valid host and port")
                .with_hint("in a password, write , / ? # as %2C %2F %3F %23")
        })?;
        let timeout = match std::env::var("KMEND_URL_TIMEOUT").unwrap_or_default().as_str() {
            "" => USUAL_TIMEOUT,
            text => syntax::duration(text)
                .map_err(|cause| Error::new(format!("KMEND_URL_TIMEOUT is {text:?}, and {cause}")))?,
        };
        Ok(Download { address, timeout })
    }

    /// The file, whose name is the URL without its user, password and query.
    pub(crate) fn read(&self) -> Result<Arc<Source>, Error> {
        let failed = |cause: String| Error::new(format!("cannot download {}: {cause}", self.address));
        let login = login::for_the_web().map_err(failed)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| failed(cause.to_string()))?;
        let outcome = runtime.block_on(async { tokio::time::timeout(self.timeout, self.persist(&login)).await });
        // A look-up of a host's name that has outlived the timeout is not waited for.
        runtime.shutdown_background();
        match outcome {
            Ok(bytes) => Ok(Source::new(self.address.to_string(), bytes.map_err(failed)?)),
            Err(_) => Err(failed(format!("it takes longer than {:?}", self.timeout))
                .with_hint("KMEND_URL_TIMEOUT=10m allows more; or save the file first")),
        }
    }

    async fn persist(&self, login: &Login) -> Result<Bytes, String> {
        let mut tries = 1;
        loop {
            match self.follow(login).await {
                Err(Failure::Passing(_)) if tries < TRIES => tries += 1,
                Err(Failure::Passing(cause) | Failure::Final(cause)) => return Err(cause),
                Ok(bytes) => return Ok(bytes),
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn follow(&self, login: &Login) -> Result<Bytes, Failure> {
        let mut target = self.address.clone();
        for _ in 0..redirect::LONGEST_CHAIN {
            let (head, body) = self.get(login, &target).await?.into_parts();
            let location = head.headers.get(LOCATION).filter(|_| redirect::is_redirect(head.status.as_u16()));
            let Some(location) = location else { return content(head.status, body).await };
            target = match redirect::resolve(&target, &String::from_utf8_lossy(location.as_bytes())) {
                Some(next) if next.is_tls() || !target.is_tls() => next,
                Some(next) => return Err(Failure::Final(format!("it redirects to {next}, which is not encrypted"))),
                None => return Err(Failure::Final("it redirects to something that is no HTTP URL".into())),
            };
        }
        Err(Failure::Final(format!("it redirects {} times over", redirect::LONGEST_CHAIN)))
    }

    /// The user and password of the URL go only to its own scheme, host and port.
    async fn get(&self, login: &Login, target: &Address) -> Result<http::Response<Incoming>, Failure> {
        let proxy = Proxies::FromEnvironment.towards(target).map_err(Failure::Final)?;
        let request = http::Request::get(target.url()).header(USER_AGENT, concat!("kmend/", env!("CARGO_PKG_VERSION")));
        let mut request =
            request.header(ACCEPT, "*/*").body(Full::default()).map_err(|cause| Failure::Final(cause.to_string()))?;
        let is_own = target.has_origin_of(&self.address);
        let user = target.user().or_else(|| self.address.user().filter(|_| is_own));
        request
            .headers_mut()
            .extend(user.map(|(user, password)| (AUTHORIZATION, credentials::basic(&user, &password))));
        request.headers_mut().extend(connector::proxy_authorization(proxy.as_ref(), target));
        login.client.request(request).await.map_err(|cause| {
            let redirected = (!is_own).then(|| format!(", at its redirect to {}", target.origin()));
            let route: String =
                redirected.into_iter().chain(proxy.map(|proxy| format!(", through the proxy {proxy}"))).collect();
            Failure::Passing(format!("{}{route}", root(&cause)))
        })
    }
}

/// All of the body, or none of it.
async fn content(status: StatusCode, body: Incoming) -> Result<Bytes, Failure> {
    if status != StatusCode::OK {
        let failure = if status.is_server_error() { Failure::Passing } else { Failure::Final };
        return Err(failure(format!("the server answers {status}")));
    }
    let too_large = || Failure::Final(format!("it is larger than {} MiB; save the file first", LARGEST >> 20));
    if body.size_hint().lower() > LARGEST as u64 {
        return Err(too_large());
    }
    match Limited::new(body, LARGEST).collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(cause) if cause.is::<hyper::Error>() => Err(Failure::Final("the connection broke before the end".into())),
        Err(_) => Err(too_large()),
    }
}
