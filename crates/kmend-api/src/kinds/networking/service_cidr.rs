//! IPAddress and ServiceCIDR.

use kmend_schema::Gate;

use crate::kinds::common::status::STATUS_ALONE;
use crate::kinds::common::{go_form, ip};
use crate::object::Read;
use crate::strategy::{StatusWriters, Strategy, Subresource};
use crate::validation::{At, names};

pub(crate) const ADDRESS: Strategy = Strategy { name: ip::strict, validate: validate_address, ..Strategy::PLAIN };

pub(crate) const RANGE: Strategy = Strategy {
    status: StatusWriters::All,
    subresources: &[Subresource { unowned: &[], ..STATUS_ALONE }],
    successor: Some((|release| release.has(Gate::ServiceCIDRStatusFieldWiping), &RANGE_WITH_GUARDED_STATUS)),
    ..RANGE_WITH_GUARDED_STATUS
};

const RANGE_WITH_GUARDED_STATUS: Strategy =
    Strategy { rechecks_meta: false, validate: validate_range, subresources: &[STATUS_ALONE], ..Strategy::PLAIN };

fn validate_address(address: At) {
    let parent = address.field("spec").field("parentRef");
    parent.required().check(|parent| {
        parent.field("group").format(names::dns_subdomain);
        parent.field("resource").required().format(names::path_segment);
        parent.field("name").required().format(names::path_segment);
        parent.field("namespace").format(names::path_segment);
    });
    go_form::immutable(parent);
}

fn validate_range(range: At) {
    let spec = range.field("spec");
    let ranges = spec.field("cidrs");
    match ranges.old().map(|old| old.items().len()) {
        None => well_formed(spec),
        Some(had) if had == ranges.len() => _ = ranges.each(|range| _ = range.immutable()),
        // A range of the other family may be added.
        Some(1) if ranges.len() == 2 => {
            ranges.index(0).immutable();
            well_formed(spec);
        }
        Some(_) => _ = ranges.immutable(),
    }
}

fn well_formed(spec: At) {
    let (ranges, before) = (spec.field("cidrs"), spec.faults());
    match ranges.len() {
        0 => return ranges.missing("at least one CIDR required"),
        1 | 2 => ranges.each(|range| _ = range.format(ip::strict_range)),
        _ => return go_form::invalid(spec.reported_at(ranges), "may only hold up to 2 values"),
    };
    if ranges.len() == 2 && spec.faults() == before && !ip::is_dual_stack(ranges.value()) {
        ranges.invalid("may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64");
    }
}
