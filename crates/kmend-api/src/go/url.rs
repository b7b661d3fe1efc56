//! URLs as the server reads them: split into their parts, and never normalised as the `url` crate's are.

use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;

use super::Quoted;

/// The parts of a URL, still escaped. An absent part is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Url {
    /// In lower case.
    pub(crate) scheme: String,
    pub(crate) user: Option<String>,
    /// With its port.
    pub(crate) host: String,
    pub(crate) path: String,
    pub(crate) query: String,
    pub(crate) fragment: String,
}

impl Url {
    /// Reads any URL, absolute or relative.
    pub(crate) fn parse(text: &str) -> Result<Url, String> {
        let (start, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = Url::split(start, false).map_err(|problem| explain(start, &problem))?;
        check_escapes(fragment).map_err(|problem| explain(text, &problem))?;
        Ok(Url { fragment: fragment.to_owned(), ..url })
    }

    /// Reads what a request may name: an absolute URL or an absolute path. A `#` is no different from a letter here.
    pub(crate) fn parse_absolute(text: &str) -> Result<Url, String> {
        Url::split(text, true).map_err(|problem| explain(text, &problem))
    }

    fn split(text: &str, must_be_absolute: bool) -> Result<Url, String> {
        if text.contains(|letter: char| letter.is_ascii_control()) {
            return Err("net/url: invalid control character in URL".to_owned());
        }
        let in_scheme = |letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter);
        let is_scheme = |name: &str| name.starts_with(char::is_alphabetic) && name.chars().all(in_scheme);
        let (scheme, rest) = text.split_once(':').filter(|(name, _)| is_scheme(name)).unwrap_or(("", text));
        let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Url { scheme: scheme.to_ascii_lowercase(), query: query.to_owned(), ..Url::default() };
        match path {
            _ if text.starts_with(':') => return Err("missing protocol scheme".to_owned()),
            _ if text == "*" || path.starts_with('/') => {}
            _ if !scheme.is_empty() => return Ok(url),
            _ if must_be_absolute && text.is_empty() => return Err("empty url".to_owned()),
            _ if must_be_absolute => return Err("invalid URI for request".to_owned()),
            _ if path.split('/').next().is_some_and(|first| first.contains(':')) => {
                return Err("first path segment in URL cannot contain colon".to_owned());
            }
            _ => {}
        }
        let may_have_host = !scheme.is_empty() || !must_be_absolute && !path.starts_with("///");
        if let Some(rest) = path.strip_prefix("//").filter(|_| may_have_host) {
            let authority;
            (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
            check_host(host)?;
            user.map_or(Ok(()), check_user)?;
            (url.user, url.host) = (user.map(str::to_owned), host.to_owned());
        }
        check_escapes(path)?;
        Ok(Url { path: path.to_owned(), ..url })
    }
}

/// A part of a URL with its escapes undone.
pub(crate) fn unescape(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

fn explain(text: &str, problem: &str) -> String {
    format!("parse {}: {problem}", Quoted(text))
}

pub(crate) fn check_escapes(part: &str) -> Result<(), String> {
    for (at, _) in part.match_indices('%') {
        let escape = &part[at..part.floor_char_boundary(at + 3)];
        if escape.len() < 3 || !escape.bytes().skip(1).all(|byte| byte.is_ascii_hexdigit()) {
            return Err(format!("invalid URL escape {}", Quoted(escape)));
        }
    }
    Ok(())
}

fn check_user(user: &str) -> Result<(), String> {
    if !user.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(letter)) {
        return Err("net/url: invalid userinfo".to_owned());
    }
    check_escapes(user)
}

fn check_host(host: &str) -> Result<(), String> {
    let bracketed =
        host.strip_prefix('[').map(|rest| rest.rsplit_once(']').ok_or("missing ']' in host")).transpose()?;
    let port = bracketed.map_or_else(|| host.rfind(':').map_or("", |at| &host[at..]), |(_, port)| port);
    if !port.is_empty() && !port.strip_prefix(':').is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(format!("invalid port {} after host", Quoted(port)));
    }
    let is_allowed = |letter: &char| letter.is_ascii_alphanumeric() || "-_.~!$&'()*+,;=:[]<>\"%".contains(*letter);
    if let Some(stray) = host.chars().filter(char::is_ascii).find(|letter| !is_allowed(letter)) {
        return Err(format!("invalid character {} in host name", Quoted(&stray.to_string())));
    }
    check_escapes(host)?;
    // Only what is beyond ASCII may be escaped, and the sign before an IPv6 zone.
    let mut escapes = host.match_indices('%').map(|(at, _)| &host[at..at + 3]);
    if let Some(escape) = escapes.find(|escape| *escape < "%8" && *escape != "%25") {
        return Err(format!("invalid URL escape {}", Quoted(escape)));
    }
    match bracketed.and_then(|(address, _)| address.split("%25").next()) {
        Some(address) if address.parse::<Ipv6Addr>().is_err() => Err("invalid IP-literal".to_owned()),
        _ => Ok(()),
    }
}
