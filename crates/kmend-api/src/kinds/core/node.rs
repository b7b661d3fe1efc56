//! Node.

use std::collections::HashSet;

use kmend_schema::Gate;

use crate::go::Quoted;
use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::{amounts, go_form, ip, resource_names};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, StatusWriters, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(crate) const NODE: Strategy = Strategy {
    status: StatusWriters::AlsoCreate,
    prepare,
    validate,
    subresources: &[Subresource { prepare, validate: validate_status, ..Subresource::STATUS }],
    selectable: &[("spec.unschedulable", |node| node.at("spec.unschedulable").flag().to_string())],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.core.v1.NodeSpec", pair_ranges), ("io.k8s.api.core.v1.NodeStatus", default_status)];

/// `podCIDR` is the first of `podCIDRs`, and wins where they differ.
fn pair_ranges(spec: &mut Fields) {
    let first = spec.get("podCIDRs")[0].clone();
    if !spec.has("podCIDR") {
        spec.set("podCIDR", first);
    } else if *spec.get("podCIDR") != first {
        spec.set("podCIDRs", vec![spec.get("podCIDR").clone()]);
    }
}

fn default_status(status: &mut Fields) {
    status.default("allocatable", status.get("capacity").clone());
    amounts::round_up(status, &["capacity", "allocatable"]);
}

fn prepare(node: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(node, context.old, Gate::InPlacePodVerticalScalingSchedulerPreemption, &["spec.podPreemptionPolicy"]);
    drop_gated(node, context.old, Gate::NodeDeclaredFeatures, &["status.declaredFeatures"]);
    // The kubelet no longer takes its configuration from the API.
    node.object("spec").remove("configSource");
    node.object("status").remove("config");
    Ok(())
}

fn validate(node: At) {
    super::node_annotations::validate(node, taints);
    let spec = node.field("spec");
    taints(spec.field("taints").reported_as("metadata.taints"));
    let ranges = spec.field("podCIDRs").each(|range| _ = range.format(ip::legacy_range(range)).check(ip::warn_range));
    if ranges.len() > 1 {
        one_of_each_family(ranges);
    }
    for (field, name) in [(ranges, "podCIDR"), (spec.field("providerID"), "providerID")] {
        if field.changed() && field.old().is_some_and(|old| !old.is_blank()) {
            field.forbidden(format_args!("node updates may not change {name} except from \"\" to valid"));
        }
    }
    let external =
        spec.field("externalID").check(|id| id.warn("this field is deprecated, and is unused by Kubernetes"));
    if external.changed() {
        external.forbidden("may not be updated");
    }
    validate_status(node);
}

fn one_of_each_family(ranges: At) {
    if let Some((index, range)) = ranges.items().enumerate().find(|(_, range)| ip::parse_range(range.str()).is_none()) {
        let cause = format!("invalid CIDR[{index}]: <nil> (invalid CIDR address: {})", range.str());
        ranges.fault(
            Fault::Internal,
            format_args!("invalid PodCIDRs. failed to check with dual stack with error:{cause}"),
        );
    }
    if !ip::is_dual_stack(ranges.value()) {
        ranges.invalid("may specify no more than one CIDR for each IP family");
    }
}

fn taints(taints: At) {
    let mut seen = HashSet::new();
    for taint in taints.items() {
        let (key, effect) = (taint.field("key").format(names::qualified), taint.field("effect"));
        taint.field("value").format(names::label_value);
        effect.required().one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
        if !seen.insert((key.str(), effect.str())) {
            go_form::fault(taint, Fault::Duplicate, "taints must be unique by key and effect pair");
        }
    }
}

fn validate_status(node: At) {
    let status = node.field("status");
    for list in [status.field("capacity"), status.field("allocatable")] {
        for (name, amount) in list.entries() {
            resource_names::amount_of(name, amount.reported_at(list).under_name(name));
        }
    }
    declared_features(status.field("declaredFeatures"));
    if node.is_update() {
        super::node_annotations::validate(node, taints);
        let mut seen = HashSet::new();
        for address in status.field("addresses").items() {
            if !seen.insert((address.field("type").str(), address.field("address").str())) {
                go_form::fault(address, Fault::Duplicate, "");
            }
        }
    }
}

fn declared_features(features: At) {
    let mut before = None;
    for feature in features.items() {
        match before.replace(feature.str()) {
            Some(before) if before == feature.str() => feature.duplicate(),
            Some(before) if before > feature.str() => feature.invalid("list must be sorted alphabetically"),
            _ => {}
        }
        feature.format(feature_name);
    }
}

fn feature_name(name: &str) -> Vec<String> {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphabetic())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let problem = if name.len() > 253 {
        "must be no more than 253 characters"
    } else if name.starts_with(|first: char| first.is_ascii_uppercase()) && name.split('/').all(is_word) {
        return Vec::new();
    } else {
        "must start with an UpperCamelCase segment, with subsequent segments separated by '/' (e.g., MyFeature or \
         MyFeature/mySubFeature), and contain only alphanumeric characters and slashes"
    };
    vec![format!("invalid feature name {}: {problem}", Quoted(name))]
}
