//! Ports, name resolution and host aliases.

use foldhash::HashSet;

use crate::kinds::common::{forms, ip};
use crate::object::Read;
use crate::validation::{At, Fault, names};

pub(super) fn ports(ports: At) {
    let mut seen = HashSet::default();
    for port in ports.items() {
        let (name, faults) = (port.field("name"), port.faults());
        if name.format(names::port_name).exists() && port.faults() == faults && !seen.insert(name.str()) {
            name.duplicate();
        }
        match port.field("containerPort") {
            number if number.int() == 0 => number.missing(""),
            number => _ = number.between(1, 65535),
        }
        port.field("hostPort").between(1, 65535);
        port.field("protocol").one_of(&["SCTP", "TCP", "UDP"]);
    }
}

/// Containers that run together cannot share a port of the host.
pub(super) fn host_ports_differ<'a>(containers: impl IntoIterator<Item = At<'a>>) {
    let mut seen = HashSet::default();
    let ports = containers.into_iter().flat_map(|container| container.field("ports").items());
    for port in ports.filter(|port| port.value().get("hostPort").is_some()) {
        let number = port.field("hostPort");
        let key = format!("{}/{}/{}", port.field("protocol").str(), port.field("hostIP").str(), number.int());
        if let Some(key) = seen.replace(key) {
            number.fault_showing(Fault::Duplicate, key, "");
        }
    }
}

/// On the host's network a port has one number. A template may leave `hostPort` for its Pods to fill in.
pub(super) fn host_ports_match(spec: At, is_pod: bool) {
    if !spec.field("hostNetwork").flag() {
        return;
    }
    for port in spec.field("containers").items().flat_map(|container| container.field("ports").items()) {
        let number = port.field("hostPort");
        if (is_pod || number.exists()) && number.int() != port.field("containerPort").int() {
            number.invalid("must match `containerPort` when `hostNetwork` is true");
        }
    }
}

pub(super) fn dns(spec: At) {
    let config = spec.field("dnsConfig");
    let (servers, searches) = (config.field("nameservers"), config.field("searches"));
    if spec.field("dnsPolicy").str() == "None" {
        if !config.exists() {
            return config.missing("must provide `dnsConfig` when `dnsPolicy` is None");
        } else if servers.is_empty() {
            return servers.missing("must provide at least one DNS nameserver when `dnsPolicy` is None");
        }
    }
    if servers.len() > 3 {
        servers.invalid("must not have more than 3 nameservers");
    }
    servers.each(|server| _ = server.format(ip::legacy_address(server)));
    if searches.len() > 32 {
        searches.invalid("must not have more than 32 search paths");
    }
    if searches.value().items().iter().map(|search| search.text().len() + 1).sum::<usize>() > 2048 + 1 {
        searches.invalid("must not have more than 2048 characters (including spaces) in the search list");
    }
    for search in searches.items().filter(|search| search.str() != ".") {
        forms::part(search, search.str().strip_suffix('.').unwrap_or(search.str()), search_domain);
    }
    for option in config.field("options").items().filter(|option| option.field("name").is_empty()) {
        option.missing("must not be empty");
    }
}

/// A subdomain whose labels may hold underscores, and start with one.
fn search_domain(text: &str) -> Vec<String> {
    const LABEL: &str = "_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?";
    let is_label = |label: &str| {
        let plain = label.strip_prefix('_').unwrap_or(label).replace('_', "-");
        names::dns_subdomain(&plain).len() == names::within(&plain, 253).len()
    };
    let mut problems = names::within(text, 253);
    if !text.split('.').all(is_label) {
        let problem = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or \
            '.', and must start and end with an alphanumeric character";
        problems.push(names::pattern_problem(problem, &format!("{LABEL}(\\.{LABEL})*"), &["example.com"]));
    }
    problems
}

pub(super) fn host_alias(alias: At) {
    forms::even_if_empty(alias.field("ip"), ip::legacy_address(alias));
    alias.field("hostnames").each(|name| _ = name.format(names::dns_subdomain));
}
