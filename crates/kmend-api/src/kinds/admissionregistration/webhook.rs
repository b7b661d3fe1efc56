//! MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

use std::collections::HashSet;

use kmend_schema::Gate;

use super::{is_review, matching};
use crate::cel::Scope;
use crate::kinds::common::forms;
use crate::kinds::common::repeats::distinct_in;
use crate::object::Fields;
use crate::strategy::{Generation, Strategy, TypeDefaults};
use crate::validation::At;
use crate::validation::webhook::{client_config, review_versions};

pub(crate) const WEBHOOKS: Strategy = Strategy {
    prepare: |configuration, context| context.count_empty_as_change(configuration, &["webhooks"]),
    generation: Generation::On(&["webhooks"]),
    strict_finalizers: false,
    validate,
    put_needs_version: true,
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.admissionregistration.v1.ValidatingWebhook", default_webhook),
    ("io.k8s.api.admissionregistration.v1.MutatingWebhook", |webhook| {
        default_webhook(webhook);
        webhook.default("reinvocationPolicy", "Never");
    }),
    ("io.k8s.api.admissionregistration.v1.RuleWithOperations", matching::default_rule),
    ("io.k8s.api.admissionregistration.v1.ServiceReference", |service| service.default("port", 443)),
];

fn default_webhook(webhook: &mut Fields) {
    webhook.default("failurePolicy", "Fail");
    webhook.default("timeoutSeconds", 10);
    matching::default_matching(webhook);
}

fn validate(configuration: At) {
    let webhooks = configuration.field("webhooks");
    distinct_in(webhooks.each(webhook), "name");
    matching::static_name(configuration);
    if configuration.release().has(Gate::ExcludeAdmissionWebhookVirtualResources) {
        webhooks.each(|webhook| _ = webhook.field("rules").each(warn_of_reviews));
    }
}

/// A rule with a wildcard may not mean the reviews, and gets no warning.
fn warn_of_reviews(rule: At) {
    let (groups, resources) = (rule.field("apiGroups"), rule.field("resources"));
    if groups.items().chain(resources.items()).any(|name| name.str() == "*") {
        return;
    }
    let mut seen = HashSet::new();
    let has_reviews = |group: &&str| matches!(*group, "authentication.k8s.io" | "authorization.k8s.io");
    for group in groups.items().map(At::str).filter(has_reviews).filter(|group| seen.insert(*group)) {
        let mut seen = HashSet::new();
        let named = resources.items().map(|resource| format!("{}.{group}", resource.str()));
        for resource in named.filter(|resource| is_review(resource) && seen.insert(resource.clone())) {
            rule.warn(format_args!("{resource} is excluded from admission webhooks; this rule will have no effect"));
        }
    }
}

fn webhook(webhook: At) {
    forms::domain(webhook.field("name"), 3);
    webhook.field("rules").each(matching::rule);
    webhook.field("failurePolicy").one_of(&["Fail", "Ignore"]);
    matching::match_policy(webhook);
    let effects = webhook.field("sideEffects").one_of(&["None", "NoneOnDryRun"]);
    if !effects.exists() {
        effects.missing("must specify one of None, NoneOnDryRun");
    }
    let timeout = webhook.field("timeoutSeconds");
    if !(1..=30).contains(&timeout.int()) {
        timeout.invalid("the timeout value must be between 1 and 30 seconds");
    }
    matching::selectors(webhook);
    if webhook.ty().field("reinvocationPolicy").is_some() {
        webhook.field("reinvocationPolicy").one_of(&["IfNeeded", "Never"]);
    }
    client_config(webhook.field("clientConfig"));
    webhook.field("matchConditions").check(|conditions| matching::conditions(conditions, &mut Scope::new(false)));
    forms::needed(webhook.field("admissionReviewVersions"), "must specify one of v1, v1beta1").check(review_versions);
}
