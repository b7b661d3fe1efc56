//! URLs, IP addresses and ranges of them.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Cost, Function};
use crate::cel::value::{Entries, Key, NO_OVERLOAD, Outcome, Val};
use crate::go::Quoted;
use crate::go::url::{Url, check_escapes, unescape};

const IS: &str = "(string) -> bool";
const OF_URL: &str = "URL.() -> string";
const OF_IP: &str = "IP.() -> bool";

pub(super) const ALL: &[Function] = &[
    ("isURL", IS, Cost::Unit, |a| Ok(Url::parse_absolute(a[0].text()?).is_ok().into())),
    ("url", "(string) -> URL", Cost::Copy, |a| {
        let url = Url::parse_absolute(a[0].text()?).and(Url::parse(a[0].text()?));
        Ok(Val::Url(url.map_err(|problem| format!("URL parse error during conversion from string: {problem}"))?.into()))
    }),
    ("getScheme", OF_URL, Cost::Unit, |a| Ok(a[0].url()?.scheme.clone().into())),
    ("getHost", OF_URL, Cost::Unit, |a| Ok(unescape(&a[0].url()?.host).into())),
    ("getHostname", OF_URL, Cost::Unit, |a| {
        Ok(unescape(split_port(&a[0].url()?.host).0.trim_matches(['[', ']'])).into())
    }),
    ("getPort", OF_URL, Cost::Unit, |a| Ok(split_port(&a[0].url()?.host).1.to_owned().into())),
    ("getEscapedPath", OF_URL, Cost::Unit, |a| Ok(escaped_path(&a[0].url()?.path).into())),
    ("getQuery", "URL.() -> map(string, list(string))", Cost::Unit, |a| Ok(query(&a[0].url()?.query))),
    ("isIP", IS, Cost::Scan(1), |a| Ok(address(a[0].text()?).is_ok().into())),
    ("ip", "(string) -> IP", Cost::Scan(1), |a| Ok(address(a[0].text()?)?.into())),
    ("ip.isCanonical", IS, Cost::Scan(2), |a| Ok((address(a[0].text()?)?.to_string() == a[0].text()?).into())),
    ("family", "IP.() -> int", Cost::Unit, |a| Ok(Val::Int(if a[0].ip()?.is_ipv4() { 4 } else { 6 }))),
    ("isUnspecified", OF_IP, Cost::Unit, |a| Ok(a[0].ip()?.is_unspecified().into())),
    ("isLoopback", OF_IP, Cost::Unit, |a| Ok(a[0].ip()?.is_loopback().into())),
    ("isLinkLocalUnicast", OF_IP, Cost::Unit, |a| Ok(is_link_local(a[0].ip()?).into())),
    ("isLinkLocalMulticast", OF_IP, Cost::Unit, |a| {
        Ok(Val::Bool(match a[0].ip()? {
            IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }))
    }),
    ("isGlobalUnicast", OF_IP, Cost::Unit, |a| {
        let ip = a[0].ip()?;
        Ok((!(ip.is_unspecified()
            || ip.is_loopback()
            || ip.is_multicast()
            || is_link_local(ip)
            || ip == IpAddr::from([255; 4])))
        .into())
    }),
    ("isCIDR", IS, Cost::Scan(1), |a| Ok(range(a[0].text()?).is_ok().into())),
    ("cidr", "(string) -> CIDR", Cost::Scan(1), |a| Ok(range(a[0].text()?)?.into())),
    ("ip", "CIDR.() -> IP", Cost::Unit, |a| Ok(a[0].cidr()?.addr().into())),
    ("masked", "CIDR.() -> CIDR", Cost::Unit, |a| Ok(a[0].cidr()?.trunc().into())),
    ("prefixLength", "CIDR.() -> int", Cost::Unit, |a| Ok(Val::Int(a[0].cidr()?.prefix_len().into()))),
    ("containsIP", "CIDR.(IP) -> bool", Cost::Fixed { cost: 4, parses: false }, |a| contains(&a[0], a[1].ip()?.into())),
    ("containsIP", "CIDR.(string) -> bool", Cost::Fixed { cost: 4, parses: true }, |a| {
        contains(&a[0], address(a[1].text()?).map_err(|_| NO_OVERLOAD)?.into())
    }),
    ("containsCIDR", "CIDR.(CIDR) -> bool", Cost::Fixed { cost: 7, parses: false }, |a| contains(&a[0], a[1].cidr()?)),
    ("containsCIDR", "CIDR.(string) -> bool", Cost::Fixed { cost: 7, parses: true }, |a| {
        contains(&a[0], range(a[1].text()?)?)
    }),
];

fn split_port(host: &str) -> (&str, &str) {
    host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((host, ""))
}

/// A path as it was written, or escaped afresh if it has a character that must be.
fn escaped_path(path: &str) -> String {
    const ESCAPED: AsciiSet = {
        let (mut set, mut kept) = (NON_ALPHANUMERIC.add(b' '), b"-_.~$&+,/:;=@".as_slice());
        while let [sign, rest @ ..] = kept {
            (set, kept) = (set.remove(*sign), rest);
        }
        set
    };
    let is_fit = path.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.~$&+,/:;=@!'()*[]%".contains(letter));
    if is_fit { path.to_owned() } else { utf8_percent_encode(&unescape(path), &ESCAPED).collect() }
}

/// A query's values by name. A pair with a semicolon or a bad escape is skipped.
fn query<'a>(text: &str) -> Val<'a> {
    let mut values = BTreeMap::<String, Vec<Val>>::new();
    let pairs = text.split('&').filter(|pair| !pair.contains(';') && check_escapes(pair).is_ok());
    for (name, value) in pairs.flat_map(|pair| form_urlencoded::parse(pair.as_bytes())) {
        values.entry(name.into_owned()).or_default().push(value.into_owned().into());
    }
    let entry = |(name, values): (String, Vec<Val<'a>>)| {
        (Key::Text(name.as_str().into()), (name.into(), Val::from_iter(values)))
    };
    values.into_iter().map(entry).collect::<Entries>().into()
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn contains<'a>(outer: &Val, inner: IpNet) -> Outcome<'a> {
    Ok(outer.cidr()?.contains(&inner).into())
}

/// The server names more reasons why an IPv6 address is none.
fn parse_address(text: &str) -> Result<IpAddr, String> {
    text.parse().map_err(|_| {
        let numbers: Vec<&str> = text.split('.').collect();
        let problem = match () {
            () if numbers.len() == 1 || !text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => {
                "unable to parse IP"
            }
            () if numbers.iter().any(|number| number.len() > 1 && number.starts_with('0')) => {
                "IPv4 field has octet with leading zero"
            }
            () if numbers.iter().any(|number| number.len() > 2 && number.parse::<u8>().is_err()) => {
                "IPv4 field has value >255"
            }
            () if numbers.len() > 4 => "IPv4 address too long",
            () => "IPv4 address too short",
        };
        format!("ParseAddr({}): {problem}", Quoted(text))
    })
}

fn unmapped(address: IpAddr, text: &str) -> Result<IpAddr, String> {
    if address.to_canonical() == address {
        Ok(address)
    } else {
        Err(format!("IPv4-mapped IPv6 address {} is not allowed", Quoted(text)))
    }
}

fn address(text: &str) -> Result<IpAddr, String> {
    let explain = |problem| format!("IP Address {} parse error during conversion from string: {problem}", Quoted(text));
    unmapped(parse_address(text).map_err(explain)?, text)
}

fn range(text: &str) -> Result<IpNet, String> {
    const UNREADABLE: &str = "network address parse error during conversion from string";
    let explain =
        |problem: String| format!("{UNREADABLE}: {UNREADABLE}: netip.ParsePrefix({}): {problem}", Quoted(text));
    let (address, bits) = text.rsplit_once('/').ok_or_else(|| explain("no '/'".to_owned()))?;
    let address = parse_address(address).map_err(explain)?;
    unmapped(address, text).map_err(|problem| format!("{UNREADABLE}: {problem}"))?;
    let length = bits.parse::<u32>().ok().filter(|length| length.to_string() == bits);
    let length = length.ok_or_else(|| explain(format!("bad bits after slash: {}", Quoted(bits))))?;
    IpNet::new(address, length.try_into().unwrap_or(u8::MAX))
        .map_err(|_| explain("prefix length out of range".to_owned()))
}
