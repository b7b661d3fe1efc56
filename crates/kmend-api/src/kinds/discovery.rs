//! The group `discovery.k8s.io`: EndpointSlice.

use super::common::ip;
use crate::kinds::common::forms::{self, at_most};
use crate::kinds::common::repeats::distinct_in;
use crate::kinds::core::endpoints::validate_port;
use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy, TypeDefaults};
use crate::validation::{At, names};

pub(crate) const SLICE: Strategy = Strategy {
    generation: Generation::On(&["addressType", "endpoints", "ports", "metadata.labels"]),
    validate: validate_slice,
    confirm: drop_topology,
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.discovery.v1.EndpointPort", |port| {
    port.default("name", "");
    port.default("protocol", "TCP");
})];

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
        "IPv4" => ip::legacy_address(address),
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
