//! IP addresses and ranges.
//!
//! A newer field takes one spelling only. An older one, which Kubernetes calls *legacy*, takes lenient forms with a
//! warning, until the gate StrictIPCIDRValidation refuses those that programs read in different ways.

use std::collections::HashSet;
use std::net::IpAddr;

use ipnet::IpNet;
use kmend_merge::tree::Value;
use kmend_schema::Gate;

use crate::go::Quoted;
use crate::object::Read;
use crate::validation::{At, names};

/// An address in any lenient form. One that IPv6 maps from IPv4 counts as IPv4.
pub(crate) fn parse(text: &str) -> Option<IpAddr> {
    names::parse_ip(text).map(|address| address.to_canonical())
}

/// A range in any lenient form, with whatever bits it has beyond its prefix.
pub(crate) fn parse_range(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    let length: u8 = length.bytes().all(|byte| byte.is_ascii_digit()).then(|| length.parse().ok())??;
    let written = IpNet::new(names::parse_ip(address)?, length).ok()?;
    match written.addr().to_canonical() {
        IpAddr::V4(mapped) if written.addr().is_ipv6() && length >= 96 => IpNet::new(mapped.into(), length - 96).ok(),
        _ => Some(written),
    }
}

/// The name of an address's family.
pub(crate) fn family(address: IpAddr) -> &'static str {
    if address.is_ipv4() { "IPv4" } else { "IPv6" }
}

/// What a legacy field's address is held to.
pub(crate) fn legacy_address(place: At) -> names::Rule {
    if place.release().has(Gate::StrictIPCIDRValidation) { unambiguous } else { names::ip }
}

/// What a legacy field's range is held to.
pub(crate) fn legacy_range(place: At) -> names::Rule {
    if place.release().has(Gate::StrictIPCIDRValidation) { unambiguous_range } else { range }
}

/// The addresses or ranges that the stored object has in a legacy field. An update may keep them, in any order.
#[derive(Default)]
pub(crate) struct Stored<'a>(HashSet<&'a str>);

impl<'a> Stored<'a> {
    /// Those of a list of strings, or of structs that have an `ip`.
    pub(crate) fn of(list: At<'a>) -> Stored<'a> {
        list.old().into_iter().flat_map(Read::items).map(|item| item.get("ip").unwrap_or(item).text()).collect()
    }

    /// The rule for all texts but the stored ones.
    pub(crate) fn or(&self, rule: names::Rule) -> impl Fn(&str) -> Vec<String> + Copy {
        move |text| if self.0.contains(text) { Vec::new() } else { rule(text) }
    }
}

impl<'a> FromIterator<&'a str> for Stored<'a> {
    fn from_iter<Texts: IntoIterator<Item = &'a str>>(texts: Texts) -> Stored<'a> {
        Stored(texts.into_iter().collect())
    }
}

/// A range in any lenient form.
fn range(text: &str) -> Vec<String> {
    match parse_range(text) {
        Some(_) => Vec::new(),
        None => vec!["must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)".to_owned()],
    }
}

fn is_mapped(address: IpAddr) -> bool {
    address.to_canonical() != address
}

/// An address that every program reads in the same way.
fn unambiguous(text: &str) -> Vec<String> {
    match text.parse() {
        Ok(written) if is_mapped(written) => vec!["must not be an IPv4-mapped IPv6 address".to_owned()],
        Ok(_) => Vec::new(),
        Err(_) if parse(text).is_some() => vec!["must not have leading 0s".to_owned()],
        Err(_) => names::ip(text),
    }
}

/// A range that every program reads in the same way.
fn unambiguous_range(text: &str) -> Vec<String> {
    let problem = match written_range(text) {
        _ if parse_range(text).is_none() => return range(text),
        None => "must not have leading 0s in IP or prefix length",
        Some(written) if is_mapped(written.addr()) => "must not have an IPv4-mapped IPv6 address",
        Some(written) if written != written.trunc() => "must not have bits set beyond the prefix length",
        Some(_) => return Vec::new(),
    };
    vec![problem.to_owned()]
}

/// An address that may be spelt in one way only.
pub(crate) fn strict(text: &str) -> Vec<String> {
    match (parse(text), unambiguous(text)) {
        (Some(meant), problems) if problems.is_empty() => canonical(text, meant.to_string()),
        (_, problems) => problems,
    }
}

/// A range that may be spelt in one way only.
pub(crate) fn strict_range(text: &str) -> Vec<String> {
    match (parse_range(text), unambiguous_range(text)) {
        (Some(meant), problems) if problems.is_empty() => canonical(text, meant.to_string()),
        (_, problems) => problems,
    }
}

/// An address with the length of its network's prefix, spelt in the one proper way.
pub(crate) fn interface_address(text: &str) -> Vec<String> {
    match parse_range(text) {
        // The server takes 96 bits off the prefix of a mapped address, even if it has fewer.
        Some(meant) if is_mapped(meant.addr()) => {
            canonical(text, format!("{}/{}", meant.addr().to_canonical(), i32::from(meant.prefix_len()) - 96))
        }
        Some(meant) => canonical(text, meant.to_string()),
        None => vec!["must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)".to_owned()],
    }
}

/// A range without leading zeros.
fn written_range(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    let is_padded = length.len() > 1 && length.starts_with(['0', '+']);
    IpNet::new(address.parse().ok()?, length.parse().ok()?).ok().filter(|_| !is_padded)
}

fn canonical(text: &str, proper: String) -> Vec<String> {
    if text == proper { Vec::new() } else { vec![format!("must be in canonical form ({})", Quoted(&proper))] }
}

/// An address that traffic can be sent to from another machine.
pub(crate) fn routable(text: &str) -> Vec<String> {
    let Some(address) = parse(text) else { return vec!["must be a valid IP address".to_owned()] };
    let (link_local, link_local_multicast) = match address {
        IpAddr::V4(address) => (address.is_link_local(), address.octets().starts_with(&[224, 0, 0])),
        IpAddr::V6(address) => (address.is_unicast_link_local(), address.segments()[0] & 0xff0f == 0xff02),
    };
    let problem = match () {
        () if address.is_unspecified() => return vec![format!("may not be unspecified ({text})")],
        () if address.is_loopback() => "may not be in the loopback range (127.0.0.0/8, ::1/128)",
        () if link_local => "may not be in the link-local range (169.254.0.0/16, fe80::/10)",
        () if link_local_multicast => "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)",
        () => return Vec::new(),
    };
    vec![problem.to_owned()]
}

/// What a warning says of a lenient form.
fn outlook(place: At) -> &'static str {
    if place.release().minor() >= 36 {
        "is invalid"
    } else {
        "will be considered invalid in a future Kubernetes release"
    }
}

/// Warns of an address that only a lenient field takes.
pub(crate) fn warn(address: At) {
    let text = address.str();
    let Some(meant) = parse(text) else { return };
    if text.parse() != Ok(meant) {
        address.warn(format_args!("non-standard IP address {} {}: use \"{meant}\"", Quoted(text), outlook(address)));
    } else if meant.is_ipv6() && meant.to_string() != text {
        address
            .warn(format_args!("IPv6 address {} should be in RFC 5952 canonical format (\"{meant}\")", Quoted(text)));
    }
}

/// Warns of a range that only a lenient field takes.
pub(crate) fn warn_range(range: At) {
    let Some(meant) = parse_range(range.str()) else { return };
    let (text, network) = (Quoted(range.str()), meant.trunc());
    if meant != network {
        let single = format!("{}/{}", meant.addr().to_canonical(), meant.max_prefix_len());
        range.warn(format_args!(
            "CIDR value {text} is ambiguous in this context (should be \"{network}\" or \"{single}\"?)"
        ));
    }
    if written_range(range.str()).is_none_or(|written| is_mapped(written.addr())) {
        range.warn(format_args!("non-standard CIDR value {text} {}: use \"{network}\"", outlook(range)));
    } else if meant == network && meant.addr().is_ipv6() && meant.to_string() != range.str() {
        range.warn(format_args!("IPv6 CIDR value {text} should be in RFC 5952 canonical format (\"{meant}\")"));
    }
}

/// A host's name, which may not look like an address.
pub(crate) fn host_name(text: &str) -> Vec<String> {
    let mut problems = names::dns_subdomain(text);
    problems.extend(parse(text).map(|_| "must be a DNS name, not an IP address".to_owned()));
    problems
}

/// Whether a list holds one range of each family, and nothing else.
pub(crate) fn is_dual_stack(ranges: &Value) -> bool {
    let is_ipv4 = |range: &Value| parse_range(range.text()).map(|range| range.addr().is_ipv4());
    matches!(ranges.items(), [a, b] if is_ipv4(a).zip(is_ipv4(b)).is_some_and(|(a, b)| a != b))
}

/// Whether `text` has the shape `host:port` or `[host]:port`. Either part may be empty.
pub(crate) fn is_host_and_port(text: &str) -> bool {
    text.rsplit_once(':').is_some_and(|(host, port)| {
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        !port.contains(['[', ']'])
            && bracketed.map_or(!host.contains([':', '[', ']']), |host| !host.contains(['[', ']']))
    })
}
