//! ResourceSlice.

use std::collections::HashMap;

use kmend_merge::tree::Value;

use super::collections::{bounded, distinct_by};
use super::counters::{self, Sets};
use super::{device, gates, naming};
use crate::go::Quoted;
use crate::kinds::common::{disks, go_form, node_selector};
use crate::object::{Fields, Read, equality};
use crate::request::Status;
use crate::sources::Sources;
use crate::strategy::{Context, Generation, Selectable, Strategy};
use crate::validation::{At, Fault, names};

pub(crate) const SLICE: Strategy = Strategy {
    selectable: &[BY_NODE, BY_DRIVER],
    successor: Some((|release| release.minor() >= 37, &SELECTABLE_BY_POOL)),
    ..SELECTABLE_BY_POOL
};

const SELECTABLE_BY_POOL: Strategy = Strategy {
    default_times,
    prepare,
    generation: Generation::ON_SPEC,
    rechecks_meta: false,
    validate,
    delete_returns_object: true,
    selectable: &[BY_NODE, BY_DRIVER, ("spec.pool.name", |slice| slice.at("spec.pool.name").text().to_owned())],
    ..Strategy::PLAIN
};

const BY_NODE: Selectable = ("spec.nodeName", |slice| slice.at("spec.nodeName").text().to_owned());
const BY_DRIVER: Selectable = ("spec.driver", |slice| slice.at("spec.driver").text().to_owned());

fn default_times(slice: &mut Fields, sources: &Sources) {
    for mut device in slice.object("spec").each("devices") {
        device.each("taints").for_each(|mut taint| taint.default("timeAdded", sources.now_text()));
    }
}

/// A field that a gate drops still moves the generation.
fn prepare(slice: &mut Fields, context: &mut Context) -> Result<(), Status> {
    default_times(slice, context.sources);
    if let Some(old) = context.old.filter(|old| !equality::same(slice.get("spec"), &old["spec"], slice.type_of("spec")))
    {
        slice.object("metadata").set("generation", old.at("metadata.generation").int().saturating_add(1));
    }
    gates::drop_from_slice(&mut slice.object("spec"), context.old.map(|old| &old["spec"]));
    Ok(())
}

fn validate(slice: At) {
    let spec = slice.field("spec");
    let (driver, pool) = (spec.field("driver"), spec.field("pool"));
    disks::csi_driver(driver);
    if slice.release().minor() >= 35 && driver.str().contains(char::is_uppercase) {
        let name = Quoted(driver.str());
        driver.warn(format_args!("driver names should be lowercase; {name} contains uppercase characters"));
    }
    naming::pool(pool.field("name"));
    let (count, generation) = (pool.field("resourceSliceCount"), pool.field("generation"));
    if count.int() <= 0 {
        count.invalid("must be greater than zero");
    }
    if generation.int() < 0 {
        generation.invalid("must be greater than or equal to zero");
    }
    pool.field("name").immutable();
    driver.immutable();
    go_form::immutable(spec.field("nodeName"));
    nodes(spec);
    devices(spec);
    counters::shared(spec);
}

fn nodes(spec: At) {
    const ONE: &str = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required";
    let (name, selector) = (spec.field("nodeName"), spec.field("nodeSelector"));
    if name.exists() && name.is_empty() {
        name.invalid("must be either unset or set to a non-empty string");
    }
    name.optional().format(names::dns_subdomain);
    let terms = selector.check(node_selector::selector).field("nodeSelectorTerms");
    if selector.exists() && terms.len() != 1 {
        go_form::invalid(terms, "must have exactly one node selector term");
    }
    let switch = |name| (name, spec.field(name).check(device::only_true).flag());
    let ways = [
        ("nodeName", !name.is_empty()),
        ("nodeSelector", selector.exists()),
        switch("allNodes"),
        switch("perDeviceNodeSelection"),
    ];
    device::exactly_one(spec, &ways, ONE, ", but multiple fields are set");
}

fn devices(spec: At) {
    let devices = spec.field("devices");
    if counters::are_apart(spec) && !devices.is_empty() && !spec.field("sharedCounters").is_empty() {
        spec.fault_showing(Fault::Invalid, "", "only one of `sharedCounters` or `devices` is allowed");
    }
    let is_large = |device: &Value| !device["taints"].is_blank() || !device["consumesCounters"].is_blank();
    let most = if spec.release().minor() >= 35 && devices.value().items().iter().any(is_large) { 64 } else { 128 };
    let stored: HashMap<&str, &Value> =
        devices.old().into_iter().flat_map(Read::items).map(|device| (device["name"].text(), device)).collect();
    let (sets, chooses_nodes) = (Sets::of(spec.value()), spec.field("perDeviceNodeSelection").flag());
    let checked = bounded(devices, most, |each| {
        let old = stored.get(each.field("name").str()).copied();
        device::validate(each.holding(each.value(), old), &sets, chooses_nodes);
    });
    distinct_by(checked, "name");
}
