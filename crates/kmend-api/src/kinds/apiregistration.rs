//! APIService.

use kmend_merge::tree::json;

use super::common::forms;
use crate::go::Quoted;
use crate::kinds::common::status::STATUS_ALONE;
use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, names};

pub(super) const API_SERVICE: Strategy = Strategy {
    prepare,
    name: names::path_segment,
    strict_finalizers: false,
    validate,
    subresources: &[Subresource { validate: validate_status, ..STATUS_ALONE }],
    put_needs_version: true,
    ..Strategy::PLAIN
};

pub(super) const DEFAULTS: &[TypeDefaults] =
    &[("io.k8s.kube-aggregator.pkg.apis.apiregistration.v1.ServiceReference", |service| service.default("port", 443))];

fn prepare(api: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if context.old.is_none() && api.get("spec")["service"].is_null() {
        let available = json!({
            "type": "Available",
            "status": "True",
            "lastTransitionTime": context.sources.now_text(),
            "reason": "Local",
            "message": "Local APIServices are always available",
        });
        api.object("status").set("conditions", [available]);
    }
    Ok(())
}

fn validate(api: At) {
    let spec = api.field("spec");
    let (group, version) = (spec.field("group"), spec.field("version"));
    let expected = format!("{}.{}", version.str(), group.str());
    for name in ["generateName", "name"].map(|name| api.field("metadata").field(name)) {
        if name.exists() && name.str() != expected && names::path_segment(name.str()).is_empty() {
            name.invalid(format_args!("must be `spec.version+\".\"+spec.group`: {}", Quoted(&expected)));
        }
    }
    if !group.exists() && version.str() != "v1" {
        group.missing("only v1 may have an empty group and it better be legacy kube");
    }
    group.format(names::dns_subdomain);
    forms::even_if_empty(version, names::dns_1035_label);
    for (name, most) in [("groupPriorityMinimum", 20000), ("versionPriority", 1000)] {
        if !(1..=most).contains(&spec.field(name).int()) {
            spec.field(name).invalid(format_args!("must be positive and less than {most}"));
        }
    }
    let (service, authority, unverified) =
        (spec.field("service"), spec.field("caBundle"), spec.field("insecureSkipTLSVerify"));
    if !service.exists() {
        let size = format!("{} bytes", authority.str().trim_end_matches('=').len() * 3 / 4);
        authority.check(|field| field.fault_showing(Fault::Invalid, size, "local APIServices may not have a caBundle"));
        unverified.check(|field| field.invalid("local APIServices may not have insecureSkipTLSVerify"));
        return;
    }
    service.field("namespace").required();
    service.field("name").required();
    forms::server_port(service.field("port"));
    if unverified.flag() && authority.exists() {
        unverified.invalid("may not be true if caBundle is present");
    }
}

fn validate_status(api: At) {
    for condition in api.field("status").field("conditions").items() {
        condition.field("status").one_of(&["True", "False", "Unknown"]);
    }
}
