//! StatefulSet.

use std::borrow::Cow;
use std::collections::HashSet;

use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::{claims, go_form, int_or_string, workload};
use crate::kinds::core::pod_spec;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, names};

pub(crate) const STATEFUL_SET: Strategy = Strategy {
    prepare,
    generation: Generation::ON_SPEC,
    name: names::dns_label,
    rechecks_meta: false,
    validate,
    subresources: &[Subresource { validate: validate_status, ..Subresource::STATUS }],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.apps.v1.StatefulSetSpec", default_spec)];

fn default_spec(spec: &mut Fields) {
    spec.default("podManagementPolicy", "OrderedReady");
    spec.default("replicas", 1);
    spec.default("revisionHistoryLimit", 10);
    let mut strategy = spec.object("updateStrategy");
    if !strategy.has("type") {
        strategy.set("type", "RollingUpdate");
        strategy.default("rollingUpdate", json!({}));
    }
    if strategy.str("type") == "RollingUpdate" && strategy.has("rollingUpdate") {
        let mut rolling = strategy.object("rollingUpdate");
        rolling.default("partition", 0);
        if rolling.release().has(Gate::MaxUnavailableStatefulSet) {
            rolling.default("maxUnavailable", 1);
        }
    }
    let mut retention = spec.object("persistentVolumeClaimRetentionPolicy");
    retention.default("whenDeleted", "Retain");
    retention.default("whenScaled", "Retain");
    for mut claim in spec.each("volumeClaimTemplates") {
        claim.set("apiVersion", "v1");
        claim.set("kind", "PersistentVolumeClaim");
    }
}

fn prepare(set: &mut Fields, context: &mut Context) -> Result<(), Status> {
    drop_gated(
        set,
        context.old,
        Gate::MaxUnavailableStatefulSet,
        &["spec.updateStrategy.rollingUpdate.maxUnavailable"],
    );
    pod_spec::prepare_workload(set, context)
}

fn validate(set: At) {
    let spec = set.field("spec");
    let (order, claims) = (spec.field("podManagementPolicy"), spec.field("volumeClaimTemplates"));
    if !matches!(order.str(), "OrderedReady" | "Parallel") {
        order.invalid("must be 'OrderedReady' or 'Parallel'");
    }
    strategy(spec.field("updateStrategy"));
    for name in ["whenDeleted", "whenScaled"] {
        spec.field("persistentVolumeClaimRetentionPolicy").field(name).one_of(&["Retain", "Delete"]);
    }
    if !set.is_update() {
        claims.each(|claim| claims::claim_spec(claim.field("spec")));
    }
    workload::counts(spec, &["replicas", "minReadySeconds"]);
    spec.field("ordinals").field("start").at_least(0);
    if !set.is_update() {
        spec.field("serviceName").optional().format(names::dns_label);
    }
    pods(spec);
    let fixed = ["selector", "volumeClaimTemplates", "serviceName", "podManagementPolicy"].map(|name| spec.field(name));
    if set.release().minor() >= 37 {
        fixed.into_iter().for_each(go_form::immutable);
    } else if fixed.into_iter().any(At::changed) {
        spec.forbidden(
            "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', \
             'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
        );
    }

    workload::warn_of_template(set);
    claims.each(|claim| claims::warn_of_fractions(claim.field_as("spec", "")));
    let history = spec.field("revisionHistoryLimit");
    if history.int() < 0 {
        history.warn("a negative value retains all historical revisions; a value >= 0 is recommended");
    }
}

fn strategy(strategy: At) {
    let rolling = strategy.field("rollingUpdate");
    match strategy.field("type").str() {
        "OnDelete" if rolling.exists() => go_form::invalid(rolling, "only allowed for updateStrategy 'RollingUpdate'"),
        "OnDelete" | "RollingUpdate" => {
            rolling.field("partition").at_least(0);
            rolling.field("maxUnavailable").check(max_unavailable);
        }
        // Its gate is off, so only a set that has this strategy already may have it.
        "Recreate" if strategy.field("type").old().is_some_and(|old| old == "Recreate") => {}
        _ => go_form::invalid(strategy, "must be 'RollingUpdate' or 'OnDelete'"),
    }
}

fn max_unavailable(limit: At) {
    if int_or_string::amount(limit.check(int_or_string::validate)) == 0 {
        limit.invalid("cannot be 0");
    }
    int_or_string::at_most_all(limit);
}

fn pods(spec: At) {
    let (selector, template) = (spec.field("selector"), spec.field("template"));
    let is_usable = workload::selector(selector);
    workload::not_empty(selector, "statefulset");
    if is_usable {
        workload::selects_template(selector.value(), template);
        pod_spec::template(template.holding(&as_its_pods(spec.value()), template.old()));
        pod_spec::template_metadata(template);
    } else {
        go_form::invalid(selector, "");
    }
    workload::runs_for_ever(template, "StatefulSet");
}

/// The template as its Pods will be: a volume for each claim comes first, and hides any other of its name.
/// The controller overwrites their host names, so those are not checked.
fn as_its_pods(spec: &Value) -> Cow<'_, Value> {
    let mut template = Cow::Borrowed(&spec["template"]);
    for name in ["hostname", "subdomain"].into_iter().filter(|name| spec["template"]["spec"].get(name).is_some()) {
        template.to_mut()["spec"][name] = Value::Null;
    }
    let mut claimed = HashSet::new();
    let names = spec["volumeClaimTemplates"].items().iter().map(|claim| claim.at("metadata.name").text());
    let mut volumes: Vec<Value> = names
        .filter(|name| claimed.insert(*name))
        .map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}}))
        .collect();
    if !volumes.is_empty() {
        let own = template.at("spec.volumes").items().iter();
        volumes.extend(own.filter(|volume| !claimed.contains(volume["name"].text())).cloned());
        template.to_mut()["spec"]["volumes"] = volumes.into();
    }
    template
}

fn validate_status(set: At) {
    const PARTS: [&str; 4] = ["readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"];
    let status = set.field("status");
    status.field("replicas").at_least(0);
    workload::counts(status, &PARTS);
    workload::counts(status, &["observedGeneration", "collisionCount"]);
    workload::within_replicas(status, &PARTS);
    workload::available_are_ready(status, "status.readyReplicas");
    workload::collisions_only_grow(status);
}
