//! The checks of an autoscaler, which always speak of `v2`'s fields.

use kmend_schema::Gate;

use crate::kinds::common::{forms, resource_names, workload};
use crate::object::Quantity;
use crate::validation::{At, Fault, names};

/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("Object", "object"),
    ("External", "external"),
    ("Pods", "pods"),
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
];

pub(super) fn autoscaler(autoscaler: At) {
    let spec = autoscaler.field("spec");
    let (least, most, metrics) = (spec.field("minReplicas"), spec.field("maxReplicas"), spec.field("metrics"));
    let may_be_zero = spec.release().has(Gate::HPAScaleToZero) || least.old().is_some_and(|old| *old == 0);
    least.at_least(i64::from(!may_be_zero));
    // Since 1.37, the tags on the field word this check.
    match most.int() {
        _ if spec.release().minor() < 37 || !spec.release().has(Gate::DeclarativeValidationBeta) => positive(most, "0"),
        0 => most.missing(""),
        _ => _ = most.at_least(1),
    }
    if most.int() < least.int() {
        most.invalid("must be greater than or equal to `minReplicas`");
    }
    let target = spec.field("scaleTargetRef");
    reference(target);
    target_version(target);
    metrics.each(metric);
    if least.int() == 0 && !metrics.items().any(|metric| matches!(metric.field("type").str(), "Object" | "External")) {
        metrics.forbidden("must specify at least one Object or External metric to support scaling to zero replicas");
    }
    for direction in ["scaleUp", "scaleDown"] {
        spec.field("behavior").field(direction).check(rules);
    }
}

pub(super) fn status(autoscaler: At) {
    workload::counts(autoscaler.field("status"), &["currentReplicas", "desiredReplicas"]);
}

fn positive(number: At, zero: &str) {
    if number.int() <= 0 {
        number.invalid(format_args!("must be greater than {zero}"));
    }
}

fn at_most(number: At, most: i64) {
    if number.int() > most {
        number.invalid(format_args!("must be less than or equal to {most}"));
    }
}

fn reference(reference: At) {
    for name in ["kind", "name"] {
        reference.field(name).required().format(names::path_segment);
    }
}

/// Only a ReplicationController is scaled outside a group. A reference that stays as it is may stay wrong.
fn target_version(target: At) {
    let (version, kind) = (target.field("apiVersion"), target.field("kind"));
    if target.is_update() && !version.changed() && !kind.changed() {
        return;
    }
    if well_formed(version)
        && kind.str() != "ReplicationController"
        && version.str().split_once('/').is_none_or(|(group, _)| group.is_empty())
    {
        version.invalid("apiVersion must specify API group");
    }
}

fn well_formed(version: At) -> bool {
    let is_well_formed = version.str().matches('/').count() < 2;
    if !is_well_formed {
        version.invalid(format_args!("unexpected GroupVersion string: {}", version.str()));
    }
    is_well_formed
}

fn metric(metric: At) {
    let kind = metric.field("type");
    forms::needed(kind, "must specify a metric source type");
    let known = ["ContainerResource", "External", "Object", "Pods", "Resource"];
    forms::word(kind, &known);
    let present: Vec<&str> =
        SOURCES.into_iter().map(|(_, name)| name).filter(|name| metric.field(name).exists()).collect();
    present.first().inspect(|name| source(name, metric.field(name)));
    let expected = SOURCES.into_iter().find(|(name, _)| *name == kind.str()).map(|(_, field)| field);
    match expected.map(|name| metric.field(name)) {
        Some(field) if !field.exists() => field.missing("must populate information for the given metric source"),
        Some(_) => {}
        None => kind.unsupported(&known),
    }
    for name in present.iter().filter(|name| present.len() > 1 && Some(**name) != expected) {
        metric.field(name).forbidden("must populate the given metric source only");
    }
}

fn source(name: &str, source: At) {
    const AVERAGE: &str = "averageValue";
    let target = source.field("target");
    let has = |name: &'static str| target.field(name).exists();
    match name {
        "resource" => _ = forms::needed(source.field("name"), "must specify a resource name"),
        "containerResource" => {
            forms::needed(source.field("name"), "must specify a resource name").format(resource_names::of_container);
            forms::needed(source.field("container"), "must specify a container").format(names::dns_label);
        }
        _ => {
            if name == "object" {
                reference(source.field("describedObject"));
                well_formed(source.field("describedObject").field("apiVersion"));
            }
            forms::needed(source.field("metric").field("name"), "must specify a metric name")
                .format(names::path_segment);
        }
    }
    self::target(target);
    let average = target.field(AVERAGE);
    match name {
        "object" if !has("value") && !has(AVERAGE) => average.missing("must set either a target value or averageValue"),
        "pods" if !has(AVERAGE) => average.missing("must specify a positive target averageValue"),
        "external" if !has("value") && !has(AVERAGE) => {
            average.missing("must set either a target value for metric or a per-pod target")
        }
        "external" if has("value") && has(AVERAGE) => {
            target.field("value").forbidden("may not set both a target value for metric and a per-pod target");
        }
        "resource" | "containerResource" => match (has("averageUtilization"), has(AVERAGE)) {
            (false, false) => {
                target.field("averageUtilization").missing("must set either a target raw value or a target utilization")
            }
            (true, true) => average.forbidden("may not set both a target raw value and a target utilization"),
            _ => {}
        },
        _ => {}
    }
}

fn target(target: At) {
    let kind = target.field("type");
    forms::needed(kind, "must specify a metric target type");
    if !matches!(kind.str(), "Utilization" | "Value" | "AverageValue") {
        kind.fault(Fault::Invalid, "must be either Utilization, Value, or AverageValue");
    }
    for amount in [target.field("value"), target.field("averageValue")] {
        if amount.exists() && Quantity::of(amount.value()).signum() <= 0 {
            amount.invalid("must be positive");
        }
    }
    target.field("averageUtilization").check(|percent| positive(percent, "0"));
}

fn rules(rules: At) {
    let window = rules.field("stabilizationWindowSeconds");
    if window.int() < 0 {
        window.invalid("must be greater than or equal to zero");
    }
    at_most(window, 3600);
    rules.field("selectPolicy").one_of(&["Disabled", "Max", "Min"]);
    for policy in forms::needed(rules.field("policies"), "must specify at least one Policy").items() {
        forms::word(policy.field("type"), &["Percent", "Pods"]);
        positive(policy.field("value"), "zero");
        positive(policy.field("periodSeconds"), "zero");
        at_most(policy.field("periodSeconds"), 1800);
    }
    if Quantity::of(&rules.value()["tolerance"]).signum() < 0 {
        rules.field("tolerance").invalid("must be greater than or equal to 0");
    }
}
