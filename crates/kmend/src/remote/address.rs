//! The URL of a server or of a proxy.

use std::fmt;
use std::net::IpAddr;

use http::Uri;
use percent_encoding::percent_decode_str;

/// It shows as a URL without its user, password and query.
#[derive(Clone)]
pub(super) struct Address(Uri);

impl Address {
    /// `None` unless the text is a URL with a scheme, a host, and a port that is absent or a number.
    pub(super) fn parse(text: &str) -> Option<Address> {
        Address::of(text.parse().ok()?)
    }

    pub(super) fn of(uri: Uri) -> Option<Address> {
        let host = uri.scheme().and(uri.host()).filter(|host| !host.is_empty())?;
        let port = uri.authority()?.as_str().rsplit('@').next()?.strip_prefix(host)?;
        (matches!(port, "" | ":") || uri.port().is_some()).then_some(Address(uri))
    }

    pub(super) fn scheme(&self) -> String {
        self.0.scheme_str().unwrap_or_default().to_ascii_lowercase()
    }

    pub(super) fn is_tls(&self) -> bool {
        self.scheme() == "https"
    }

    /// A name, or an IP address without brackets.
    pub(super) fn host(&self) -> &str {
        self.0.host().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub(super) fn port(&self) -> u16 {
        self.0.port_u16().unwrap_or_else(|| match self.scheme().as_str() {
            "https" => 443,
            "http" => 80,
            _ => 1080,
        })
    }

    pub(super) fn is_loopback(&self) -> bool {
        self.host().eq_ignore_ascii_case("localhost")
            || self.host().parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
    }

    pub(super) fn has_origin_of(&self, other: &Address) -> bool {
        (self.scheme(), self.port()) == (other.scheme(), other.port()) && self.host().eq_ignore_ascii_case(other.host())
    }

    /// The user and the password that stand before the host.
    pub(super) fn user(&self) -> Option<(String, String)> {
        let (both, _) = self.0.authority()?.as_str().rsplit_once('@')?;
        let (user, password) = both.split_once(':').unwrap_or((both, ""));
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some((decoded(user), decoded(password)))
    }

    /// The host and the port, as a connector takes them.
    pub(super) fn socket(&self) -> Uri {
        let url = format!("http://{}:{}", self.0.host().unwrap_or_default(), self.port());
        url.parse().unwrap_or_else(|_| self.0.clone())
    }

    pub(super) fn query(&self) -> &str {
        self.0.query().unwrap_or_default()
    }

    /// The scheme, the host, and the port if one was written.
    pub(super) fn origin(&self) -> String {
        let port = self.0.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}", self.scheme(), self.0.host().unwrap_or_default())
    }

    /// The URL to ask for: all but the user and the password.
    pub(super) fn url(&self) -> String {
        format!("{}{}", self.origin(), self.0.path_and_query().map_or("/", |rest| rest.as_str()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin(), self.0.path().trim_end_matches('/'))
    }
}
