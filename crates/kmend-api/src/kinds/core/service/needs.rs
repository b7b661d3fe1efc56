//! What follows from a Service's type.

use kmend_merge::tree::Value;

use crate::object::{Fields, Read};

/// Which of the fields that depend on the type a spec can have.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub(super) address: bool,
    pub(super) node_ports: bool,
    /// Whether a port that names no node port is given one.
    pub(super) allocated_node_ports: bool,
    pub(super) balancer: bool,
    pub(super) external_policy: bool,
    pub(super) health_check: bool,
}

impl Needs {
    pub(super) fn of(spec: &Value) -> Needs {
        Needs::reading(|name| &spec[name])
    }

    pub(super) fn of_fields(spec: &Fields) -> Needs {
        Needs::reading(|name| spec.get(name))
    }

    fn reading<'a>(field: impl Fn(&str) -> &'a Value) -> Needs {
        let kind = field("type").text();
        let balancer = kind == "LoadBalancer";
        let node_ports = balancer || kind == "NodePort";
        Needs {
            address: kind != "ExternalName",
            node_ports,
            allocated_node_ports: node_ports && (!balancer || field("allocateLoadBalancerNodePorts").flag()),
            balancer,
            external_policy: node_ports || kind == "ClusterIP" && !field("externalIPs").is_blank(),
            health_check: balancer && field("externalTrafficPolicy") == "Local",
        }
    }
}

/// Whether a spec's `clusterIPs` say that it wants no address.
pub(super) fn is_headless(addresses: &Value) -> bool {
    matches!(addresses.items(), [only] if only == "None")
}

/// The node ports that a spec's `ports` name.
pub(super) fn node_ports(ports: &Value) -> impl Iterator<Item = i64> {
    ports.items().iter().filter_map(|port| port["nodePort"].as_i64())
}
