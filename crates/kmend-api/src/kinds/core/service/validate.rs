//! The checks of a Service whose addresses and ports are settled.

use std::collections::HashSet;

use kmend_merge::tree::Value;

use super::needs::{Needs, is_headless};
use crate::kinds::common::{forms, ip};
use crate::object::Read;
use crate::validation::{At, Fault, meta, names};

const ONLY_BALANCERS: &str = "may only be used when `type` is 'LoadBalancer'";
const OLD_TOPOLOGY: &str = "service.kubernetes.io/topology-aware-hints";
const TOPOLOGY: &str = "service.kubernetes.io/topology-mode";

pub(super) fn service(service: At) {
    let (spec, annotations) = (service.field("spec"), service.field("metadata").field("annotations"));
    let needs = Needs::of(spec.value());
    if let Some(old) = spec.old() {
        kept(spec, needs, Needs::of(old));
    }
    if let Some(hints) = annotations.value().get(OLD_TOPOLOGY) {
        service.warn_plainly(format!("annotation {OLD_TOPOLOGY} is deprecated, please use {TOPOLOGY} instead"));
        let mode = annotations.key(TOPOLOGY);
        if mode.exists() && mode.value() != hints {
            mode.invalid(format_args!("must match annotations[{OLD_TOPOLOGY}] when both are specified"));
        }
    }
    by_type(spec, needs);
    spec.field("ports").check(|list| ports(list, spec.field("type").str()));
    spec.field("selector").check(meta::labels);
    spec.field("sessionAffinity").one_of(&["ClientIP", "None"]);
    let timeout = spec.field("sessionAffinityConfig").field("clientIP").field("timeoutSeconds");
    if spec.field("sessionAffinity").str() == "ClientIP" && !(1..=86400).contains(&timeout.int()) {
        timeout.invalid("must be greater than 0 and less than 86400");
    }
    external_addresses(spec.field("externalIPs"));
    spec.field("type").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
    source_ranges(spec, annotations, needs);
    balancer(spec, needs);
    traffic(spec, needs);
    warn(spec, needs);
}

/// What an update may not change.
fn kept(spec: At, has: Needs, had: Needs) {
    const ONCE: &str = "may not change once set";
    let (addresses, families) = (spec.field("clusterIPs"), spec.field("ipFamilies"));
    let is_or_was_headless = is_headless(addresses.value()) || addresses.old().is_some_and(is_headless);
    if has.address && had.address {
        for list in [Some(addresses), (!is_or_was_headless).then_some(families)].into_iter().flatten() {
            if list.index(0).changed() {
                list.index(0).fault_showing(Fault::Invalid, list.value().clone(), ONCE);
            }
        }
    }
    let (class, health_check) = (spec.field("loadBalancerClass"), spec.field("healthCheckNodePort"));
    if has.balancer && had.balancer && class.changed() {
        class.fault_showing(Fault::Invalid, class.value().clone(), ONCE);
    }
    if has.health_check && had.health_check && health_check.changed() {
        health_check.forbidden("field is immutable");
    }
}

fn by_type(spec: At, needs: Needs) {
    let addresses = spec.field("clusterIPs");
    if !needs.address {
        for field in [addresses, spec.field("ipFamilies"), spec.field("ipFamilyPolicy")] {
            field.check(|field| field.forbidden("may not be set for ExternalName services"));
        }
        let name = spec.field("externalName");
        let relative = Value::from(name.str().strip_suffix('.').unwrap_or(name.str()));
        name.holding(&relative, None).required().format(names::dns_subdomain);
    } else if !is_headless(addresses.value()) {
        spec.field("ports").required();
    } else if needs.node_ports {
        addresses.index(0).invalid(format_args!("may not be set to 'None' for {} services", spec.field("type").str()));
    }
}

fn ports(ports: At, kind: &str) {
    let (mut names, mut numbers, mut node_ports) = (HashSet::new(), HashSet::new(), HashSet::new());
    for port in ports.items() {
        let name = if ports.len() > 1 { port.field("name").required() } else { port.field("name") };
        if name.format(names::dns_label).exists() && !names.insert(name.str()) {
            name.duplicate();
        }
        let number = port.field("port").between(1, 65535).int();
        let protocol = port.field("protocol").one_of(&["SCTP", "TCP", "UDP"]).str();
        let target = port.field("targetPort").between(1, 65535).format(names::port_name);
        if !target.exists() {
            target.invalid("must be between 1 and 65535, inclusive");
        }
        port.field("appProtocol").format(names::qualified);
        port.field("nodePort").check(|node_port| {
            if kind == "ClusterIP" {
                node_port.forbidden("may not be used when `type` is 'ClusterIP'");
            }
            if !node_ports.insert((protocol, node_port.int())) {
                node_port.duplicate();
            }
        });
        if !numbers.insert((protocol, number)) {
            let protocol = Value::from(protocol);
            let shown = format!(
                r#"{{"Name":"","Protocol":{protocol},"AppProtocol":null,"Port":{number},"TargetPort":0,"NodePort":0}}"#
            );
            port.add(Fault::Duplicate.at(port.path(), None, shown));
        }
    }
}

fn external_addresses(addresses: At) {
    let stored = ip::Stored::of(addresses);
    for address in addresses.items() {
        let before = address.faults();
        if address.format(stored.or(ip::legacy_address(address))).faults() == before {
            address.format(ip::routable);
        }
    }
}

/// The ranges come from the field or, failing that, from an annotation. Either may pad them with spaces.
fn source_ranges(spec: At, annotations: At, needs: Needs) {
    let listed = spec.field_as("loadBalancerSourceRanges", "LoadBalancerSourceRanges");
    let given = if listed.exists() {
        listed
    } else {
        annotations.key("service.beta.kubernetes.io/load-balancer-source-ranges")
    };
    if given.exists() && !needs.balancer {
        given.forbidden(ONLY_BALANCERS);
    }
    let rule = ip::legacy_range(spec);
    let stored: ip::Stored = listed.old().into_iter().flat_map(Read::items).map(|range| range.text().trim()).collect();
    listed.each(|range| forms::part(range, range.str().trim(), stored.or(rule)));
    // An annotation passes only while all of it stays as it is.
    if !given.str().trim().is_empty() && (!given.is_update() || given.changed()) {
        given.str().split(',').for_each(|range| forms::part(given, range.trim(), rule));
    }
}

fn balancer(spec: At, needs: Needs) {
    let class = spec.field("loadBalancerClass");
    if needs.balancer {
        class.format(names::qualified);
    } else {
        spec.field("allocateLoadBalancerNodePorts").check(|field| field.forbidden(ONLY_BALANCERS));
        class.check(|class| class.forbidden(ONLY_BALANCERS));
    }
}

fn traffic(spec: At, needs: Needs) {
    let (policy, health_check) = (spec.field("externalTrafficPolicy"), spec.field("healthCheckNodePort"));
    if needs.external_policy {
        policy.required().one_of(&["Cluster", "Local"]);
    } else if policy.exists() {
        policy.invalid("may only be set for externally-accessible services");
    }
    if needs.health_check {
        health_check.required().between(1, 65535);
    } else if health_check.exists() {
        health_check.invalid("may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
    }
    spec.field("internalTrafficPolicy").one_of(&["Cluster", "Local"]);
    spec.field("trafficDistribution").one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
}

fn warn(spec: At, needs: Needs) {
    let (external, balancer) = (spec.field("externalIPs"), spec.field("loadBalancerIP"));
    spec.field("clusterIPs").each(ip::warn);
    let (minor, is_headless) = (spec.release().minor(), spec.value()["clusterIP"].text() == "None");
    if is_headless {
        let has_affinity = spec.field("sessionAffinity").str() != "None";
        let fields = [
            (balancer.exists(), "loadBalancerIP"),
            (external.exists(), "externalIPs"),
            (has_affinity, "SessionAffinity"),
        ];
        for (_, name) in fields.into_iter().filter(|(is_set, _)| *is_set) {
            spec.warn_plainly(format!("spec.{name} is ignored for headless services"));
        }
    }
    external.each(ip::warn);
    if minor >= 36 && external.exists() && needs.address && !is_headless {
        spec.warn_plainly("spec.externalIPs is deprecated and may no longer be implemented in some clusters");
    }
    balancer.check(ip::warn);
    spec.field("loadBalancerSourceRanges").each(ip::warn_range);
    if !needs.address && external.exists() {
        spec.warn_plainly("spec.externalIPs is ignored when spec.type is \"ExternalName\"");
    }
    if needs.address && spec.field("externalName").exists() {
        spec.warn_plainly("spec.externalName is ignored when spec.type is not \"ExternalName\"");
    }
    let distribution = spec.field("trafficDistribution");
    if minor >= 35 && distribution.str() == "PreferClose" {
        distribution.warn("\"PreferClose\" is deprecated; use \"PreferSameZone\"");
    }
}

pub(super) fn status(service: At) {
    let points = service.field("status").field("loadBalancer").field("ingress");
    if points.exists() && service.field("spec").field("type").str() != "LoadBalancer" {
        return points.forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    }
    let stored = ip::Stored::of(points);
    for point in points.items() {
        let (address, mode) = (point.field("ip").format(stored.or(ip::legacy_address(point))), point.field("ipMode"));
        ip::warn(address.reported_at(point));
        if mode.exists() && !address.exists() {
            mode.forbidden("may not be specified when `ip` is not set");
        } else {
            mode.one_of(&["Proxy", "VIP"]);
        }
        point.field("hostname").format(ip::host_name);
    }
}
