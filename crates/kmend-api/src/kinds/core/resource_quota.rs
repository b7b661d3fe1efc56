//! ResourceQuota.

use std::collections::HashSet;

use crate::kinds::common::{amounts, go_form, resource_names};
use crate::object::Read;
use crate::strategy::{Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault};

pub(crate) const QUOTA: Strategy = Strategy {
    rechecks_meta: false,
    validate,
    subresources: &[Subresource { validate: validate_status, ..Subresource::STATUS }],
    delete_returns_object: true,
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.ResourceQuotaSpec", |spec| amounts::round_up(spec, &["hard"])),
    ("io.k8s.api.core.v1.ResourceQuotaStatus", |status| amounts::round_up(status, &["hard", "used"])),
];

const UNKNOWN_SCOPE: &str = "unsupported scope";
const OPPOSITES: [[&str; 2]; 2] = [["BestEffort", "NotBestEffort"], ["Terminating", "NotTerminating"]];

fn validate(quota: At) {
    let spec = quota.field("spec");
    let (hard, scopes, selector) = (spec.field("hard"), spec.field("scopes"), spec.field("scopeSelector"));
    entries(hard);
    scopes.each(|scope| problems(scope.str(), hard).for_each(|problem| scopes.invalid(problem)));
    conflicts(scopes.items().map(At::str)).for_each(|problem| scopes.invalid(problem));
    selector.check(|selector| scope_selector(selector, spec));
    if let Some(old) = scopes.old()
        && old.items().iter().map(Read::text).collect::<HashSet<_>>() != scopes.items().map(At::str).collect()
    {
        scopes.invalid("field is immutable");
    }
}

fn entries(amounts: At) {
    amounts.entries().for_each(|(name, amount)| resource_names::entry(name, amount, resource_names::of_quota));
}

fn problems(scope: &str, hard: At) -> impl Iterator<Item = &'static str> {
    const COMPUTE: &[&str] =
        &["pods", "cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"];
    let covered = match scope {
        "BestEffort" => Some(&COMPUTE[..1]),
        "NotBestEffort" | "Terminating" | "NotTerminating" | "PriorityClass" | "CrossNamespacePodAffinity" => {
            Some(COMPUTE)
        }
        "VolumeAttributesClass" => Some(&["persistentvolumeclaims", "requests.storage"][..]),
        _ => None,
    };
    let standard =
        hard.value().entries().map(|(name, _)| name.as_str()).filter(|name| resource_names::is_of_quotas(name));
    let misfits = standard.filter(move |name| covered.is_some_and(|covered| !covered.contains(name))).count();
    let unknown = covered.is_none().then_some(UNKNOWN_SCOPE);
    unknown.into_iter().chain(std::iter::repeat_n("unsupported scope applied to resource", misfits))
}

fn conflicts<'a>(scopes: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'static str> {
    let scopes: HashSet<&str> = scopes.collect();
    let count = OPPOSITES.iter().filter(|pair| pair.iter().all(|scope| scopes.contains(scope))).count();
    std::iter::repeat_n("conflicting scopes", count)
}

fn scope_selector(selector: At, spec: At) {
    let requirements = selector.field("matchExpressions");
    for requirement in requirements.items().map(|requirement| requirement.reported_at(requirements)) {
        let [scope, operator, values] = ["scopeName", "operator", "values"].map(|name| requirement.field(name));
        for problem in problems(scope.str(), spec.field("hard")) {
            match problem {
                UNKNOWN_SCOPE => scope.invalid(problem),
                _ => go_form::invalid(selector.reported_at(requirements), problem),
            }
        }
        let takes_no_values =
            scope.str() == "CrossNamespacePodAffinity" || OPPOSITES.as_flattened().contains(&scope.str());
        if takes_no_values && operator.str() != "Exists" {
            operator.invalid(
                "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, \
                 ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or \
                 ResourceQuotaScopeCrossNamespacePodAffinity",
            );
        }
        match operator.str() {
            "In" | "NotIn" if values.is_empty() => {
                values.missing("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
            }
            "Exists" | "DoesNotExist" if !values.is_empty() => {
                values.invalid("must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector");
            }
            "In" | "NotIn" | "Exists" | "DoesNotExist" => {}
            _ => operator.invalid("not a valid selector operator"),
        }
    }
    for problem in conflicts(requirements.items().map(|requirement| requirement.field("scopeName").str())) {
        requirements.fault_showing(Fault::Invalid, spec.value()["scopes"].clone(), problem);
    }
}

fn validate_status(quota: At) {
    entries(quota.field("status").field("hard"));
    entries(quota.field("status").field("used"));
}
