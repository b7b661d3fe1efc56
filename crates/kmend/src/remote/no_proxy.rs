//! The hosts that `NO_PROXY` exempts, by the rules of Go's `httpproxy`.

use std::net::IpAddr;

use ipnet::IpNet;

/// Whether an entry of the list covers a host, which is a name or an IP address without brackets.
pub(super) fn exempts(list: &str, host: &str, port: u16) -> bool {
    let (host, port) = (host.to_ascii_lowercase(), port.to_string());
    list.to_ascii_lowercase().split(',').any(|entry| covers(entry.trim(), &host, &port))
}

fn covers(entry: &str, host: &str, port: &str) -> bool {
    let as_ip = |text: &str| text.parse::<IpAddr>().ok().map(|ip| ip.to_canonical());
    if let Ok(network) = entry.parse::<IpNet>() {
        return as_ip(host).is_some_and(|ip| network.contains(&ip));
    }
    let (pattern, only_port) = split_port(entry);
    if pattern.is_empty() || !only_port.is_empty() && only_port != port {
        return false;
    }
    match (as_ip(pattern), as_ip(host)) {
        _ if entry == "*" => true,
        (None, None) => match pattern.strip_prefix("*.").or(pattern.strip_prefix('.')) {
            Some(domain) => is_below(host, domain),
            None => host == pattern || is_below(host, pattern),
        },
        (wanted, ip) => wanted == ip,
    }
}

fn is_below(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))
}

/// An IPv6 address has brackets if it has a port, and only then.
fn split_port(entry: &str) -> (&str, &str) {
    let bracketed = entry.strip_prefix('[').and_then(|rest| rest.split_once("]:"));
    bracketed.or(entry.split_once(':').filter(|(_, port)| !port.contains(':'))).unwrap_or((entry, ""))
}
