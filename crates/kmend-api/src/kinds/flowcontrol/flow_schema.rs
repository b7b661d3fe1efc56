//! FlowSchema.

use kmend_merge::tree::{Value, json};

use crate::kinds::common::{forms, go_form};
use crate::object::Read;
use crate::strategy::{Strategy, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(crate) const SCHEMA: Strategy = Strategy { validate, ..super::FLOW_CONTROL };

pub(crate) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.flowcontrol.v1.FlowSchemaSpec", |spec| spec.default("matchingPrecedence", 1000))];

fn validate(schema: At) {
    let spec = schema.field("spec");
    let precedence = spec.field("matchingPrecedence");
    match precedence.int() {
        ..=0 => precedence.invalid("must be a positive value"),
        1 if schema.value().at("metadata.name") != "exempt" => {
            precedence.invalid("only the schema named 'exempt' may have matchingPrecedence 1");
        }
        10001.. => precedence.invalid("must not be greater than 10000"),
        _ => {}
    }
    let method = spec.field("distinguisherMethod");
    if method.exists() && !matches!(method.field("type").str(), "ByNamespace" | "ByUser") {
        go_form::fault(method.under("type"), Fault::Unsupported, r#"supported values: "ByNamespace", "ByUser""#);
    }
    let level = spec.field("priorityLevelConfiguration").field("name");
    forms::needed(level, "must reference a priority level").format(names::dns_subdomain);
    for rule in spec.field("rules").items() {
        forms::needed(rule.field("subjects"), "subjects must contain at least one value").each(subject);
        let (resources, others) = (rule.field("resourceRules"), rule.field("nonResourceRules"));
        if resources.is_empty() && others.is_empty() {
            rule.missing("at least one of resourceRules and nonResourceRules has to be non-empty");
        }
        resources.each(resource_rule);
        others.each(non_resource_rule);
    }
    let name = schema.value().at("metadata.name").text();
    if fixed_spec(name).is_some_and(|fixed| fixed != *spec.value()) {
        go_form::invalid(spec, format_args!("spec of '{name}' must equal the fixed value"));
    }
}

/// The spec of a schema that every server must have.
fn fixed_spec(name: &str) -> Option<Value> {
    let (mut spec, groups): (Value, &[&str]) = match name {
        "exempt" => (json!({"matchingPrecedence": 1}), &["system:masters"]),
        "catch-all" => (
            json!({"matchingPrecedence": 10000, "distinguisherMethod": {"type": "ByUser"}}),
            &["system:unauthenticated", "system:authenticated"],
        ),
        _ => return None,
    };
    let subjects: Value = groups.iter().map(|group| json!({"kind": "Group", "group": {"name": group}})).collect();
    let all = ["*"];
    spec["priorityLevelConfiguration"] = json!({"name": name});
    spec["rules"] = json!([{
        "subjects": subjects,
        "resourceRules": [{"verbs": all, "apiGroups": all, "resources": all, "namespaces": all, "clusterScope": true}],
        "nonResourceRules": [{"verbs": all, "nonResourceURLs": all}],
    }]);
    Some(spec)
}

fn subject(subject: At) {
    const KINDS: [(&str, &str); 3] = [("ServiceAccount", "serviceAccount"), ("User", "user"), ("Group", "group")];
    let kind = subject.field("kind");
    let Some((_, own)) = KINDS.into_iter().find(|(known, _)| *known == kind.str()) else {
        return kind.unsupported(&["Group", "ServiceAccount", "User"]);
    };
    let who =
        forms::needed(subject.field(own), format_args!("{own} is required when subject kind is '{}'", kind.str()));
    who.check(|who| {
        let name = who.field("name").required();
        if own == "serviceAccount" {
            if name.str() != "*" {
                name.format(names::dns_subdomain);
            }
            forms::needed(who.field("namespace"), "must specify namespace for service account")
                .format(names::dns_label);
        }
    });
    for (kind, name) in KINDS.into_iter().filter(|(_, name)| *name != own) {
        subject
            .field(name)
            .check(|other| other.forbidden(format_args!("{name} is forbidden when subject kind is not '{kind}'")));
    }
}

fn verbs(rule: At) {
    const KNOWN: &[&str] =
        &["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];
    let verbs = forms::needed(rule.field("verbs"), "verbs must contain at least one value");
    if !forms::star_alone(verbs, "verbs") && verbs.items().any(|verb| !KNOWN.contains(&verb.str())) {
        verbs.unsupported(KNOWN);
    }
}

fn resource_rule(rule: At) {
    verbs(rule);
    forms::star_alone(
        forms::needed(rule.field("apiGroups"), "resource rules must supply at least one api group"),
        "api groups",
    );
    forms::star_alone(
        forms::needed(rule.field("resources"), "resource rules must supply at least one resource"),
        "resources",
    );
    let namespaces = rule.field("namespaces");
    if !rule.field("clusterScope").flag() {
        forms::needed(namespaces, "resource rules that are not cluster scoped must supply at least one namespace");
    }
    if !forms::star_alone(namespaces, "namespaces") {
        for namespace in namespaces.items() {
            for problem in names::dns_label(namespace.str()) {
                namespace.invalid(format_args!("each member of this list must be '*' or a DNS-1123 label; {problem}"));
            }
        }
    }
}

fn non_resource_rule(rule: At) {
    verbs(rule);
    let urls = forms::needed(rule.field("nonResourceURLs"), "nonResourceURLs must contain at least one value");
    if !forms::star_alone(urls, "non-resource URLs") {
        urls.each(|url| url_problem(url.str()).into_iter().for_each(|problem| url.invalid(problem)));
    }
}

fn url_problem(url: &str) -> Option<&'static str> {
    let rules = [
        (url.is_empty(), "must not be empty"),
        (!url.starts_with('/'), "must start with slash"),
        (url.contains(' '), "must not contain white-space"),
        (url.contains("//"), "must not contain double slash"),
        (url.strip_suffix("/*").unwrap_or(url).contains('*'), "wildcard can only do suffix matching"),
    ];
    rules.into_iter().find(|(broken, _)| *broken).map(|(_, problem)| problem)
}
