//! ValidatingAdmissionPolicy and its binding.

use super::matching;
use crate::cel::{Role, Scope, is_reserved};
use crate::kinds::common::repeats::{distinct, distinct_in};
use crate::kinds::common::status::STATUS_ALONE;
use crate::kinds::common::{expression, forms, go_form};
use crate::object::Read;
use crate::strategy::{Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, meta, names};

pub(crate) const BINDING: Strategy = Strategy {
    generation: Generation::ON_SPEC,
    strict_finalizers: false,
    validate: validate_binding,
    put_needs_version: true,
    ..Strategy::PLAIN
};

pub(crate) const POLICY: Strategy = Strategy {
    validate: validate_policy,
    subresources: &[Subresource { validate: validate_status, ..STATUS_ALONE }],
    ..BINDING
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicySpec", |spec| spec.default("failurePolicy", "Fail")),
    ("io.k8s.api.admissionregistration.v1.MatchResources", matching::default_matching),
    ("io.k8s.api.admissionregistration.v1.NamedRuleWithOperations", matching::default_rule),
];

fn validate_policy(policy: At) {
    let spec = policy.field("spec");
    spec.field("failurePolicy").one_of(&["Fail", "Ignore"]);
    let scope = &mut Scope::new(spec.field("paramKind").check(parameter_kind).exists());
    spec.field("matchConstraints").required().check(|constraints| {
        match_resources(constraints);
        constraints.field("resourceRules").required();
    });
    matching::conditions(spec.field("matchConditions"), scope);

    spec.field("variables").each(|item| variable(item, scope));
    let (validations, annotations) = (spec.field("validations"), spec.field("auditAnnotations"));
    if validations.is_empty() && annotations.is_empty() {
        [validations, annotations]
            .iter()
            .for_each(|list| list.missing("validations or auditAnnotations must contain at least one item"));
    }
    validations.each(|item| validation(item, scope));
    if annotations.len() > 20 {
        go_form::invalid(annotations, "must not have more than 20 auditAnnotations");
    }
    let name = policy.value().at("metadata.name").text();
    distinct_in(annotations.each(|item| audit_annotation(item, name, scope)), "key");
}

fn parameter_kind(parameters: At) {
    parameters.field("apiVersion").required().check(|field| {
        let (group, version) = field.str().split_once('/').unwrap_or(("", field.str()));
        if version.contains('/') {
            return field.invalid(format_args!("unexpected GroupVersion string: {}", field.str()));
        }
        if !group.is_empty() {
            forms::part(field, group, |group| names::joined(names::dns_subdomain(group)));
        }
        match version {
            "" => field.invalid("version must be specified"),
            _ => forms::part(field, version, |version| names::joined(names::dns_1035_label(version))),
        }
    });
    parameters.field("kind").required().format(names::kind);
}

fn match_resources(resources: At) {
    matching::match_policy(resources);
    matching::selectors(resources);
    for rule in ["resourceRules", "excludeResourceRules"].into_iter().flat_map(|name| resources.field(name).items()) {
        distinct(rule.field("resourceNames").each(|name| _ = name.format(names::path_segment)));
        matching::rule(rule);
    }
}

fn variable(variable: At, scope: &mut Scope) {
    let name = variable.field("name");
    if name.str().trim().is_empty() {
        name.missing("name is not specified");
    } else if !forms::is_identifier(name.str()) || is_reserved(name.str()) {
        name.invalid("must be a valid CEL identifier");
    }
    expression::trimmed(variable.field("expression"), Role::Variable(name.str()), scope);
}

fn validation(validation: At, scope: &mut Scope) {
    expression::trimmed(validation.field("expression"), Role::Validation, scope);
    let (computed, message) = (validation.field("messageExpression"), validation.field("message"));
    let is_blank = |field: At| field.exists() && field.str().trim().is_empty();
    if is_blank(computed) {
        computed.invalid("must be non-empty if specified");
    } else if computed.exists() {
        expression::compiles(computed, computed.str(), Role::Message, scope);
    }
    if is_blank(message) {
        message.invalid("must be non-empty if specified");
    } else if message.str().trim().contains(['\n', '\r']) {
        message.invalid("must not contain line breaks");
    }
    validation.field("reason").one_of(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
}

fn audit_annotation(annotation: At, policy: &str, scope: &mut Scope) {
    let (key, value) = (annotation.field("key"), annotation.field("valueExpression"));
    forms::part(key, &format!("{policy}/{}", key.str()), names::qualified);
    if value.str().trim().len() > 5120 {
        value.missing("must not exceed 5120 bytes in length");
    } else {
        expression::trimmed(value, Role::AuditAnnotation, scope);
    }
}

fn validate_status(policy: At) {
    let status = policy.field("status");
    for warning in status.field("typeChecking").field("expressionWarnings").items() {
        warning.field("warning").required();
        warning.field("fieldRef").required();
    }
    meta::conditions(status.field("conditions"));
}

fn validate_binding(binding: At) {
    let spec = binding.field("spec");
    spec.field("policyName").required().format(names::dns_subdomain);
    spec.field("paramRef").check(parameter_reference);
    spec.field("matchResources").check(match_resources);
    let actions = spec.field("validationActions");
    distinct(actions.each(|action| _ = action.one_of(&["Audit", "Deny", "Warn"])));
    if ["Deny", "Warn"].iter().all(|wanted| actions.items().any(|action| action.str() == *wanted)) {
        actions.invalid(
            "must not contain both Deny and Warn (repeating the same validation failure information in the API \
            response and headers serves no purpose)",
        );
    }
    forms::needed(actions, "at least one validation action is required");
}

fn parameter_reference(reference: At) {
    const EXCLUSIVE: &str = "name and selector are mutually exclusive";
    let (name, selector) = (reference.field("name").format(names::path_segment), reference.field("selector"));
    let has_both = name.exists() && selector.exists();
    if has_both {
        name.forbidden(EXCLUSIVE);
    }
    selector.check(meta::label_selector);
    if has_both {
        selector.forbidden(EXCLUSIVE);
    } else if !name.exists() && !selector.exists() {
        reference.missing("one of name or selector must be specified");
    }
    reference.field("parameterNotFoundAction").required().one_of(&["Deny", "Allow"]);
}
