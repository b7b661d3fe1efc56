//! Cluster IPs. Each one that is taken is an IPAddress object of that name.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use kmend_merge::tree::{Value, json};

use super::allocator::Allocator;
use crate::kinds::common::ip;
use crate::object::{Fields, Read};
use crate::request::{Refusal, Status};
use crate::strategy::Context;
use crate::validation::Fault;

const TAKEN: &str = "ipaddresses.networking.k8s.io";

/// Gives a Service its address as it comes to need one, and takes it back as it ceases to.
pub(super) fn allocate(spec: &mut Fields, old: Option<&Value>, context: &mut Context) -> Result<(), Status> {
    let needs_address = spec.str("type") != "ExternalName";
    if let Some(old) = old.filter(|old| old["type"] != "ExternalName") {
        if !needs_address {
            release(old, context);
        }
        return Ok(());
    }
    if !needs_address || spec.str("clusterIP") == "None" {
        return Ok(());
    }
    let address = match ip::parse(spec.str("clusterIP")) {
        Some(chosen) => match obstacle(chosen, context)? {
            None => chosen.to_string(),
            Some(obstacle) => {
                let detail = format!("failed to allocate IP {}: {obstacle}", spec.str("clusterIP"));
                let faults = vec![Fault::Invalid.at("spec.clusterIPs", Some(spec.get("clusterIPs")), detail)];
                return Err(context.invalid(faults.clone()).because(Refusal::ServiceRange { faults }));
            }
        },
        None => {
            let free = if context.dry_run { context.service_range.network().to_string() } else { find_free(context)? };
            spec.set("clusterIP", free.as_str());
            spec.set("clusterIPs", [free.as_str()]);
            free
        }
    };
    let record = record(&address, context);
    context.also_put(TAKEN, "", &address, record);
    Ok(())
}

pub(super) fn release(spec: &Value, context: &mut Context) {
    if let Some(address) = ip::parse(spec["clusterIP"].text()) {
        context.also_remove(TAKEN, "", &address.to_string());
    }
}

/// Why a chosen address cannot be had. A dry run only looks at the default range.
fn obstacle(chosen: IpAddr, context: &Context) -> Result<Option<String>, Status> {
    let holds = |range: IpNet| range.contains(&chosen) && chosen != range.network() && chosen != range.broadcast();
    let usual = context.service_range;
    let is_usual = holds(usual.into());
    if context.dry_run {
        return Ok((!is_usual).then(|| {
            format!("the provided IP ({chosen}) is not in the valid range. The range of valid IPs is {usual}")
        }));
    }
    let offers = |added: &Value| {
        added.at("spec.cidrs").items().iter().filter_map(|range| ip::parse_range(range.text())).any(holds)
    };
    if !is_usual && !context.list("servicecidrs.networking.k8s.io", "")?.iter().any(offers) {
        return Ok(Some("the provided network does not match the current range".to_owned()));
    }
    Ok(context.get(TAKEN, "", &chosen.to_string())?.map(|_| "provided IP is already allocated".to_owned()))
}

/// Any free address. A band at the start of the range is left for users to choose from,
/// until the rest is full.
fn find_free(context: &Context) -> Result<String, Status> {
    let (lowest, end) = (context.service_range.network().to_bits() + 1, context.service_range.broadcast().to_bits());
    let band = match end - lowest {
        ..=16 => 0,
        count => (count.saturating_add(2) / 16).clamp(16, 256),
    };
    let name = |bits| Ipv4Addr::from_bits(bits).to_string();
    let number = |name: &str| name.parse().ok().map(Ipv4Addr::to_bits);
    let mut allocator =
        Allocator { resource: TAKEN, name, number, range: lowest..end, first_allocated: lowest + band, free: None };
    let free = allocator.next(context, |_| false)?;
    free.map(name).ok_or_else(|| Status::internal("failed to allocate a serviceIP: range is full"))
}

fn record(address: &str, context: &Context) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "IPAddress",
        "metadata": {
            "name": address,
            "labels": {
                "ipaddress.kubernetes.io/ip-family": "IPv4",
                "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
            },
        },
        "spec": {"parentRef": {"resource": "services", "namespace": context.namespace, "name": context.name}},
    })
}
