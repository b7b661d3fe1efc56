//! The status of a ResourceClaim: the devices that it got, and who uses them.

use std::collections::HashSet;

use serde_json::Value;

use super::{class, naming};
use crate::kinds::common::forms::{self, at_most};
use crate::kinds::common::repeats::{distinct, distinct_in, repeats};
use crate::kinds::common::{disks, go_form, ip, node_selector};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::Context;
use crate::validation::{At, Fault, meta, names};

/// The names by which a claim's requests are referred to.
pub(super) struct Requests(HashSet<String>);

impl Requests {
    pub(super) fn of(spec: &Value) -> Requests {
        let mut known = HashSet::new();
        for request in spec.at("devices.requests").items() {
            let name = request["name"].text();
            known.insert(name.to_owned());
            known.extend(
                request["firstAvailable"].items().iter().map(|choice| format!("{name}/{}", choice["name"].text())),
            );
        }
        Requests(known)
    }

    pub(super) fn check_list(&self, references: At) {
        distinct(at_most(references, 32).each(|reference| self.check(reference)));
    }

    fn check(&self, reference: At) {
        let parts = reference.str().split('/');
        if parts.clone().count() <= 2 {
            parts.for_each(|part| forms::part(reference, part, names::dns_label));
        }
        if !self.0.contains(reference.str()) {
            reference.invalid(
                "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'",
            );
        }
    }
}

/// Refuses `field` unless the namespace allows administrative access to devices.
pub(super) fn needs_admin_label(context: &Context, field: String) -> Result<(), Status> {
    const LABEL: &str = "resource.kubernetes.io/admin-access";
    let namespace = context.get("namespaces", "", context.namespace)?.unwrap_or_default();
    if namespace["metadata"]["labels"][LABEL] == "true" {
        return Ok(());
    }
    let detail = format!("admin access to devices requires the `{LABEL}: true` label on the containing namespace");
    Err(context.invalid(vec![Fault::Forbidden.at(field, None, detail)]))
}

const RESULTS: &str = "allocation.devices.results";

fn identity(device: &Value) -> [&str; 3] {
    ["driver", "pool", "device"].map(|name| device[name].text())
}

fn allocated(status: &Value) -> HashSet<[&str; 3]> {
    status.at(RESULTS).items().iter().map(identity).collect()
}

/// Drops what is switched off, and what was said of devices that the claim gives back.
pub(super) fn prepare(claim: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let old = context.old.map_or(&Value::Null, |old| &old["status"]);
    let (had, has) = (allocated(old), allocated(claim.get("status")));
    let is_kept = |device: &&Value| has.contains(&identity(device)) || !had.contains(&identity(device));
    let kept: Vec<Value> = claim.get("status")["devices"].items().iter().filter(is_kept).cloned().collect();
    let mut status = claim.object("status");
    status.set("devices", kept);
    status.each("devices").for_each(|mut device| _ = device.remove("shareID"));
    if let Some(mut allocation) = status.existing("allocation") {
        allocation.remove("allocationTimestamp");
        for mut result in allocation.object("devices").each("results") {
            for name in ["shareID", "consumedCapacity", "bindingConditions", "bindingFailureConditions"] {
                result.remove(name);
            }
        }
    }
    let administers = |result: &Value| result["adminAccess"].flag();
    match claim.get("status").at(RESULTS).items().iter().position(administers) {
        Some(index) if !old.at(RESULTS).items().iter().any(administers) => {
            needs_admin_label(context, format!("status.{RESULTS}[{index}].adminAccess"))
        }
        _ => Ok(()),
    }
}

pub(super) fn validate(claim: At) {
    let status = claim.field("status");
    let (users, allocation) = (status.field("reservedFor"), status.field("allocation"));
    distinct_in(
        at_most(users, 256)
            .each(|user| ["resource", "name", "uid"].into_iter().for_each(|name| _ = user.field(name).required())),
        "uid",
    );
    reports(status.field("devices"), &allocated(status.value()));
    if users.exists() && !allocation.exists() {
        users.forbidden("may not be specified when `allocated` is not set");
    }
    if allocation.exists() && allocation.old().is_some_and(|old| !old.is_null()) {
        go_form::immutable(allocation);
    } else {
        allocation.check(|allocation| new_allocation(allocation, &Requests::of(&claim.value()["spec"])));
    }
}

fn device_name(device: At) {
    disks::csi_driver(device.field("driver"));
    naming::pool(device.field("pool"));
    device.field("device").format(names::dns_label);
}

fn new_allocation(allocation: At, requests: &Requests) {
    let devices = allocation.field("devices");
    for result in at_most(devices.field("results"), 32).items() {
        requests.check(result.field("request"));
        device_name(result);
    }
    for config in at_most(devices.field("config"), 64).items() {
        config.field("source").required().one_of(&["FromClaim", "FromClass"]);
        requests.check_list(config.field("requests"));
        class::configuration(config);
    }
    allocation.field("nodeSelector").check(node_selector::selector);
}

/// What drivers say of the devices.
fn reports(devices: At, allocated: &HashSet<[&str; 3]>) {
    // The server's type for a device's identity prints none of its parts.
    let opaque = |fault: Fault, path: String, detail: &str| {
        devices.add(fault.at(
            path,
            None,
            format_args!(r#"{{"Driver":{{}},"Pool":{{}},"Device":{{}},"ShareID":{{}}}}{detail}"#),
        ));
    };
    for device in devices.items() {
        device_name(device);
        if !allocated.contains(&identity(device.value())) {
            opaque(Fault::Invalid, device.path(), ": must be an allocated device in the claim");
        }
        meta::conditions(device.field("conditions").max_items(8));
        device.field("data").check(class::json_object);
        let network = device.field("networkData");
        network.field("interfaceName").max_bytes(256);
        network.field("hardwareAddress").max_bytes(128);
        distinct(at_most(network.field("ips"), 16).each(|address| _ = address.format(ip::interface_address)));
    }
    repeats(devices, |device| identity(device.value()))
        .for_each(|device| opaque(Fault::Duplicate, device.under("deviceID").path(), ""));
}
