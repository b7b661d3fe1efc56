//! MutatingAdmissionPolicy and its binding. Both are stored as `v1`, also by the releases that serve only `v1beta1`.

use std::convert::identity;

use super::{matching, policy};
use crate::cel::{Role, Scope};
use crate::kinds::common::{expression, forms};
use crate::strategy::{Strategy, TypeDefaults, View};
use crate::validation::{At, Fault};

const AS_V1: Option<View> =
    Some(View { stored_as: "admissionregistration.k8s.io/v1", to_stored: identity, from_stored: identity });

pub(crate) const POLICY: Strategy = Strategy { validate: validate_policy, ..policy::BINDING };
pub(crate) const BINDING: Strategy = Strategy { validate: validate_binding, ..policy::BINDING };
pub(crate) const BETA_POLICY: Strategy = Strategy { view: AS_V1, ..POLICY };
pub(crate) const BETA_BINDING: Strategy = Strategy { view: AS_V1, ..BINDING };

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.admissionregistration.v1.MutatingAdmissionPolicySpec", policy::default_spec),
    ("io.k8s.api.admissionregistration.v1beta1.MutatingAdmissionPolicySpec", policy::default_spec),
    ("io.k8s.api.admissionregistration.v1beta1.MatchResources", matching::default_matching),
    ("io.k8s.api.admissionregistration.v1beta1.NamedRuleWithOperations", matching::default_rule),
];

fn validate_policy(policy: At) {
    let spec = policy.field("spec");
    let scope = &mut policy::shared_spec(spec, mutable_operations);
    forms::needed(spec.field("mutations"), "mutations must contain at least one item")
        .each(|item| mutation(item, scope));
    spec.field("reinvocationPolicy").required().one_of(&["IfNeeded", "Never"]);
    matching::static_name(policy);
}

fn validate_binding(binding: At) {
    let spec = binding.field("spec");
    policy::shared_binding_spec(spec);
    mutable_operations(spec.field("matchResources"));
    matching::static_name(binding);
}

/// A delete has no object to change. The server's fault names no rule.
fn mutable_operations(resources: At) {
    let rules = resources.field("resourceRules");
    for operation in rules.items().flat_map(|rule| rule.field("operations").items()) {
        operation.reported_at(rules.under("operations")).one_of(&["*", "CONNECT", "CREATE", "UPDATE"]);
    }
}

fn mutation(mutation: At, scope: &mut Scope) {
    let patch_type = mutation.field("patchType").required().one_of(&["ApplyConfiguration", "JSONPatch"]).str();
    let (own, other, role) = match patch_type {
        "ApplyConfiguration" => ("applyConfiguration", "jsonPatch", Role::ApplyConfiguration),
        "JSONPatch" => ("jsonPatch", "applyConfiguration", Role::JsonPatch),
        _ => return,
    };
    match mutation.field(own) {
        patch if patch.exists() => expression::trimmed(patch.field("expression"), role, scope),
        patch => patch.missing(format_args!("must be specified when patchType is {patch_type}")),
    }
    mutation.field(other).check(|stray| {
        let detail = format_args!("must not be specified when patchType is {patch_type}");
        stray.fault_showing(Fault::Invalid, format!("{{{other}}}"), detail);
    });
}
