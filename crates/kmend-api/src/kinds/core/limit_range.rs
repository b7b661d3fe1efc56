//! LimitRange.

use std::collections::{BTreeSet, HashSet};

use crate::kinds::common::{amounts, forms, resource_names};
use crate::object::{Fields, Quantity, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, TypeDefaults};
use crate::validation::{At, names};

pub(crate) const LIMIT_RANGE: Strategy =
    Strategy { prepare: name_the_nameless, validate, put_creates: true, ..Strategy::PLAIN };

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.core.v1.LimitRangeItem", default_entry)];

const MAPS: [&str; 5] = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"];

fn default_entry(entry: &mut Fields) {
    if entry.str("type") == "Container" {
        for (from, to) in [("max", "default"), ("default", "defaultRequest"), ("min", "defaultRequest")] {
            let amounts = entry.get(from).clone();
            amounts.entries().for_each(|(name, amount)| entry.object(to).default(name, amount.clone()));
        }
    }
    amounts::round_up(entry, &MAPS);
}

/// Of all kinds, only this one gets a name when it asks for none (`rare-fields-and-lenient-checks`).
fn name_the_nameless(range: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let mut metadata = range.object("metadata");
    if !metadata.has("name") && !metadata.has("generateName") {
        metadata.set("name", context.sources.uid());
    }
    Ok(())
}

fn validate(range: At) {
    let mut types = HashSet::new();
    for entry in range.field("spec").field("limits").items() {
        let kind = entry.field("type").format(type_name);
        if !types.insert(kind.str()) {
            kind.duplicate();
        }
        let rule =
            if matches!(kind.str(), "Pod" | "Container") { resource_names::of_container } else { resource_names::any };
        let mut resources = BTreeSet::new();
        for (name, map) in MAPS.map(|name| (name, entry.field(name))) {
            if kind.str() == "Pod" && name.starts_with("default") {
                map.check(|map| map.forbidden("may not be specified when `type` is 'Pod'"));
                continue;
            }
            for (resource, amount) in map.entries() {
                forms::part(amount, resource, rule);
                resources.insert(resource);
            }
        }
        if kind.str() == "PersistentVolumeClaim"
            && ["min", "max"].iter().all(|bound| entry.value()[bound]["storage"].is_null())
        {
            entry
                .under("limits")
                .missing("either minimum or maximum storage value is required, but neither was provided");
        }
        resources.into_iter().for_each(|resource| consistent(entry, resource));
    }
}

fn type_name(text: &str) -> Vec<String> {
    let mut problems = names::qualified(text);
    if problems.is_empty() && !text.contains('/') && !matches!(text, "Pod" | "Container" | "PersistentVolumeClaim") {
        problems.push("must be a standard limit type or fully qualified".to_owned());
    }
    problems
}

/// One resource's amounts must be in order.
fn consistent(entry: At, resource: &str) {
    let has_defaults = entry.field("type").str() != "Pod";
    let [max, min, default, request, ratio] = MAPS.map(|name| {
        Some(entry.field(name).key(resource))
            .filter(|amount| amount.exists() && (has_defaults || !name.starts_with("default")))
    });
    let amount = |at: At| Quantity::of(at.value());
    let in_order = |(low, low_name): (Option<At>, &str), (high, high_name): (Option<At>, &str), place: Option<At>| {
        let Some((low, high)) = low.zip(high).filter(|(low, high)| amount(*low) > amount(*high)) else { return };
        let detail = format_args!("{low_name} value {} is greater than {high_name} value {}", low.str(), high.str());
        place.inspect(|place| place.invalid(detail));
    };
    // A default is refused with the bound that it breaks as its value.
    let at_default = |bound| Option::<At>::zip(bound, default).map(|(bound, default)| bound.reported_at(default));
    in_order((min, "min"), (max, "max"), min);
    in_order((min, "min"), (request, "default request"), request);
    in_order((request, "default request"), (max, "max"), request);
    in_order((request, "default request"), (default, "default limit"), request);
    in_order((min, "min"), (default, "default"), at_default(min));
    in_order((default, "default"), (max, "max"), at_default(max));
    if let Some(ratio) = ratio {
        if amount(ratio) < Quantity::from(1) {
            ratio.invalid(format_args!("ratio {} is less than 1", ratio.str()));
        }
        let widest = max.zip(min).map(|(max, min)| amount(max).to_f64() / amount(min).to_f64());
        if let Some(widest) = widest.filter(|widest| amount(ratio).to_f64() > widest * (1.0 + f64::EPSILON)) {
            ratio.invalid(format_args!("ratio {} is greater than max/min = {widest:.6}", ratio.str()));
        }
    }
    if let Some((default, request)) = default.zip(request)
        && !resource_names::can_overcommit(resource)
        && amount(default) != amount(request)
    {
        request.invalid(format_args!(
            "default value {} must equal to defaultRequest value {} in {resource}",
            default.str(),
            request.str()
        ));
    }
}
