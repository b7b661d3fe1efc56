//! MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

use super::matching;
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
    validate: |configuration| distinct_in(configuration.field("webhooks").each(webhook), "name"),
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
