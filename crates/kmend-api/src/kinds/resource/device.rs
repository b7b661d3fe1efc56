//! One device of a ResourceSlice.

use std::collections::HashSet;

use super::collections::{bounded, entries};
use super::counters::Sets;
use super::{capacity, naming, taint};
use crate::kinds::common::repeats::distinct;
use crate::kinds::common::{go_form, node_selector};
use crate::object::Read;
use crate::validation::{At, Fault, names};

/// The longest name of an attribute: a domain, a slash and an identifier.
const LONGEST_NAME: usize = 63 + 1 + 32;

/// The device's old value is the stored device of the same name, if there is one.
pub(super) fn validate(device: At, sets: &Sets, chooses_nodes: bool) {
    let minor = device.release().minor();
    let is_as_stored = |field: At| field.is_update() && !field.changed();
    device.field("name").format(names::dns_label);
    let (attributes, capacities) = (device.field("attributes"), device.field("capacity"));
    let count = attributes.len() + capacities.len();
    if count > 32 {
        device.fault_showing(Fault::Invalid, count, "the total number of attributes and capacities must not exceed 32");
    }
    entries(attributes, LONGEST_NAME, naming::attribute, attribute);
    if minor < 37 || !is_as_stored(capacities) {
        let rule = if device.field("allowMultipleAllocations").flag() { capacity::shared } else { capacity::undivided };
        entries(capacities, LONGEST_NAME, naming::attribute, rule);
    }
    let taints = device.field("taints");
    if minor < 35 || !is_as_stored(taints) {
        let most = if minor >= 35 { 16 } else { 4 };
        bounded(taints, most, |each| taint::effect(each.check(taint::label).field("effect")));
    }
    sets.check_consumer(device);
    nodes(device, chooses_nodes);
    binding_conditions(device);
}

fn attribute(attribute: At) {
    const ONE: &str = "exactly one value must be specified";
    attribute.field("string").max_bytes(64);
    let version = attribute.field("version");
    if version.exists() && !is_version(version.str()) {
        version.invalid("must be a string compatible with semver.org spec 2.0.0");
    }
    version.max_bytes(64);
    match attribute.len() {
        0 if attribute.release().minor() >= 35 => attribute.fault_showing(Fault::Invalid, "", ONE),
        0 => attribute.missing(ONE),
        1 => {}
        _ => go_form::invalid(attribute, ONE),
    }
}

/// Whether it is a semantic version. Its three numbers may be of any size, which the `semver` crate's may not.
fn is_version(text: &str) -> bool {
    let (numbers, labels) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let is_number = |part: &str| {
        part == "0" || part.starts_with(|first| first != '0') && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    numbers.split('.').count() == 3
        && numbers.split('.').all(is_number)
        && semver::Version::parse(&format!("0.0.0{labels}")).is_ok()
}

fn nodes(device: At, chooses_nodes: bool) {
    const WHEN: &str = "`perDeviceNodeSelection` is set to true in the ResourceSlice spec";
    let (name, selector, all) = (device.field("nodeName"), device.field("nodeSelector"), device.field("allNodes"));
    if !chooses_nodes {
        if [name, selector, all].iter().any(|way| way.exists()) {
            let detail = format_args!("`nodeName`, `nodeSelector` and `allNodes` can only be set if {WHEN}");
            device.fault_showing(Fault::Invalid, kmend_merge::tree::Value::Null, detail);
        }
        return;
    }
    if name.exists() && name.is_empty() {
        name.invalid("must not be empty");
    }
    name.optional().format(names::dns_subdomain);
    selector.check(node_selector::selector);
    all.check(only_true);
    let one = format!("exactly one of `nodeName`, `nodeSelector`, or `allNodes` is required when {WHEN}");
    let ways = [("nodeName", !name.is_empty()), ("nodeSelector", selector.exists()), ("allNodes", all.flag())];
    exactly_one(device, &ways, &one, "");
}

pub(super) fn only_true(switch: At) {
    if !switch.flag() {
        switch.invalid("must be either unset or set to true");
    }
}

/// One of the ways to choose nodes must be set. The refusal of several has `excess` after its `detail`.
pub(super) fn exactly_one(holder: At, ways: &[(&str, bool)], detail: &str, excess: &str) {
    let chosen = || ways.iter().filter(|(_, is_set)| *is_set);
    match chosen().count() {
        0 => holder.missing(detail),
        1 => {}
        _ => {
            let names: Vec<String> = chosen().map(|(name, _)| format!("`{name}`")).collect();
            holder.fault_showing(Fault::Invalid, format!("{{{}}}", names.join(", ")), format_args!("{detail}{excess}"));
        }
    }
}

/// The conditions that a Pod waits for and those that end its wait, in a device or in an allocation's copy of them.
pub(super) fn binding_conditions(holder: At) {
    let (awaited, failures) = (holder.field("bindingConditions"), holder.field("bindingFailureConditions"));
    for list in [awaited, failures] {
        bounded(list, 4, |condition| _ = condition.format(names::qualified));
    }
    distinct(awaited);
    let (successes, mut seen): (HashSet<&str>, _) =
        (awaited.value().items().iter().map(Read::text).collect(), HashSet::new());
    for failure in failures.items() {
        if !seen.insert(failure.str()) {
            failure.duplicate();
        }
        if successes.contains(failure.str()) {
            failure.invalid("bindingFailureConditions must not overlap with bindingConditions");
        }
    }
    match (awaited.is_empty(), failures.is_empty()) {
        (true, false) => awaited.invalid("bindingConditions are required to use bindingFailureConditions"),
        (false, true) => failures.invalid("bindingFailureConditions are required to use bindingConditions"),
        _ => {}
    }
}
