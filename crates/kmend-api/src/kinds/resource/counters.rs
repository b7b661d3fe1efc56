//! The counters that the partitions of a device share.
//!
//! In 1.34 a device consumes the counters of its own slice, and the limits are on totals. From 1.35 the counters have a
//! slice of their own, so no reference can be checked, and each list and map has its limit.

use std::collections::HashMap;

use kmend_merge::tree::Value;

use super::collections::{bounded, distinct_by, entries};
use crate::kinds::common::forms::{self, at_most};
use crate::object::Read;
use crate::validation::{At, Fault, names};

/// The counters of each set in a slice, by the set's name.
pub(super) struct Sets<'a>(HashMap<&'a str, &'a Value>);

impl<'a> Sets<'a> {
    pub(super) fn of(spec: &'a Value) -> Sets<'a> {
        Sets(spec["sharedCounters"].items().iter().map(|set| (set["name"].text(), &set["counters"])).collect())
    }

    /// Checks a device's `consumesCounters`.
    pub(super) fn check_consumer(&self, device: At) {
        let consumed = device.field("consumesCounters");
        if are_apart(device) {
            return distinct_by(bounded(consumed, 2, |each| set(each, "counterSet")), "counterSet");
        }
        for each in consumed.items() {
            each.field("counterSet").required();
            counters(each.field("counters"));
        }
        distinct_by(consumed, "counterSet");
        total_within(device, count(consumed.value()), 32, "counters");
        consumed.each(|each| self.check_references(each));
    }

    fn check_references(&self, consumed: At) {
        const WHERE: &str = "defined in the ResourceSlice sharedCounters";
        let (name, counters) = (consumed.field("counterSet"), consumed.field("counters"));
        let Some(known) = self.0.get(name.str()) else {
            return name.invalid(format_args!("must reference a counterSet {WHERE}"));
        };
        for (name, _) in counters.value().entries().filter(|(name, _)| known.get(name).is_none()) {
            counters.fault_showing(Fault::Invalid, name.as_str(), format_args!("must reference a counter {WHERE}"));
        }
    }
}

/// Whether counters and devices must be in different slices.
pub(super) fn are_apart(place: At) -> bool {
    place.release().minor() >= 35
}

/// Checks a slice's `sharedCounters`, and the totals of the whole slice.
pub(super) fn shared(spec: At) {
    let (sets, devices) = (spec.field("sharedCounters"), spec.field("devices"));
    if are_apart(spec) {
        return distinct_by(bounded(sets, 8, |each| set(each, "name")), "name");
    }
    let consumed = devices.value().items().iter().map(|device| count(&device["consumesCounters"])).sum();
    total_within(devices, consumed, 1024, "counters in devices");
    total_within(sets, count(sets.value()), 32, "shared counters");
    distinct_by(sets.each(|each| set(each, "name")), "name");
}

/// A set that is offered or consumed, with its name in this field.
fn set(set: At, name: &'static str) {
    set.field(name).required().format(names::dns_label);
    counters(set.field("counters"));
}

fn counters(map: At) {
    let map = if are_apart(map) { at_most(map.required(), 32) } else { map.required() };
    entries(map, 63, |place, name| forms::part(place, name, names::dns_label), |_| {});
}

/// How many counters a list of sets has in all.
fn count(sets: &Value) -> usize {
    sets.items().iter().map(|set| set["counters"].entries().count()).sum()
}

fn total_within(place: At, total: usize, limit: usize, what: &str) {
    if total > limit {
        place.fault_showing(Fault::Invalid, total, format_args!("the total number of {what} must not exceed {limit}"));
    }
}
