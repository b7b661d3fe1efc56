//! DaemonSet.

use crate::kinds::common::{go_form, int_or_string, workload};
use crate::kinds::core::pod_spec;
use crate::object::equality::same;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault};

pub(crate) const DAEMON_SET: Strategy = Strategy {
    prepare,
    generation: Generation::ON_SPEC,
    rechecks_meta: false,
    validate,
    subresources: &[Subresource { prepare: count_templates, validate: validate_status, ..Subresource::STATUS }],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.apps.v1.DaemonSet", default_set)];

/// Counts the changes to the template. It was a field once, so it is never absent.
const TEMPLATES: &str = "deprecated.daemonset.template.generation";

fn default_set(set: &mut Fields) {
    set.object("metadata").object("annotations").default(TEMPLATES, "0");
    let mut spec = set.object("spec");
    spec.default("revisionHistoryLimit", 10);
    let mut strategy = spec.object("updateStrategy");
    strategy.default("type", "RollingUpdate");
    let is_rolling = strategy.str("type") == "RollingUpdate";
    if is_rolling || strategy.has("rollingUpdate") {
        let mut rolling = strategy.object("rollingUpdate");
        rolling.default("maxUnavailable", i32::from(is_rolling));
        rolling.default("maxSurge", 0);
    }
}

fn prepare(set: &mut Fields, context: &mut Context) -> Result<(), Status> {
    pod_spec::prepare_workload(set, context)?;
    count_templates(set, context)
}

fn count_templates(set: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let sent = set.get("metadata")["annotations"][TEMPLATES].text();
    let sent = workload::former_field(sent, "DaemonSet", "")?;
    let count = match context.old {
        None => sent.max(1),
        Some(old) => {
            let spec = set.object("spec");
            let changed = !same(spec.get("template"), old.at("spec.template"), spec.type_of("template"));
            let count: i64 = old.at("metadata.annotations")[TEMPLATES].text().parse().unwrap_or_default();
            count.saturating_add(changed.into())
        }
    };
    set.object("metadata").object("annotations").set(TEMPLATES, count.to_string());
    Ok(())
}

fn validate(set: At) {
    let spec = set.field("spec");
    go_form::immutable(spec.field("selector"));
    validate_spec(spec);
    workload::warn_of_template(set);
}

fn validate_spec(spec: At) {
    let (selector, template) = (spec.field("selector"), spec.field("template"));
    if !selector.exists() || workload::selector(selector) {
        workload::selects_template(selector.value(), template);
    }
    workload::not_empty(selector, "daemonset");
    pod_spec::template(template);
    workload::runs_for_ever(template, "DaemonSet");
    spec.field("minReadySeconds").at_least(0);
    let strategy = spec.field("updateStrategy");
    match strategy.field("type").str() {
        "OnDelete" => {}
        "RollingUpdate" => rolling_update(strategy.field("rollingUpdate")),
        _ => go_form::fault(strategy, Fault::Unsupported, r#"supported values: "RollingUpdate", "OnDelete""#),
    }
    spec.field("revisionHistoryLimit").at_least(0);
}

fn rolling_update(rolling: At) {
    let [unavailable, surge] =
        ["maxUnavailable", "maxSurge"].map(|name| rolling.field(name).check(int_or_string::validate));
    match [unavailable, surge].map(|limit| int_or_string::amount(limit.check(int_or_string::at_most_all)) != 0) {
        [true, true] => surge.invalid("may not be set when maxUnavailable is non-zero"),
        [false, false] => unavailable.missing("cannot be 0 when maxSurge is 0"),
        _ => {}
    }
}

fn validate_status(set: At) {
    let status = set.field("status");
    workload::counts(
        status,
        &["currentNumberScheduled", "numberMisscheduled", "desiredNumberScheduled", "numberReady"],
    );
    workload::counts(status, &["observedGeneration", "updatedNumberScheduled", "numberAvailable", "numberUnavailable"]);
    status.field("collisionCount").at_least(0);
    workload::collisions_only_grow(status);
}
