//! The policies and namespaces among the files hold for the other objects.

use super::{config_map, finds, is_quiet, object, pod, tells};

/// A policy on ConfigMaps and its binding, each on one line.
pub(crate) fn policy(expression: &str, more: &str, binding: &str) -> String {
    let head = "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: small}, kind: ValidatingAdmissionPolicy";
    let rule = r#"{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}"#;
    format!(
        "---\n{{{head}, spec: {{{more} matchConstraints: {{resourceRules: [{rule}]}}, \
         validations: [{{expression: \"{expression}\", message: too large}}]}}}}\n\
         ---\n{{{head}Binding, spec: {{{binding} policyName: small, validationActions: [Deny]}}}}\n"
    )
}

#[test]
fn a_policy_denies_at_the_line_of_the_field() {
    let with = |size| config_map(&format!("data:\n  size: {size}")) + &policy("object.data.size == 's'", "", "");
    let told = finds(&with("xl"), &["5 error refused"]);
    assert_eq!(told, "the policy small denies this: too large\nmake `object.data.size == 's'` hold");
    is_quiet(&with("s"));
}

#[test]
fn a_mutating_policy_changes_what_is_judged_and_may_fail() {
    let mutating = |expression| crate::causes::mutating_policy(expression).map(|one| format!("---\n{one}\n"));
    let large = config_map("data: {size: xl}") + &policy("object.data.size == 's'", "", "");
    let [shrinking, binding] = mutating("Object{data: {'size': 's'}}");
    is_quiet(&format!("{large}{shrinking}{binding}"));
    tells(&format!("{large}{shrinking}"), "4 error refused", "too large");
    tells(
        &(config_map("") + &mutating("Object{colour: 1}").concat()),
        "3 error refused",
        "the policy sized denies this",
    );
    tells(&(config_map("") + &binding), "6 warning policy-not-checked", "the policy `sized` is not among the files");
}

#[test]
fn a_policy_does_not_see_what_lint_makes_for_itself() {
    is_quiet(&(object("example.com/v1", "Undefined", "") + &policy("false", "", "")));
}

#[test]
fn parameters_come_from_the_files_or_the_binding_is_named_as_not_checked() {
    let reference = "paramRef: {name: most, namespace: limits, parameterNotFoundAction: Deny},";
    let policy =
        policy("object.data.size == params.data.size", "paramKind: {apiVersion: v1, kind: ConfigMap},", reference);
    let most = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: most, namespace: limits}, data: {size: s}}";
    let with = |size, rest: &str| config_map(&format!("data: {{size: {size}}}")) + &policy + rest;
    is_quiet(&with("s", most));
    tells(&with("xl", most), "4 error refused", "too large");
    tells(&with("xl", ""), "8 warning policy-not-checked", "the ConfigMap with the parameters is not among the files");
}

#[test]
fn a_namespace_among_the_files_brings_its_labels() {
    let namespace =
        |label| format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: default, labels: {{{label}}}}}}}\n");
    let policy = policy("false", "", "matchResources: {namespaceSelector: {matchLabels: {tier: prod}}},");
    is_quiet(&(config_map("") + &policy + &namespace("tier: test")));
    tells(&(config_map("") + &policy + &namespace("tier: prod")), "3 error refused", "too large");
    tells(&(pod("") + &namespace("pod-security.kubernetes.io/enforce: restricted")), "3 error refused", "PodSecurity");
}

#[test]
fn a_webhook_that_matches_is_named() {
    let webhook = format!("---\n{}", crate::causes::webhook());
    tells(&(config_map("") + &webhook), "2 warning webhook-not-called", r#"validating webhook "maps.example.com""#);
    is_quiet(&(pod("") + &webhook));
}
