//! Why a cluster gave no answer, in plain words that hold no secret.

use std::error::Error;

use http::Uri;
use kube::client::AuthError;

pub(super) enum Trouble {
    /// Nothing was sent, for this reason.
    Unreachable(String),
    /// The connection broke after the request may have been sent.
    Dropped,
    TimedOut,
    Unauthorized,
    /// The request or its credentials could not be put together, for this reason.
    Unsendable(String),
}

impl Trouble {
    pub(super) fn told(&self, server: &str, writes: bool) -> String {
        let doubt = if writes { "; the write may or may not have been made" } else { "" };
        match self {
            Trouble::Unreachable(cause) => format!("cannot reach the cluster at {server}: {cause}"),
            Trouble::Dropped => format!("the cluster at {server} dropped the connection before it had answered{doubt}"),
            Trouble::TimedOut => format!("the cluster at {server} did not answer within --request-timeout{doubt}"),
            Trouble::Unauthorized => {
                format!("the cluster at {server} refuses the kubeconfig's credentials; they may have expired")
            }
            Trouble::Unsendable(cause) => cause.clone(),
        }
    }
}

impl From<kube::Error> for Trouble {
    fn from(error: kube::Error) -> Trouble {
        let causes = || std::iter::successors(Some(&error as &(dyn Error + 'static)), |&cause| cause.source());
        if let Some(auth) = causes().find_map(|cause| cause.downcast_ref::<AuthError>()) {
            return Trouble::Unsendable(format!("cannot get the kubeconfig's credentials: {}", of_credentials(auth)));
        }
        let client = causes().find_map(|cause| cause.downcast_ref::<hyper_util::client::legacy::Error>());
        let root = causes().last().map(ToString::to_string).unwrap_or_default();
        match &error {
            _ if client.is_some_and(|client| client.is_connect()) => Trouble::Unreachable(root),
            kube::Error::Service(_) | kube::Error::HyperError(_) => Trouble::Dropped,
            kube::Error::ProxyProtocolUnsupported { proxy_url } => {
                Trouble::Unsendable(format!("the proxy {} is not http, https or socks5", without_password(proxy_url)))
            }
            kube::Error::InferKubeconfig(cause) => {
                Trouble::Unsendable(format!("the kubeconfig cannot be used: {cause}"))
            }
            _ => Trouble::Unsendable(format!("the kubeconfig cannot be used: {error}")),
        }
    }
}

/// What a credential plug-in printed is left out, since it may be a token.
fn of_credentials(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecRun { cmd, out } => format!("the program {cmd:?} failed with {}", out.status),
        AuthError::AuthExecStart(cause) => format!("the program in `exec` cannot be started: {cause}"),
        AuthError::AuthExecParse(_) => "the program in `exec` printed no ExecCredential".to_owned(),
        AuthError::AuthExec(_) | AuthError::ParseTokenKey(_) => "the auth provider gave no token".to_owned(),
        other => other.to_string(),
    }
}

pub(super) fn without_password(url: &Uri) -> String {
    let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
    format!("{}://{host}{}", url.scheme_str().unwrap_or("https"), url.path().trim_end_matches('/'))
}
