//! ValidatingAdmissionPolicy and its binding, and the parts that the mutating kinds have too.

use kmend_manifest::JsonPath;

use super::matching;
use crate::cel::{Role, Scope, is_reserved};
use crate::kinds::common::repeats::{distinct, distinct_in};
use crate::kinds::common::status::STATUS_ALONE;
use crate::kinds::common::{expression, forms, go_form};
use crate::object::{Fields, Read};
use crate::strategy::{Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, meta, names};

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
    ("io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicySpec", default_spec),
    ("io.k8s.api.admissionregistration.v1.MatchResources", matching::default_matching),
    ("io.k8s.api.admissionregistration.v1.NamedRuleWithOperations", matching::default_rule),
];

pub(super) fn default_spec(spec: &mut Fields) {
    spec.default("failurePolicy", "Fail");
}

/// Checks what both kinds of policy have, and gives what their other expressions can name. `more` checks the
/// `matchConstraints` further.
pub(super) fn shared_spec(spec: At, more: fn(At)) -> Scope {
    spec.field("failurePolicy").one_of(&["Fail", "Ignore"]);
    let mut scope = Scope::new(spec.field("paramKind").check(parameter_kind).exists());
    spec.field("matchConstraints").required().check(|constraints| {
        match_resources(constraints);
        constraints.field("resourceRules").required();
        more(constraints);
    });
    matching::conditions(spec.field("matchConditions"), &mut scope);
    spec.field("variables").each(|item| variable(item, &mut scope));
    scope
}

fn validate_policy(policy: At) {
    let spec = policy.field("spec");
    let scope = &mut shared_spec(spec, |_| {});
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
    matching::static_name(policy);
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
        field_reference(warning.field("fieldRef"));
    }
    meta::conditions(status.field("conditions"));
}

fn field_reference(reference: At) {
    let text = reference.str().trim();
    // The server only parses it, and so takes an `end` that closes no range.
    match JsonPath::parse(&format!("{{range .}}{{{text}}}")) {
        _ if text.is_empty() => reference.missing(""),
        Err(problem) => reference.fault_showing(Fault::Invalid, text, format_args!("invalid JSONPath: {problem}")),
        Ok(_) => {}
    }
}

pub(super) fn shared_binding_spec(spec: At) {
    spec.field("policyName").required().format(names::dns_subdomain);
    spec.field("paramRef").check(parameter_reference);
    spec.field("matchResources").check(match_resources);
}

fn validate_binding(binding: At) {
    let spec = binding.field("spec");
    shared_binding_spec(spec);
    let actions = spec.field("validationActions");
    distinct(actions.each(|action| _ = action.one_of(&["Audit", "Deny", "Warn"])));
    if ["Deny", "Warn"].iter().all(|wanted| actions.items().any(|action| action.str() == *wanted)) {
        actions.invalid(
            "must not contain both Deny and Warn (repeating the same validation failure information in the API \
            response and headers serves no purpose)",
        );
    }
    forms::needed(actions, "at least one validation action is required");
    matching::static_name(binding);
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
