//! ResourceClaim and ResourceClaimTemplate.

use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::collections::{bounded, distinct_by};
use super::{allocation, class, gates, naming, taint};
use crate::kinds::common::go_form;
use crate::kinds::common::status::STATUS_ALONE;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, Fault, meta, names};

pub(crate) const CLAIM: Strategy = Strategy {
    prepare: prepare_claim,
    validate: |claim| fixed(claim.field("spec"), validate_spec),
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
    prepare: prepare_template,
    validate: |template| fixed(template.field("spec"), validate_template),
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

fn prepare_claim(claim: &mut Fields, context: &mut Context) -> Result<(), Status> {
    gates::drop_from_claim(&mut claim.object("spec"), context.old.map(|old| &old["spec"]));
    Ok(())
}

fn prepare_template(template: &mut Fields, context: &mut Context) -> Result<(), Status> {
    gates::drop_from_claim(&mut template.object("spec").object("spec"), context.old.map(|old| old.at("spec.spec")));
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

/// A spec cannot change. Only 1.34 tells an update of the spec's other faults too, and then twice.
fn fixed(spec: At, rule: fn(At)) {
    if !spec.is_update() {
        rule(spec);
    } else if spec.release().minor() >= 35 {
        go_form::immutable(spec);
    } else if spec.changed() {
        rule(spec);
        go_form::immutable(spec);
        rule(spec);
    }
}

fn validate_template(spec: At) {
    let pattern = spec.field("metadata");
    pattern.field("labels").check(meta::labels);
    pattern.field("annotations").check(meta::annotations);
    for (name, _) in pattern.value().entries().filter(|(name, _)| !matches!(name.as_str(), "annotations" | "labels")) {
        pattern.under_name(if name == "uid" { "uID" } else { name }).forbidden("cannot be set");
    }
    validate_spec(spec.field("spec"));
}

fn validate_spec(spec: At) {
    let devices = spec.field("devices");
    let requests = allocation::Requests::of(spec.value());
    distinct_by(bounded(devices.field("requests"), 32, request), "name");
    bounded(devices.field("constraints"), 32, |each| {
        requests.check_list(each.field("requests"));
        constraint(each);
    });
    bounded(devices.field("config"), 32, |config| {
        requests.check_list(config.field("requests"));
        class::configuration(config);
    });
}

/// With both attributes, only the first is looked at. The refusal of neither is the one that speaks of several.
fn constraint(constraint: At) {
    let attributes = ["matchAttribute", "distinctAttribute"].map(|name| constraint.field(name));
    match attributes.into_iter().find(|attribute| attribute.exists()) {
        Some(attribute) => naming::attribute_with_domain(attribute),
        None if constraint.release().has(Gate::DRAConsumableCapacity) => constraint.missing(
            "exactly one of \"matchAttribute\" or \"distinctAttribute\" is required, but multiple fields are set",
        ),
        None => attributes[0].missing(""),
    }
}

fn request(request: At) {
    const ONE: &str = "exactly one of `exactly` or `firstAvailable` is required";
    request.field("name").format(names::dns_label);
    let (exact, choices) = (request.field("exactly"), request.field("firstAvailable"));
    let has_both = exact.exists() && choices.exists();
    if !has_both || request.release().minor() < 35 {
        let checked = bounded(choices, 8, |choice| {
            choice.field("name").format(names::dns_label);
            wanted(choice);
        });
        distinct_by(checked, "name");
        exact.check(wanted);
    }
    if has_both {
        request.fault_showing(Fault::Invalid, Value::Null, format_args!("{ONE}, but multiple fields are set"));
    } else if !exact.exists() && !choices.exists() {
        request.missing(ONE);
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
    request.field("tolerations").each(taint::toleration);
}
