//! Which redirects are followed. Go's client follows them all, with the credentials, and turns some writes into reads.

use iri_string::types::{UriAbsoluteStr, UriReferenceStr};
use kmend_api::{Method, Request, Response};

use super::address::Address;
use super::trouble::Trouble;

/// How many requests one chain of redirects may take.
pub(super) const LONGEST_CHAIN: usize = 10;

/// Where the request goes next, after `from` has answered it. `None` if the answer is final.
pub(super) fn next(request: &Request, from: &Address, response: &Response) -> Result<Option<Address>, Trouble> {
    let (code, location) = (response.code, response.headers.iter().find(|(name, _)| name == "location"));
    // A 301 for a document's hash says that the hash is stale, which the cache must learn.
    let is_redirect = is_redirect(code) && !(code == 301 && request.param("hash").is_some());
    let Some((_, location)) = location.filter(|_| is_redirect) else { return Ok(None) };
    let to = resolve(from, location).ok_or_else(|| Trouble::Misdirected("to something that is no HTTP URL".into()))?;
    let drops_dry_run = request.param("dryRun").is_some() && !to.query().split('&').any(|pair| pair == "dryRun=All");
    let objection = match request.method {
        _ if from.is_tls() && !to.is_tls() => "which is not encrypted".to_owned(),
        Method::Get => return Ok(Some(to)),
        _ if code < 307 => format!("with a {code}, which would turn the write into a read"),
        _ if drops_dry_run => "which would turn the dry run into a write".to_owned(),
        _ => return Ok(Some(to)),
    };
    Err(Trouble::Misdirected(format!("to {to}, {objection}")))
}

pub(super) fn is_redirect(code: u16) -> bool {
    matches!(code, 301..=303 | 307 | 308)
}

/// The HTTP URL that a `Location` header means.
pub(super) fn resolve(from: &Address, location: &str) -> Option<Address> {
    let resolved = || {
        let url = from.url();
        let base = UriAbsoluteStr::new(url.split('?').next()?).ok()?;
        Some(UriReferenceStr::new(location).ok()?.resolve_against(base).to_string())
    };
    // Servers send back characters that RFC 3986 forbids, such as those of a label selector.
    let is_path = location.starts_with('/') && !location.starts_with("//");
    let url =
        resolved().unwrap_or_else(|| format!("{}{location}", if is_path { from.origin() } else { String::new() }));
    Address::parse(&url).filter(|to| matches!(to.scheme().as_str(), "http" | "https"))
}
