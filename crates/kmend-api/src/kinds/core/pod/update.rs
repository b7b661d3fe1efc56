//! The few changes that a Pod's spec allows.

use std::collections::{HashMap, HashSet};

use kmend_merge::tree::Value;

use crate::kinds::common::go_form;
use crate::kinds::core::pod_spec::image_is_trimmed;
use crate::kinds::core::pod_spec::placement::{self, REQUIRED, toleration_identity};
use crate::object::Read;
use crate::object::equality::same;
use crate::validation::{At, Fault};

const MUTABLE: &str = "`spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,\
    `spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be \
    set to 1 if it was previously negative)";

pub(super) fn validate(spec: At) {
    let Some(old) = spec.old() else { return };
    let goes_on = images(spec.field("containers"))
        && images(spec.field("initContainers"))
        && deadline(spec.field("activeDeadlineSeconds"));
    if !goes_on {
        return;
    }
    tolerations(spec.field("tolerations"));
    gates(spec.field("schedulingGates"));
    if !spec.changed() {
        return;
    }

    // What is left once each allowed change is undone must be the old spec.
    let mut rest = spec.value().clone();
    for list in ["containers", "initContainers"] {
        let containers = rest.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        containers.zip(old[list].items()).for_each(|(container, old)| undo(container, old, "image"));
    }
    for name in ["activeDeadlineSeconds", "schedulingGates", "tolerations"] {
        undo(&mut rest, old, name);
    }
    if !old["schedulingGates"].is_blank() {
        narrow_placement(spec, &mut rest, old);
    }
    if !same(&rest, old, spec.ty()) {
        let diff = go_form::diff(spec.holding(&rest, Some(old)));
        spec.forbidden(format_args!("pod updates may not change fields other than {MUTABLE}\n{diff}"));
    }
}

/// Gives a field its old value.
fn undo(holder: &mut Value, old: &Value, name: &str) {
    match (holder.as_object_mut(), old.get(name)) {
        (Some(fields), Some(old)) => _ = fields.insert(name, old.clone()),
        (Some(fields), None) => _ = fields.remove(name),
        (None, _) => {}
    }
}

fn old_items(list: At<'_>) -> &[Value] {
    list.old().map_or(&[], Read::items)
}

/// Whether the checks can go on.
fn images(containers: At) -> bool {
    if containers.len() != old_items(containers).len() {
        containers.forbidden("pod updates may not add or remove containers");
        return false;
    }
    for container in containers.items() {
        container.field("image").required();
        image_is_trimmed(container);
    }
    true
}

/// Whether the checks can go on.
fn deadline(deadline: At) -> bool {
    let most = i64::from(i32::MAX);
    match (deadline.value().as_i64(), deadline.old().and_then(Value::as_i64)) {
        (Some(new), _) if !(0..=most).contains(&new) => _ = deadline.between(0, most),
        (Some(new), Some(old)) if new > old => deadline.invalid("must be less than or equal to previous value"),
        (None, Some(_)) => {
            deadline.fault_showing(Fault::Invalid, Value::Null, "must not update from a positive integer to nil value");
            return true;
        }
        _ => return true,
    }
    false
}

fn tolerations(tolerations: At) {
    let kept: HashSet<_> = tolerations.value().items().iter().map(toleration_identity).collect();
    if !old_items(tolerations).iter().all(|old| kept.contains(&toleration_identity(old))) {
        return tolerations.forbidden("existing toleration can not be modified except its tolerationSeconds");
    }
    tolerations.each(placement::toleration);
}

fn gates(gates: At) {
    let mut added: HashMap<&str, At> =
        gates.items().map(|gate| (gate.field("name").str(), gate.field("name"))).collect();
    old_items(gates).iter().for_each(|gate| _ = added.remove(gate["name"].text()));
    for name in gates.items().filter_map(|gate| added.remove(gate.field("name").str())) {
        name.forbidden(format_args!("only deletion is allowed, but found new scheduling gate '{}'", name.str()));
    }
}

/// While gates hold a Pod, it may become more particular about its node.
fn narrow_placement(spec: At, rest: &mut Value, old: &Value) {
    let selector = spec.field("nodeSelector");
    if old["nodeSelector"].entries().any(|(key, value)| selector.value()[key] != *value) {
        selector.invalid("only additions to spec.nodeSelector are allowed (no mutations or deletions)");
    }
    undo(rest, old, "nodeSelector");

    let nodes = spec.field("affinity").field("nodeAffinity");
    if nodes.changed() {
        narrow_terms(nodes.field(REQUIRED).field("nodeSelectorTerms"));
        if ["podAffinity", "podAntiAffinity"].iter().all(|name| !spec.field("affinity").field(name).changed()) {
            undo(rest, old, "affinity");
        } else {
            rest["affinity"]["nodeAffinity"] = Value::Null;
            undo(&mut rest["affinity"], &old["affinity"], "nodeAffinity");
        }
    }
}

fn narrow_terms(terms: At) {
    let old = old_items(terms);
    if !old.is_empty() && old.len() != terms.len() {
        return go_form::invalid(terms, "no additions/deletions to non-empty NodeSelectorTerms list are allowed");
    }
    for (term, old) in terms.items().zip(old) {
        let extends = |name: &str| term.value()[name].items().starts_with(old[name].items());
        if old.is_blank() && !term.value().is_blank() || !extends("matchExpressions") || !extends("matchFields") {
            go_form::invalid(term, "only additions are allowed (no mutations or deletions)");
        }
    }
}
