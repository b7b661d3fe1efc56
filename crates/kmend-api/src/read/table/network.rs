//! The columns of Services, and of what routes to them.

use std::collections::BTreeSet;

use kmend_merge::tree::Value;

use super::column::{AGE, Column, NAME, Row};
use super::words::{self, NONE, UNSET};
use crate::object::Read;

/// How many hosts, ports or addresses a cell shows.
const SHOWN: usize = 3;

pub(super) const SERVICE: &[Column] = &[
    NAME,
    Column::new("Type", "How it is exposed.", |row| row.text("spec.type").into()),
    Column::new("Cluster-IP", "Its first address within the cluster.", |row| {
        row.at("spec.clusterIPs")[0].as_str().unwrap_or(NONE).into()
    }),
    Column::new("External-IP", "Its addresses outside the cluster.", external_addresses),
    Column::new("Port(s)", "Each port, its node port and its protocol.", service_ports),
    AGE,
    Column::new("Selector", "Which Pods it routes to.", |row| words::labels(row.at("spec.selector"))).wide(),
];

pub(super) const ENDPOINTS: &[Column] =
    &[NAME, Column::new("Endpoints", "The ready addresses, with their ports.", endpoints), AGE];

pub(super) const ENDPOINT_SLICE: &[Column] = &[
    NAME,
    Column::new("AddressType", "The kind of its addresses.", |row| row.text("addressType").into()),
    Column::new("Ports", "The ports of every endpoint.", |row| {
        let spell = |port: &Value| match (&port["port"], &port["name"]) {
            (Value::Null, Value::Null) => "*".to_owned(),
            (Value::Null, shown) | (shown, _) => words::scalar(shown),
        };
        words::or(words::first_few(&row.items("ports").iter().map(spell).collect::<Vec<_>>(), SHOWN, ","), UNSET)
    }),
    Column::new("Endpoints", "The endpoints' addresses.", |row| {
        let addresses = row.items("endpoints").iter().flat_map(|endpoint| endpoint["addresses"].items());
        words::or(words::first_few(&addresses.map(words::scalar).collect::<Vec<_>>(), SHOWN, ","), UNSET)
    }),
    AGE,
];

pub(super) const INGRESS: &[Column] = &[
    NAME,
    Column::new("Class", "The IngressClass that serves it.", |row| row.text_or("spec.ingressClassName", NONE).into()),
    Column::new("Hosts", "The hosts that its rules match.", hosts),
    Column::new("Address", "The load balancer's addresses.", |row| words::joined(balancers(row), ",").into()),
    Column::new("Ports", "The ports that are open.", |row| {
        if row.items("spec.tls").is_empty() { "80".into() } else { "80, 443".into() }
    }),
    AGE,
];

pub(super) const INGRESS_CLASS: &[Column] = &[
    NAME,
    Column::new("Controller", "What implements the class.", |row| row.text("spec.controller").into()),
    Column::new("Parameters", "The object that configures the controller.", |row| {
        let kind = words::joined([row.text("spec.parameters.kind"), row.text("spec.parameters.apiGroup")], ".");
        words::or(words::joined([&kind, row.text("spec.parameters.name")], "/"), NONE)
    }),
    AGE,
];

pub(super) const NETWORK_POLICY: &[Column] = &[
    NAME,
    Column::new("Pod-Selector", "Which Pods it applies to.", |row| words::selector(row.at("spec.podSelector"))),
    AGE,
];

pub(super) const IP_ADDRESS: &[Column] = &[
    NAME,
    Column::new("ParentRef", "The object that holds the address.", |row| {
        let part = |name: &str| row.at("spec.parentRef")[name].text();
        let resource = words::joined([part("resource"), part("group")], ".").to_lowercase();
        words::or(words::joined([&resource, part("namespace"), part("name")], "/"), NONE)
    }),
    AGE.undeclared(),
];

pub(super) const SERVICE_CIDR: &[Column] = &[
    NAME,
    Column::new("CIDRs", "The ranges that cluster IPs come from.", |row| {
        words::texts(row.at("spec.cidrs")).join(",").into()
    }),
    AGE,
];

fn balancers(row: Row<'_>) -> BTreeSet<&str> {
    let entries = row.items("status.loadBalancer.ingress").iter();
    entries.filter_map(|entry| entry["ip"].as_str().or(entry["hostname"].as_str())).collect()
}

fn external_addresses(row: Row) -> Value {
    let own = words::texts(row.at("spec.externalIPs"));
    match row.text("spec.type") {
        "ExternalName" => row.text("spec.externalName").into(),
        "LoadBalancer" => words::or(words::joined(balancers(row).into_iter().chain(own), ","), "<pending>"),
        _ => words::or(own.join(","), NONE),
    }
}

fn service_ports(row: Row) -> Value {
    let spell = |port: &Value| match port["nodePort"].int() {
        0 => format!("{}/{}", port["port"].int(), port["protocol"].text()),
        node_port => format!("{}:{node_port}/{}", port["port"].int(), port["protocol"].text()),
    };
    words::or(row.items("spec.ports").iter().map(spell).collect::<Vec<_>>().join(","), NONE)
}

/// Each address with each port, of which there can be too many to spell.
fn endpoints(row: Row) -> Value {
    let (mut shown, mut count) = (Vec::new(), 0);
    for subset in row.items("subsets") {
        let (addresses, ports) = (subset["addresses"].items(), subset["ports"].items());
        count += addresses.len() * ports.len().max(1);
        let ports = if ports.is_empty() { &[Value::Null] } else { ports };
        let pairs = ports.iter().flat_map(|port| addresses.iter().map(|address| (address["ip"].text(), &port["port"])));
        shown.extend(pairs.take(SHOWN - shown.len()).map(|(ip, port)| match port {
            Value::Null => ip.to_owned(),
            _ if ip.contains(':') => format!("[{ip}]:{port}"),
            _ => format!("{ip}:{port}"),
        }));
    }
    if row.items("subsets").is_empty() { NONE.into() } else { words::some_of(&shown, count, ",").into() }
}

/// Rules without a host are not shown, but count among the "more".
fn hosts(row: Row) -> Value {
    let rules = row.items("spec.rules");
    let named = rules.iter().enumerate().filter(|(_, rule)| !rule["host"].is_blank());
    let (places, shown): (Vec<usize>, Vec<&str>) =
        named.take(SHOWN).map(|(at, rule)| (at, rule["host"].text())).unzip();
    match places.get(SHOWN - 1) {
        Some(last) if last + 1 < rules.len() => format!("{} + {} more...", shown.join(","), rules.len() - SHOWN).into(),
        _ => words::or(shown.join(","), "*"),
    }
}
