//! Ingress and IngressClass.

use crate::go::Quoted;
use crate::kinds::common::{forms, ip};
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
    let (fallback, rules) = (spec.field("defaultBackend").check(backend), spec.field("rules"));
    if !fallback.exists() && !rules.exists() {
        rules.reported_at(spec).invalid("either `defaultBackend` or `rules` must be specified");
    }
    for rule in rules.items() {
        let host = rule.field("host");
        if ip::parse(host.str()).is_some() {
            host.invalid("must be a DNS name, not an IP address");
        }
        host.format(forms::host_pattern);
        rule.field("http").check(|http| _ = http.field("paths").required().each(route));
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

fn route(route: At) {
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
    backend(route.field("backend"));
}

fn backend(backend: At) {
    let refuse = |detail: &str| backend.fault_showing(Fault::Invalid, "", detail);
    let (resource, service) = (backend.field("resource"), backend.field("service"));
    match (resource.exists(), service.exists()) {
        (true, true) => refuse("cannot set both resource and service backends"),
        (false, false) => refuse("resource or service backend is required"),
        (true, false) => reference(resource),
        (false, true) => {
            service.field("name").required().format(names::dns_1035_label);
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
    for point in ingress.field("status").field("loadBalancer").field("ingress").items() {
        ip::warn(point.field("ip").format(names::ip).reported_at(point));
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
