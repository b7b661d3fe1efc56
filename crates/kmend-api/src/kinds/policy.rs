//! PodDisruptionBudget.

use super::common::{go_form, int_or_string, workload};
use crate::strategy::{Generation, Strategy, Subresource};
use crate::validation::{At, meta, names};

pub(super) const BUDGET: Strategy = Strategy {
    generation: Generation::ON_SPEC,
    name: names::path_segment,
    strict_finalizers: false,
    rechecks_meta: false,
    validate,
    subresources: &[Subresource { validate: validate_status, ..Subresource::STATUS }],
    put_needs_version: true,
    ..Strategy::PLAIN
};

fn validate(budget: At) {
    let spec = budget.field("spec");
    let bounds = [spec.field("minAvailable"), spec.field("maxUnavailable")];
    if bounds.into_iter().all(At::exists) {
        go_form::invalid(spec, "minAvailable and maxUnavailable cannot be both set");
    }
    for bound in bounds {
        bound.check(int_or_string::validate).check(int_or_string::at_most_all);
    }
    spec.field("selector").check(meta::label_selector);
    spec.field("unhealthyPodEvictionPolicy").one_of(&["AlwaysAllow", "IfHealthyBudget"]);
}

fn validate_status(budget: At) {
    let status = budget.field("status");
    meta::conditions(status.field("conditions"));
    workload::counts(status, &["disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"]);
}
