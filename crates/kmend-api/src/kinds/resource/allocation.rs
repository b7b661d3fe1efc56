//! The status of a ResourceClaim: the devices that it got, and who uses them.

use std::collections::HashSet;

use kmend_merge::tree::Value;

use super::collections::{bounded, distinct_by};
use super::{class, device, gates, naming, taint};
use crate::kinds::common::repeats::{distinct, repeats};
use crate::kinds::common::{disks, forms, go_form, ip, node_selector};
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
        distinct(bounded(references, 32, |reference| self.check(reference)));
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

/// What tells one allocated device, or one share of a device, from another.
type Identity<'a> = [&'a str; 4];

fn identity(device: &Value) -> Identity<'_> {
    ["driver", "pool", "device", "shareID"].map(|name| device[name].text())
}

fn allocated(status: &Value) -> HashSet<Identity<'_>> {
    status.at(RESULTS).items().iter().map(identity).collect()
}

/// Drops what is switched off, and what was said of devices that the claim gives back.
pub(super) fn prepare(claim: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let stored = context.old.unwrap_or(&Value::Null);
    gates::drop_from_status(&mut claim.object("status"), stored);
    let old = &stored["status"];
    let (had, has) = (allocated(old), allocated(claim.get("status")));
    let is_kept = |device: &&Value| has.contains(&identity(device)) || !had.contains(&identity(device));
    let kept: Vec<Value> = claim.get("status")["devices"].items().iter().filter(is_kept).cloned().collect();
    claim.object("status").set("devices", kept);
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
    let user = |user: At| ["resource", "name", "uid"].into_iter().for_each(|name| _ = user.field(name).required());
    distinct_by(bounded(users, 256, user), "uid");
    reports(status.field("devices"), &allocated(status.value()));
    if users.exists() && !allocation.exists() {
        users.forbidden("may not be specified when `allocated` is not set");
    } else if claim.field("metadata").field("deletionTimestamp").exists() && has_new_items(users) {
        users.forbidden("new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set");
    }
    if allocation.exists() && allocation.old().is_some_and(|old| !old.is_null()) {
        go_form::immutable(allocation);
    } else {
        allocation.check(|allocation| new_allocation(allocation, &Requests::of(&claim.value()["spec"])));
    }
}

fn has_new_items(list: At) -> bool {
    let stored: HashSet<&Value> = list.old().into_iter().flat_map(Read::items).collect();
    list.value().items().iter().any(|item| !stored.contains(item))
}

fn device_name(device: At) {
    disks::csi_driver(device.field("driver"));
    naming::pool(device.field("pool"));
    device.field("device").format(names::dns_label);
}

fn new_allocation(allocation: At, requests: &Requests) {
    let devices = allocation.field("devices");
    bounded(devices.field("results"), 32, |result| {
        requests.check(result.field("request"));
        device_name(result);
        device::binding_conditions(result);
        if result.release().minor() >= 37 {
            result.field("tolerations").each(taint::toleration);
        }
        result.field("shareID").format(naming::share);
    });
    bounded(devices.field("config"), 64, |config| {
        config.field("source").required().one_of(&["FromClaim", "FromClass"]);
        requests.check_list(config.field("requests"));
        class::configuration(config);
    });
    allocation.field("nodeSelector").check(node_selector::selector);
}

/// What drivers say of the devices.
fn reports(devices: At, allocated: &HashSet<Identity>) {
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
        device.field("shareID").format(naming::share);
        if !allocated.contains(&identity(device.value())) {
            opaque(Fault::Invalid, device.path(), ": must be an allocated device in the claim");
        }
        meta::conditions(device.field("conditions").max_items(8));
        device.field("data").check(class::json_object);
        let network = device.field("networkData");
        network.field("interfaceName").max_bytes(256);
        network.field("hardwareAddress").max_bytes(128);
        distinct(bounded(network.field("ips"), 16, |address| _ = address.format(ip::interface_address)));
    }
    let key = if devices.release().minor() >= 35 { "" } else { "deviceID" };
    repeats(devices, |device| identity(device.value()))
        .for_each(|device| opaque(Fault::Duplicate, device.under(key).path(), ""));
}
