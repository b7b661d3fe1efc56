//! Endpoints and EndpointSlice.

use crate::check::{At, names};
use crate::context::Context;
use crate::fields::Fields;
use crate::kinds::common::forms::{self, at_most};
use crate::kinds::common::ip;
use crate::kinds::common::repeats::distinct_in;
use crate::message::Status;
use crate::rules::{Generation, Rules, TypeDefaults};

pub(crate) const ENDPOINTS: Rules = Rules { validate: validate_endpoints, put_creates: true, ..Rules::PLAIN };

pub(crate) const SLICE: Rules = Rules {
    generation: Generation::On(&["addressType", "endpoints", "ports", "metadata.labels"]),
    validate: validate_slice,
    confirm: drop_topology,
    ..Rules::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.EndpointPort", |port| port.default("protocol", "TCP")),
    ("io.k8s.api.discovery.v1.EndpointPort", |port| {
        port.default("name", "");
        port.default("protocol", "TCP");
    }),
];

fn validate_endpoints(endpoints: At) {
    let is_managed =
        endpoints.value()["metadata"]["labels"]["endpoints.kubernetes.io/managed-by"] == "endpoint-controller";
    for subset in endpoints.field("subsets").items() {
        let lists = [subset.field("addresses"), subset.field("notReadyAddresses")];
        if lists.iter().all(|list| list.is_empty()) {
            subset.missing("must specify `addresses` or `notReadyAddresses`");
        }
        for address in lists.into_iter().flat_map(At::items) {
            let number = address.field("ip").format(ip::routable);
            if ip::parse(number.str()).is_none() {
                number.invalid("must be a valid IP address");
            }
            if !is_managed {
                ip::warn(number);
            }
            address.field("hostname").format(names::dns_label);
            address.field("nodeName").format(names::dns_subdomain);
        }
        let ports = subset.field("ports");
        for port in ports.items() {
            if ports.len() > 1 {
                port.field("name").required();
            }
            port.field("port").between(1, 65535);
            validate_port(port);
        }
    }
}

fn validate_port(port: At) {
    port.field("name").optional().format(names::dns_label);
    port.field("protocol").one_of(&["SCTP", "TCP", "UDP"]);
    port.field("appProtocol").format(names::qualified);
}

/// The field goes only after it has moved the generation.
fn drop_topology(slice: &mut Fields, _: &mut Context) -> Result<(), Status> {
    slice.each("endpoints").for_each(|mut endpoint| _ = endpoint.remove("deprecatedTopology"));
    Ok(())
}

fn validate_slice(slice: At) {
    let kind = slice.field("addressType").required().one_of(&["FQDN", "IPv4", "IPv6"]).str();
    if kind == "FQDN" && !slice.is_update() {
        slice.warn_plainly("spec.addressType: FQDN endpoints are deprecated");
    }
    let is_new = !slice.is_update() || slice.field("endpoints").changed();
    let manager = slice.value()["metadata"]["labels"]["endpointslice.kubernetes.io/managed-by"].as_str();
    let is_managed =
        matches!(manager, Some("endpointslice-controller.k8s.io" | "endpointslicemirroring-controller.k8s.io"));
    for endpoint in at_most(slice.field("endpoints"), 1000).items().filter(|_| is_new) {
        let addresses = endpoint.field("addresses").max_items(100);
        addresses.each(|address| validate_address(address, addresses, kind));
        if addresses.is_empty() {
            addresses.missing("must contain at least 1 address");
        }
        if !is_managed {
            addresses.each(ip::warn);
        }
        endpoint.field("nodeName").format(names::dns_subdomain);
        endpoint.field("hostname").format(names::dns_label);
        for (name, rule) in [("forZones", names::label_value as names::Rule), ("forNodes", names::dns_subdomain)] {
            let hints = at_most(endpoint.field("hints").field(name), 8);
            distinct_in(hints.each(|hint| _ = hint.field("name").format(rule)), "name");
        }
    }
    distinct_in(at_most(slice.field("ports"), 20000).each(validate_port), "name");
    slice.field("addressType").immutable();
}

fn validate_address(address: At, list: At, kind: &str) {
    let form = match kind {
        "FQDN" => return forms::domain(address, 2),
        "IPv4" => names::ip,
        "IPv6" => ip::strict,
        _ => return,
    };
    let before = address.faults();
    if address.format(form).faults() == before {
        if ip::parse(address.str()).map(ip::family) != Some(kind) {
            address.reported_at(list).invalid(format_args!("must be an {kind} address"));
        }
        address.format(ip::routable);
    }
}
