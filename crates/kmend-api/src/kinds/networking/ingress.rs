//! Ingress and IngressClass.

use kmend_schema::Gate;

use crate::go::Quoted;
use crate::kinds::common::{forms, ip};
use crate::object::Read;
use crate::strategy::{Generation, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(crate) const INGRESS: Strategy = Strategy {
    generation: Generation::ON_SPEC,
    validate,
    subresources: &[Subresource { validate: validate_status, ..Subresource::STATUS }],
    ..Strategy::PLAIN
};

pub(crate) const CLASS: Strategy =
    Strategy { generation: Generation::ON_SPEC, validate: validate_class, ..Strategy::PLAIN };

pub(crate) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.api.networking.v1.IngressClassParametersReference", |parameters| {
        parameters.default("scope", "Cluster")
    })];

pub(crate) const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

fn validate(ingress: At) {
    let spec = ingress.field("spec");
    let (rules, service_name) = (spec.field("rules"), service_name_rule(spec));
    let fallback = spec.field("defaultBackend").check(|fallback| backend(fallback, service_name));
    if !fallback.exists() && !rules.exists() {
        rules.reported_at(spec).invalid("either `defaultBackend` or `rules` must be specified");
    }
    for rule in rules.items() {
        let host = rule.field("host");
        if ip::parse(host.str()).is_some() {
            host.invalid("must be a DNS name, not an IP address");
        }
        host.format(forms::host_pattern);
        rule.field("http").check(|http| _ = http.field("paths").required().each(|path| route(path, service_name)));
    }
    for tls in spec.field("tls").items() {
        tls.field("hosts").each(|host| _ = host.format(forms::host_pattern));
        tls.field("secretName").format(names::dns_subdomain);
    }
    let class = spec.field("ingressClassName").format(names::dns_subdomain);
    let annotated = ingress.field("metadata").field("annotations").key(CLASS_ANNOTATION);
    if ingress.is_update() || !annotated.exists() {
    } else if !class.exists() {
        ingress.warn_plainly(format!(
            "annotation {} is deprecated, please use 'spec.ingressClassName' instead",
            Quoted(CLASS_ANNOTATION)
        ));
    } else if class.value() != annotated.value() {
        annotated
            .reported_as("annotations")
            .under(CLASS_ANNOTATION)
            .invalid("must match `ingressClassName` when both are specified");
    }
}

/// A Service's name may start with a digit if the gate allows it, or if one in the stored rules does.
fn service_name_rule(spec: At) -> names::Rule {
    let rules = spec.old().into_iter().flat_map(|old| old["rules"].items());
    let mut stored = rules.flat_map(|rule| rule.at("http.paths").items()).map(|path| path.at("backend.service.name"));
    let is_relaxed = spec.release().has(Gate::RelaxedServiceNameValidation)
        || stored.any(|name| name.text().starts_with(|first: char| first.is_ascii_digit()));
    if is_relaxed { names::dns_label } else { names::dns_1035_label }
}

fn route(route: At, service_name: names::Rule) {
    let (kind, path) = (route.field("pathType"), route.field("path"));
    if !kind.exists() {
        return kind.missing("pathType must be specified");
    }
    let (text, is_plain) = (path.str(), matches!(kind.str(), "Exact" | "Prefix"));
    kind.one_of(&["Exact", "ImplementationSpecific", "Prefix"]);
    if !text.starts_with('/') && (is_plain || kind.str() == "ImplementationSpecific" && path.exists()) {
        path.invalid("must be an absolute path");
    }
    if is_plain {
        for part in ["//", "/./", "/../", "%2f", "%2F"].iter().filter(|part| text.contains(**part)) {
            path.invalid(format_args!("must not contain '{part}'"));
        }
        for end in ["/..", "/."].iter().filter(|end| text.ends_with(**end)) {
            path.invalid(format_args!("cannot end with '{end}'"));
        }
    }
    backend(route.field("backend"), service_name);
}

fn backend(backend: At, service_name: names::Rule) {
    let refuse = |detail: &str| backend.fault_showing(Fault::Invalid, "", detail);
    let (resource, service) = (backend.field("resource"), backend.field("service"));
    match (resource.exists(), service.exists()) {
        (true, true) => refuse("cannot set both resource and service backends"),
        (false, false) => refuse("resource or service backend is required"),
        (true, false) => reference(resource),
        (false, true) => {
            service.field("name").required().format(service_name);
            let (name, number) = (service.field("port").field("name"), service.field("port").field("number"));
            match (name.exists(), number.exists()) {
                (true, true) => refuse("cannot set both port name & port number"),
                (false, false) => backend.missing("port name or number is required"),
                _ => _ = (name.format(names::port_name), number.between(1, 65535)),
            }
        }
    }
}

fn reference(reference: At) {
    reference.field("apiGroup").format(names::dns_subdomain);
    reference.field("kind").required().format(names::path_segment);
    reference.field("name").required().format(names::path_segment);
}

fn validate_status(ingress: At) {
    let points = ingress.field("status").field("loadBalancer").field("ingress");
    let stored = ip::Stored::of(points);
    for point in points.items() {
        ip::warn(point.field("ip").format(stored.or(ip::legacy_address(point))).reported_at(point));
        point.field("hostname").format(ip::host_name);
    }
}

fn validate_class(class: At) {
    let spec = class.field("spec");
    spec.field("controller").immutable().max_bytes(250).required().check(forms::domain_and_path);
    let parameters = spec.field("parameters").check(reference);
    let namespace = parameters.field("namespace");
    match parameters.field("scope").one_of(&["Cluster", "Namespace"]).str() {
        "Namespace" if !namespace.exists() => namespace.missing("`parameters.scope` is set to 'Namespace'"),
        "Namespace" => _ = namespace.format(names::dns_label),
        "Cluster" if namespace.exists() => namespace.forbidden("`parameters.scope` is set to 'Cluster'"),
        _ => {}
    }
}
