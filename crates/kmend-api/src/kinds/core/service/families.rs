//! A Service's IP families, in a cluster that has IPv4 alone.

use kmend_merge::tree::{Map, Value};
use kmend_schema::Type;

use super::needs::is_headless;
use crate::kinds::common::ip;
use crate::kinds::common::repeats::distinct;
use crate::object::{Fields, Read};
use crate::request::{Refusal, Status};
use crate::strategy::Context;
use crate::validation::{At, Fault, Report};

/// Fills in `ipFamilyPolicy` and `ipFamilies`, and refuses what does not fit the addresses or the cluster.
pub(super) fn settle(spec: &mut Fields, old: Option<&Value>, context: &Context) -> Result<(), Status> {
    if spec.str("type") == "ExternalName" {
        return Ok(());
    }
    // Such a Service only gathers endpoints that others write, and these may be of either family.
    let is_manual = spec.str("clusterIP") == "None" && !spec.has("selector");
    let usual = if is_manual { "RequireDualStack" } else { "SingleStack" };
    spec.default("ipFamilyPolicy", old.and_then(|old| old["ipFamilyPolicy"].as_str()).unwrap_or(usual));
    refuse(spec, old, context, well_formed)?;
    // One that only prefers two families gains none until the user changes one of these fields.
    let is_as_before = |old: &Value| {
        ["type", "ipFamilyPolicy", "clusterIPs", "ipFamilies"].iter().all(|name| old[name] == *spec.get(name))
    };
    if spec.str("ipFamilyPolicy") == "PreferDualStack" && old.is_some_and(is_as_before) {
        return Ok(());
    }

    let is_single = spec.str("ipFamilyPolicy") == "SingleStack";
    if is_single && let Some(old) = old.filter(|old| old["ipFamilies"] == *spec.get("ipFamilies")) {
        spec.set("ipFamilies", Vec::from_iter(old["ipFamilies"][0].as_str()));
    }
    refuse(spec, old, context, fits_policy)?;

    let implied = spec.get("clusterIPs").items().iter().skip(spec.get("ipFamilies").items().len());
    let implied: Vec<&str> = implied.filter_map(|address| ip::parse(address.text())).map(ip::family).collect();
    implied.into_iter().for_each(|family| spec.push("ipFamilies", family));
    spec.default("ipFamilies", ["IPv4"]);
    match spec.get("ipFamilies").items() {
        [only] if is_manual && !is_single => spec.push("ipFamilies", if only == "IPv4" { "IPv6" } else { "IPv4" }),
        _ if is_manual => {}
        _ => refuse(spec, old, context, fits_cluster)?,
    }
    Ok(())
}

/// What each fault says that comes of the cluster having IPv4 alone.
const NOT_CONFIGURED: &str = "not configured";

/// Refuses the write if `rule` finds a fault in the fields that concern families.
fn refuse(spec: &Fields, old: Option<&Value>, context: &Context, rule: fn(At)) -> Result<(), Status> {
    let fields = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"];
    let seen = Value::Object(fields.iter().map(|name| (name.to_string(), spec.get(name).clone())).collect::<Map>());
    let report = Report::new(context.api_version).under(context.release);
    rule(
        report
            .root(&seen, old, context.release.named("io.k8s.api.core.v1.ServiceSpec").unwrap_or(Type::any()))
            .under("spec"),
    );
    let (faults, _) = report.finish();
    match Vec::from_iter(faults.iter().filter(|fault| fault.message.contains(NOT_CONFIGURED)).cloned()) {
        _ if faults.is_empty() => Ok(()),
        of_range if of_range.is_empty() => Err(context.invalid(faults)),
        of_range => Err(context.invalid(faults).because(Refusal::ServiceRange { faults: of_range })),
    }
}

fn well_formed(spec: At) {
    let (first, addresses, families) = (spec.field("clusterIP"), spec.field("clusterIPs"), spec.field("ipFamilies"));
    match addresses.value().items().first() {
        None if first.exists() => addresses.missing(""),
        Some(_) if !first.exists() => addresses.invalid("must be empty when `clusterIP` is not specified"),
        Some(listed) if listed != first.value() => addresses.invalid("first value must match `clusterIP`"),
        _ => {}
    }
    distinct(families.each(|family| _ = family.one_of(&["IPv4", "IPv6"])));
    spec.field("ipFamilyPolicy").one_of(&["PreferDualStack", "RequireDualStack", "SingleStack"]);

    let (before, stored) = (spec.faults(), ip::Stored::of(addresses));
    for (index, address) in addresses.items().enumerate() {
        if index > 0 || address.str() != "None" {
            address.format(stored.or(ip::legacy_address(spec)));
        } else if addresses.len() > 1 {
            addresses.invalid("'None' must be the first and only value");
        }
    }
    let are_valid = spec.faults() == before;
    if addresses.len() > 2 {
        addresses.invalid("may only hold up to 2 values");
    }
    if !are_valid || is_headless(addresses.value()) {
        return;
    }
    let family_of = |address: At| ip::parse(address.str()).map(ip::family);
    if addresses.len() > 1 && addresses.items().all(|address| family_of(address) == family_of(addresses.index(0))) {
        addresses.invalid("may specify no more than one IP for each IP family");
    }
    for (index, (address, family)) in addresses.items().zip(families.items().map(At::str)).enumerate() {
        if matches!(family, "IPv4" | "IPv6") && family_of(address) != Some(family) {
            address.invalid(format_args!("expected an {family} value as indicated by `ipFamilies[{index}]`"));
        }
    }
}

fn fits_policy(spec: At) {
    let (policy, addresses, families) =
        (spec.field("ipFamilyPolicy"), spec.field("clusterIPs"), spec.field("ipFamilies"));
    if policy.str() == "SingleStack" {
        for (list, what) in [(addresses, "cluster IPs"), (families, "IP families")] {
            if list.len() == 2 {
                policy.invalid(format_args!(
                    "must be 'RequireDualStack' or 'PreferDualStack' when multiple {what} are specified"
                ));
            }
        }
    } else if families.len() == 1 && families.old().is_some_and(|old| old.items().len() > 1) {
        policy.invalid("must be 'SingleStack' to release the secondary IP family");
    }
    for address in addresses.items().skip(families.len()) {
        if ip::parse(address.str()).is_some_and(|address| address.is_ipv6()) {
            address.fault_showing(Fault::Invalid, addresses.value().clone(), "IPv6 is not configured on this cluster");
        }
    }
}

fn fits_cluster(spec: At) {
    let policy = spec.field("ipFamilyPolicy");
    if policy.str() == "RequireDualStack" {
        policy.invalid("this cluster is not configured for dual-stack services");
    }
    for family in spec.field("ipFamilies").items().filter(|family| family.str() != "IPv4") {
        family.invalid("not configured on this cluster");
    }
}
