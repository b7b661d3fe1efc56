//! Chooses the proxy for a URL, as client-go does: the kubeconfig's `proxy-url`, or else Go's `ProxyFromEnvironment`.

use kmend_client::Error;

use super::address::Address;
use super::no_proxy;

#[derive(Clone)]
pub(super) enum Proxies {
    /// It is used for every host, loopback too, whatever the environment says.
    Configured(Address),
    FromEnvironment,
}

impl Proxies {
    pub(super) fn new(proxy_url: &str) -> Result<Proxies, Error> {
        if proxy_url.is_empty() {
            return Ok(Proxies::FromEnvironment);
        }
        let proxy = Address::parse(proxy_url).ok_or_else(|| {
            Error::new("the kubeconfig's proxy-url is not a URL").with_hint("write it as http://HOST:PORT")
        })?;
        Ok(Proxies::Configured(proxy))
    }

    pub(super) fn towards(&self, target: &Address) -> Result<Option<Address>, String> {
        let proxy = match self {
            Proxies::Configured(proxy) => Some(proxy.clone()),
            Proxies::FromEnvironment => from_environment(target)?,
        };
        match proxy {
            Some(proxy) if !matches!(proxy.scheme().as_str(), "http" | "https" | "socks5" | "socks5h") => {
                Err(format!("the proxy {proxy} is not http, https or socks5"))
            }
            proxy => Ok(proxy),
        }
    }
}

fn from_environment(target: &Address) -> Result<Option<Address>, String> {
    let name = if target.is_tls() { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let is_exempt = target.is_loopback()
        || variable("NO_PROXY").is_some_and(|list| no_proxy::exempts(&list, target.host(), target.port()));
    let Some(value) = variable(name).filter(|_| !is_exempt) else { return Ok(None) };
    // A web server sets this variable from the `Proxy` header of whoever calls it.
    if !target.is_tls() && std::env::var_os("REQUEST_METHOD").is_some_and(|method| !method.is_empty()) {
        return Err("HTTP_PROXY is not trusted in a CGI program".to_owned());
    }
    Ok(Address::parse(&if value.contains("://") { value } else { format!("http://{value}") }))
}

/// The name in capitals comes first.
fn variable(name: &str) -> Option<String> {
    [name, &name.to_ascii_lowercase()].iter().find_map(|name| std::env::var(name).ok().filter(|text| !text.is_empty()))
}
