//! ResourceClaim and ResourceClaimTemplate.

use serde_json::Value;

use super::{allocation, class, naming};
use crate::kinds::common::forms::at_most;
use crate::kinds::common::go_form;
use crate::kinds::common::repeats::distinct_in;
use crate::kinds::common::status::STATUS_ALONE;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, meta, names};

pub(crate) const CLAIM: Strategy = Strategy {
    prepare: |claim, context| prepare(&mut claim.object("spec"), context),
    validate: |claim| go_form::immutable(claim.field("spec").check(validate_spec)),
    confirm: |claim, context| allow_administration(claim.get("spec"), context),
    subresources: &[Subresource {
        unowned: &["spec"],
        prepare: allocation::prepare,
        validate: allocation::validate,
        ..STATUS_ALONE
    }],
    delete_returns_object: true,
    ..Strategy::PLAIN
};

pub(crate) const TEMPLATE: Strategy = Strategy {
    prepare: |template, context| prepare(&mut template.object("spec").object("spec"), context),
    validate: validate_template,
    confirm: |template, context| allow_administration(&template.get("spec")["spec"], context),
    delete_returns_object: true,
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.resource.v1.ExactDeviceRequest", default_request),
    ("io.k8s.api.resource.v1.DeviceSubRequest", default_request),
    ("io.k8s.api.resource.v1.DeviceToleration", |toleration| toleration.default("operator", "Equal")),
];

fn default_request(request: &mut Fields) {
    request.default("allocationMode", "ExactCount");
    if request.str("allocationMode") == "ExactCount" {
        request.default("count", 1);
    }
}

/// Shared capacity is switched off.
fn prepare(spec: &mut Fields, _: &mut Context) -> Result<(), Status> {
    let mut devices = spec.object("devices");
    for mut request in devices.each("requests") {
        request.existing("exactly").map(|mut exact| exact.remove("capacity"));
        request.each("firstAvailable").for_each(|mut choice| _ = choice.remove("capacity"));
    }
    Ok(())
}

fn allow_administration(spec: &Value, context: &Context) -> Result<(), Status> {
    let asking =
        spec.at("devices.requests").items().iter().position(|request| request.at("exactly.adminAccess").flag());
    match asking.filter(|_| context.old.is_none()) {
        Some(index) => allocation::needs_admin_label(context, format!("spec.devices.requests[{index}].adminAccess")),
        None => Ok(()),
    }
}

fn validate_template(template: At) {
    let spec = template.field("spec");
    let pattern = spec.field("metadata");
    pattern.field("labels").check(meta::labels);
    pattern.field("annotations").check(meta::annotations);
    for (name, _) in pattern.value().entries().filter(|(name, _)| !matches!(name.as_str(), "annotations" | "labels")) {
        pattern.under_name(if name == "uid" { "uID" } else { name }).forbidden("cannot be set");
    }
    validate_spec(spec.field("spec"));
    go_form::immutable(spec);
}

fn validate_spec(spec: At) {
    let devices = spec.field("devices");
    let requests = allocation::Requests::of(spec.value());
    distinct_in(at_most(devices.field("requests"), 32).each(request), "name");
    for constraint in at_most(devices.field("constraints"), 32).items() {
        requests.check_list(constraint.field("requests"));
        let attributes = ["matchAttribute", "distinctAttribute"].map(|name| constraint.field(name));
        match attributes.into_iter().find(|attribute| attribute.exists()) {
            Some(attribute) => naming::attribute_with_domain(attribute),
            None => attributes[0].missing(""),
        }
    }
    for config in at_most(devices.field("config"), 32).items() {
        requests.check_list(config.field("requests"));
        class::configuration(config);
    }
}

fn request(request: At) {
    const ONE: &str = "exactly one of `exactly` or `firstAvailable` is required";
    request.field("name").format(names::dns_label);
    let (exact, choices) = (request.field("exactly"), request.field("firstAvailable"));
    let within_limit = at_most(choices, 8).each(|choice| {
        choice.field("name").format(names::dns_label);
        wanted(choice);
    });
    distinct_in(within_limit, "name");
    exact.check(wanted);
    match (exact.exists(), choices.exists()) {
        (false, false) => request.missing(ONE),
        (true, true) => {
            request.fault_showing(Fault::Invalid, Value::Null, format_args!("{ONE}, but multiple fields are set"))
        }
        _ => {}
    }
}

/// Which devices a request is for, and how many.
fn wanted(request: At) {
    request.field("deviceClassName").required().format(names::dns_subdomain);
    class::selectors(request);
    let count = request.field("count");
    match request.field("allocationMode").one_of(&["All", "ExactCount"]).str() {
        "All" if count.exists() => count.invalid("must not be specified when allocationMode is 'All'"),
        "ExactCount" if count.int() <= 0 => count.invalid("must be greater than zero"),
        _ => {}
    }
    for toleration in request.field("tolerations").items() {
        toleration.field("key").format(names::qualified);
        let value = toleration.field("value");
        match toleration.field("operator").one_of(&["Equal", "Exists"]).str() {
            "Exists" if value.exists() => value.invalid("must be empty for operator `Exists`"),
            "Equal" => _ = value.format(names::label_value),
            _ => {}
        }
        toleration.field("effect").one_of(&["NoExecute", "NoSchedule"]);
    }
}
