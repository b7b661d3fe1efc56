//! ResourceSlice.

use super::naming;
use crate::kinds::common::forms::at_most;
use crate::kinds::common::repeats::distinct_in;
use crate::kinds::common::{disks, go_form, node_selector};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy};
use crate::validation::{At, Fault, names};

pub(crate) const SLICE: Strategy = Strategy {
    generation: Generation::ON_SPEC,
    rechecks_meta: false,
    validate,
    confirm: drop_what_is_off,
    delete_returns_object: true,
    selectable: &[
        ("spec.nodeName", |slice| slice.at("spec.nodeName").text().to_owned()),
        ("spec.driver", |slice| slice.at("spec.driver").text().to_owned()),
    ],
    ..Strategy::PLAIN
};

/// Taints, partitions, binding conditions and shared capacity are switched off. They still move the generation.
fn drop_what_is_off(slice: &mut Fields, _: &mut Context) -> Result<(), Status> {
    let mut spec = slice.object("spec");
    spec.remove("sharedCounters");
    spec.remove("perDeviceNodeSelection");
    for mut device in spec.each("devices") {
        device.map().retain(|name, _| matches!(name.as_str(), "name" | "attributes" | "capacity"));
        let capacities = device.map().get_mut("capacity").and_then(|capacity| capacity.as_object_mut());
        for capacity in capacities.into_iter().flat_map(|all| all.values_mut()).filter_map(|one| one.as_object_mut()) {
            capacity.remove("requestPolicy");
        }
    }
    Ok(())
}

fn validate(slice: At) {
    let spec = slice.field("spec");
    let (driver, pool) = (spec.field("driver"), spec.field("pool"));
    disks::csi_driver(driver);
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
    distinct_in(at_most(spec.field("devices"), 128).each(device), "name");
}

fn nodes(spec: At) {
    const ONE: &str = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required";
    let (name, selector, all) = (spec.field("nodeName"), spec.field("nodeSelector"), spec.field("allNodes"));
    if name.exists() && name.is_empty() {
        name.invalid("must be either unset or set to a non-empty string");
    }
    name.optional().format(names::dns_subdomain);
    let terms = selector.check(node_selector::selector).field("nodeSelectorTerms");
    if selector.exists() && terms.len() != 1 {
        go_form::invalid(terms, "must have exactly one node selector term");
    }
    if all.exists() && !all.flag() {
        all.invalid("must be either unset or set to true");
    }
    let ways = [("`nodeName`", !name.is_empty()), ("`nodeSelector`", selector.exists()), ("`allNodes`", all.flag())];
    match ways.into_iter().filter_map(|(way, is_set)| is_set.then_some(way)).collect::<Vec<_>>().as_slice() {
        [] => spec.missing(ONE),
        [_] => {}
        many => spec.fault_showing(
            Fault::Invalid,
            format!("{{{}}}", many.join(", ")),
            format_args!("{ONE}, but multiple fields are set"),
        ),
    }
}

fn device(device: At) {
    device.field("name").format(names::dns_label);
    let (attributes, capacities) = (device.field("attributes"), device.field("capacity"));
    for (name, value) in attributes.entries() {
        naming::attribute(value, name);
        attribute(value);
    }
    capacities.entries().for_each(|(name, value)| naming::attribute(value, name));
    let count = attributes.len() + capacities.len();
    if count > 32 {
        device.fault_showing(Fault::Invalid, count, "the total number of attributes and capacities must not exceed 32");
    }
}

fn attribute(attribute: At) {
    const ONE: &str = "exactly one value must be specified";
    attribute.field("string").max_bytes(64);
    let version = attribute.field("version");
    if version.exists() && semver::Version::parse(version.str()).is_err() {
        version.invalid("must be a string compatible with semver.org spec 2.0.0");
    }
    version.max_bytes(64);
    match attribute.len() {
        0 => attribute.missing(ONE),
        1 => {}
        _ => go_form::invalid(attribute, ONE),
    }
}
