//! Service: its defaults, and the order in which a write settles what it holds.

mod addresses;
mod allocator;
mod carry;
mod families;
mod needs;
mod node_ports;
mod validate;

use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use crate::object::{Fields, Read, is_zero};
use crate::request::Status;
use crate::strategy::{Context, Hidden, Strategy, Subresource, TypeDefaults};
use crate::validation::names;
use needs::Needs;

pub(crate) const SERVICE: Strategy = Strategy {
    name: names::dns_1035_label,
    successor: Some((|release| release.has(Gate::RelaxedServiceNameValidation), &WITH_RELAXED_NAME)),
    ..WITH_RELAXED_NAME
};

const WITH_RELAXED_NAME: Strategy = Strategy {
    prepare,
    name: names::dns_label,
    rechecks_meta: false,
    validate: validate::service,
    subresources: &[Subresource { validate: validate::status, ..Subresource::STATUS }],
    put_creates: true,
    release,
    delete_returns_object: true,
    selectable: &[
        ("spec.clusterIP", |service| service.at("spec.clusterIP").text().to_owned()),
        ("spec.type", |service| service.at("spec.type").text().to_owned()),
    ],
    hidden: Some(Hidden { word: "ExternalName", hide }),
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.Service", default_status),
    ("io.k8s.api.core.v1.ServiceSpec", default_spec),
    ("io.k8s.api.core.v1.ServicePort", default_port),
];

fn default_spec(spec: &mut Fields) {
    spec.default("type", "ClusterIP");
    spec.default("sessionAffinity", "None");
    match spec.str("sessionAffinity") {
        "None" => _ = spec.remove("sessionAffinityConfig"),
        "ClientIP" => spec.object("sessionAffinityConfig").object("clientIP").default("timeoutSeconds", 10800),
        _ => {}
    }
    let needs = Needs::of_fields(spec);
    if needs.external_policy {
        spec.default("externalTrafficPolicy", "Cluster");
    }
    if needs.address {
        spec.default("internalTrafficPolicy", "Cluster");
    }
    if needs.balancer {
        spec.default("allocateLoadBalancerNodePorts", true);
    }
}

fn default_port(port: &mut Fields) {
    port.default("protocol", "TCP");
    if is_zero(port.get("targetPort")) {
        port.set("targetPort", port.get("port").clone());
    }
}

fn default_status(service: &mut Fields) {
    if service.get("spec")["type"] == "LoadBalancer" {
        let mut status = service.object("status");
        let mut balancer = status.object("loadBalancer");
        balancer.each("ingress").filter(|point| point.has("ip")).for_each(|mut point| point.default("ipMode", "VIP"));
    }
}

/// Addresses and ports are allocated before the Service is validated, so a refusal of theirs comes alone.
fn prepare(service: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let old = context.old.map(|old| &old["spec"]);
    let mut spec = service.object("spec");
    if let Some(old) = old {
        carry::keep_allocations(&mut spec, old);
    }
    carry::pair_addresses(&mut spec, old);
    families::settle(&mut spec, old, context)?;
    addresses::allocate(&mut spec, old, context)?;
    node_ports::allocate(&mut spec, old, context)?;
    if let Some(old) = old {
        carry::drop_what_the_type_lacks(&mut spec, old);
    }
    if spec.str("type") != "LoadBalancer" {
        service.object("status").set("loadBalancer", json!({}));
    }
    Ok(())
}

/// A name has no traffic policy. One that it had before comes back with its next type (`service-changes-type`).
fn hide(service: &mut Value) {
    if let Some(spec) =
        service["spec"].as_object_mut().filter(|spec| spec.get("type").is_some_and(|kind| kind == "ExternalName"))
    {
        spec.remove("internalTrafficPolicy");
    }
}

fn release(service: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let spec: &Value = service.get("spec");
    addresses::release(spec, context);
    node_ports::release(spec, context);
    Ok(())
}
