//! Endpoints.

use crate::kinds::common::ip;
use crate::strategy::{Strategy, TypeDefaults};
use crate::validation::{At, names};

pub(crate) const ENDPOINTS: Strategy = Strategy { validate: validate_endpoints, put_creates: true, ..Strategy::PLAIN };

pub(crate) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.core.v1.EndpointPort", |port| port.default("protocol", "TCP"))];

fn validate_endpoints(endpoints: At) {
    let is_managed =
        endpoints.value()["metadata"]["labels"]["endpoints.kubernetes.io/managed-by"] == "endpoint-controller";
    let subsets = endpoints.field("subsets");
    let is_new = !subsets.is_update() || subsets.changed();
    for subset in subsets.items() {
        let lists = [subset.field("addresses"), subset.field("notReadyAddresses")];
        if !is_managed {
            lists.into_iter().flat_map(At::items).for_each(|address| ip::warn(address.field("ip")));
        }
        // Subsets that an update leaves as they are pass, whatever the gates.
        if !is_new {
            continue;
        }
        if lists.iter().all(|list| list.is_empty()) {
            subset.missing("must specify `addresses` or `notReadyAddresses`");
        }
        for address in lists.into_iter().flat_map(At::items) {
            let number = address.field("ip").format(ip::legacy_address(address));
            address.field("hostname").format(names::dns_label);
            address.field("nodeName").format(names::dns_subdomain);
            number.format(ip::routable);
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

pub(crate) fn validate_port(port: At) {
    port.field("name").optional().format(names::dns_label);
    port.field("protocol").one_of(&["SCTP", "TCP", "UDP"]);
    port.field("appProtocol").format(names::qualified);
}
