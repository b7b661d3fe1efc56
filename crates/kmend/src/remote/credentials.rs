//! Who the cluster is told that the user is: the kubeconfig's credentials, and whom to impersonate.

use std::fs;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, HeaderValue};
use jiff::Timestamp;
use kmend_client::Error;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::sign::CertifiedKey;

use super::address::Address;
use super::kubeconfig::{AuthProvider, User};
use super::tls;

#[derive(Clone, Default)]
pub(super) struct Credentials {
    pub(super) authorization: Option<HeaderValue>,
    pub(super) certificate: Option<Arc<CertifiedKey>>,
    pub(super) expires: Option<Timestamp>,
}

impl Credentials {
    /// Those that are written in the kubeconfig, or in the files that it names.
    pub(super) fn written(user: &User, server: &Address) -> Result<Credentials, Error> {
        let token = token(user)?;
        let has_password = !user.username.is_empty() || !user.password.is_empty();
        let authorization = match (server.user(), &user.auth_provider) {
            _ if has_password && !token.is_empty() => {
                return Err(Error::new("the kubeconfig's user has both a token and a password").with_hint("keep one"));
            }
            (Some((name, password)), _) => Some(basic(&name, &password)),
            _ if has_password => Some(basic(&user.username, &user.password)),
            _ if !token.is_empty() => {
                Some(bearer(&token).map_err(|fault| Error::new(format!("the kubeconfig's {fault}")))?)
            }
            (None, Some(provider)) => Some(provided(provider)?),
            (None, None) => None,
        };
        let certificate = user.certificate()?.map(|certificate| {
            let key =
                user.key()?.ok_or_else(|| Error::new("the kubeconfig has a client-certificate but no client-key"))?;
            tls::client_certificate(&certificate, &key)
                .map_err(|fault| Error::new(format!("the kubeconfig cannot be used: {fault}")))
        });
        Ok(Credentials { authorization, certificate: certificate.transpose()?, expires: None })
    }

    pub(super) fn are_absent(&self) -> bool {
        self.authorization.is_none() && self.certificate.is_none()
    }
}

/// The file's token outranks the one in place, which stands in if the file is missing or empty.
fn token(user: &User) -> Result<String, Error> {
    let file = &user.token_file;
    if file.as_os_str().is_empty() {
        return Ok(user.token.clone());
    }
    match fs::read_to_string(file) {
        Ok(token) if !token.trim().is_empty() => Ok(token.trim().to_owned()),
        _ if !user.token.is_empty() => Ok(user.token.clone()),
        Ok(_) => Err(Error::new(format!("the token file {file:?} is empty"))),
        Err(cause) => Err(Error::new(format!("cannot read the token file {file:?}: {cause}"))),
    }
}

/// kubectl has only the `oidc` provider left. Its token is used as it stands, and is not refreshed.
fn provided(provider: &AuthProvider) -> Result<HeaderValue, Error> {
    let fault = match provider.config.get("id-token").filter(|token| !token.is_empty()) {
        _ if provider.name != "oidc" => format!("auth-provider {:?} is not supported", provider.name),
        None => "auth-provider has no id-token".to_owned(),
        Some(token) => return bearer(token).map_err(|fault| Error::new(format!("the kubeconfig's {fault}"))),
    };
    Err(Error::new(format!("the kubeconfig's {fault}")).with_hint("log in with a credential program, in `exec`"))
}

pub(super) fn bearer(token: &str) -> Result<HeaderValue, &'static str> {
    let header = HeaderValue::try_from(format!("Bearer {token}"));
    header.map(sensitive).map_err(|_| "token has a line break or a control character")
}

pub(super) fn basic(user: &str, password: &str) -> HeaderValue {
    let header = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))));
    sensitive(header.expect("a header can hold any base64"))
}

fn sensitive(mut header: HeaderValue) -> HeaderValue {
    header.set_sensitive(true);
    header
}

/// The `Impersonate-*` headers.
pub(super) fn impersonation(user: &User) -> Result<HeaderMap, Error> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    let single = [("user", &user.as_user), ("uid", &user.as_uid)].into_iter().filter(|(_, value)| !value.is_empty());
    let named = single.chain(user.as_groups.iter().map(|group| ("group", group)));
    let extra = user.as_user_extra.iter().flat_map(|(key, values)| {
        values.iter().map(move |value| (format!("extra-{}", utf8_percent_encode(key, ESCAPED)), value))
    });
    let mut headers = HeaderMap::new();
    for (name, value) in named.map(|(name, value)| (name.to_owned(), value)).chain(extra) {
        let header = HeaderName::try_from(format!("impersonate-{name}"))
            .ok()
            .zip(HeaderValue::from_bytes(value.as_bytes()).ok());
        // A server trims a header, and takes an empty user for none.
        let header = header.filter(|_| name != "user" || !value.trim().is_empty());
        let (name, value) = header.ok_or_else(|| Error::new(format!("cannot impersonate the {name} {value:?}")))?;
        headers.append(name, value);
    }
    if user.as_user.is_empty() && !headers.is_empty() {
        return Err(Error::new("a group, a UID or extra fields can be impersonated only with a user")
            .with_hint("give --as USER, or set `as` in the kubeconfig"));
    }
    Ok(headers)
}
