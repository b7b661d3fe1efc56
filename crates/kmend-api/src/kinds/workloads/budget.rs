//! PodDisruptionBudget.

use super::{controller, portion};
use crate::check::{At, meta, names};
use crate::kinds::common::go_form;
use crate::rules::{Generation, Part, Rules};

pub(super) const BUDGET: Rules = Rules {
    generation: Generation::ON_SPEC,
    name: names::path_segment,
    strict_finalizers: false,
    rechecks_meta: false,
    validate,
    parts: &[Part { validate: validate_status, ..Part::STATUS }],
    put_needs_version: true,
    ..Rules::PLAIN
};

fn validate(budget: At) {
    let spec = budget.field("spec");
    let bounds = [spec.field("minAvailable"), spec.field("maxUnavailable")];
    if bounds.into_iter().all(At::exists) {
        go_form::invalid(spec, "minAvailable and maxUnavailable cannot be both set");
    }
    for bound in bounds {
        bound.check(portion::validate).check(portion::at_most_all);
    }
    spec.field("selector").check(meta::label_selector);
    spec.field("unhealthyPodEvictionPolicy").one_of(&["AlwaysAllow", "IfHealthyBudget"]);
}

fn validate_status(budget: At) {
    let status = budget.field("status");
    meta::conditions(status.field("conditions"));
    controller::counts(status, &["disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"]);
}
