//! What an update takes over from the stored Service, and what it sheds.

use std::collections::{HashMap, HashSet};

use kmend_merge::tree::Value;

use super::needs::{Needs, node_ports};
use crate::object::{Fields, Read};

/// Whatever was allocated stays, though the update leaves it out (`service-keeps-its-allocations`).
pub(super) fn keep_allocations(spec: &mut Fields, old: &Value) {
    let (had, has) = (Needs::of(old), Needs::of_fields(spec));
    if had.address && has.address {
        spec.default("clusterIP", old["clusterIP"].clone());
        spec.default("clusterIPs", old["clusterIPs"].clone());
    }
    if had.allocated_node_ports && has.allocated_node_ports {
        let named: HashSet<i64> = node_ports(spec.get("ports")).collect();
        let by_name: HashMap<&str, i64> =
            old["ports"].items().iter().map(|port| (port["name"].text(), port["nodePort"].int())).collect();
        for mut port in spec.each("ports") {
            if let Some(&number) = by_name.get(port.str("name")).filter(|number| !named.contains(number)) {
                port.default("nodePort", number);
            }
        }
    }
    if had.health_check && has.health_check {
        spec.default("healthCheckNodePort", old["healthCheckNodePort"].clone());
    }
}

/// Makes `clusterIPs` follow `clusterIP`, for a client that knows only the latter.
pub(super) fn pair_addresses(spec: &mut Fields, old: Option<&Value>) {
    let old = old.unwrap_or(&Value::Null);
    let address = spec.get("clusterIP").clone();
    if address == old["clusterIP"] {
        spec.default("clusterIPs", old["clusterIPs"].clone());
    } else if *spec.get("clusterIPs") == old["clusterIPs"] {
        spec.set("clusterIPs", Vec::from_iter(address.as_str()));
    }
}

/// A change of type clears the fields that only the old type can have, unless the update changes them too
/// (`service-changes-type`).
pub(super) fn drop_what_the_type_lacks(spec: &mut Fields, old: &Value) {
    let (had, has) = (Needs::of(old), Needs::of_fields(spec));
    let groups: [(bool, &[&str]); 7] = [
        (had.address && !has.address, &["clusterIP", "clusterIPs"]),
        (had.address && !has.address, &["ipFamilies"]),
        (had.address && !has.address, &["ipFamilyPolicy"]),
        (had.health_check && !has.health_check, &["healthCheckNodePort"]),
        (had.balancer && !has.balancer, &["allocateLoadBalancerNodePorts"]),
        (had.balancer && !has.balancer, &["loadBalancerClass"]),
        (had.external_policy && !has.external_policy, &["externalTrafficPolicy"]),
    ];
    for (is_lost, fields) in groups {
        if is_lost && fields.iter().all(|name| *spec.get(name) == old[name]) {
            fields.iter().for_each(|name| _ = spec.remove(name));
        }
    }
    if had.node_ports && !has.node_ports {
        let held: HashSet<i64> = node_ports(&old["ports"]).collect();
        if node_ports(spec.get("ports")).all(|number| held.contains(&number)) {
            spec.each("ports").for_each(|mut port| _ = port.remove("nodePort"));
        }
    }
}
