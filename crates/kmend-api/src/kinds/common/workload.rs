//! What the kinds that keep Pods running have in common.

use kmend_merge::tree::Value;

use super::go_form;
use crate::go::Quoted;
use crate::kinds::core::pod_spec;
use crate::object::Read;
use crate::request::Status;
use crate::selector::selects;
use crate::validation::{At, Fault, Report, meta, names};

/// Checks a `selector`, and tells whether it can be used. An absent one can: it selects nothing.
pub(crate) fn selector(selector: At) -> bool {
    let faults = selector.required().faults();
    selector.check(meta::label_selector).faults() == faults
}

/// The same answer, with no fault reported.
pub(crate) fn is_usable(chosen: At) -> bool {
    selector(Report::new(chosen.api_version()).under(chosen.release()).root(chosen.value(), None, chosen.ty()))
}

pub(crate) fn not_empty(selector: At, noun: &str) {
    if selector.exists() && selector.value().is_blank() {
        go_form::invalid(selector, format_args!("empty selector is invalid for {noun}"));
    }
}

pub(crate) fn selects_template(selector: &Value, template: At) {
    let labels = template.field("metadata").field("labels");
    if !selects(selector, labels.value()) {
        labels.invalid("`selector` does not match template `labels`");
    }
}

/// The Pods of such a kind run until they are replaced.
pub(crate) fn runs_for_ever(template: At, kind: &str) {
    let spec = template.field("spec");
    spec.field("restartPolicy").one_of(&["Always"]);
    let deadline = spec.field("activeDeadlineSeconds");
    deadline.check(|deadline| deadline.forbidden(format_args!("activeDeadlineSeconds in {kind} is not Supported")));
}

/// The selector and template of a ReplicaSet, or of the Deployment that makes it.
pub(crate) fn replicated(spec: At) {
    let (chosen, template) = (spec.field("selector"), spec.field("template"));
    let is_usable = selector(chosen);
    not_empty(chosen, "deployment");
    if is_usable {
        selects_template(chosen.value(), template);
        pod_spec::template(template);
        runs_for_ever(template, "ReplicaSet");
    } else {
        go_form::invalid(chosen, "invalid label selector");
    }
}

/// Whether this write is warned of: an update is only if it moves the generation.
pub(crate) fn is_news(object: At) -> bool {
    !object.is_update() || object.field("metadata").field("generation").changed()
}

pub(crate) fn warn_of_template(workload: At) {
    if is_news(workload) {
        pod_spec::warn(workload.field("spec").field("template"), true);
    }
}

/// Warns of a new object's name that makes poor host names. `used_in` says where it shows.
pub(crate) fn warn_of_name(object: At, used_in: &str) {
    let name = object.field("metadata").field("name");
    let problems = names::dns_label(name.str());
    if !object.is_update() && !problems.is_empty() {
        name.warn(format_args!(
            "this is used in {used_in}, which can result in surprising behavior; a DNS label is recommended: [{}]",
            problems.join(" ")
        ));
    }
}

pub(crate) const POD_NAMES: &str = "Pod names and hostnames";

/// Reads an annotation that stands for a number which an older version of `kind` had as a field.
pub(crate) fn former_field(text: &str, kind: &str, preamble: &str) -> Result<i64, Status> {
    text.parse().map_err(|_| {
        let problem = format!("{preamble}strconv.ParseInt: parsing {}: invalid syntax", Quoted(text));
        Status::bad_request(format!("{kind} in version \"v1\" cannot be handled as a {kind}: {problem}"))
    })
}

/// None of these fields may be negative.
pub(crate) fn counts(holder: At, names: &[&'static str]) {
    names.iter().for_each(|name| _ = holder.field(name).at_least(0));
}

/// None of these counts may pass `status.replicas`.
pub(crate) fn within_replicas(status: At, names: &[&'static str]) {
    for count in
        names.iter().map(|name| status.field(name)).filter(|count| count.int() > status.field("replicas").int())
    {
        count.invalid("cannot be greater than status.replicas");
    }
}

pub(crate) fn available_are_ready(status: At, ready: &str) {
    let available = status.field("availableReplicas");
    if available.int() > status.field("readyReplicas").int() {
        available.invalid(format_args!("cannot be greater than {ready}"));
    }
}

pub(crate) fn collisions_only_grow(status: At) {
    let count = status.field("collisionCount");
    if count.old().and_then(Value::as_i64).is_some_and(|old| !count.exists() || count.int() < old) {
        count.fault_showing(Fault::Invalid, count.value().int(), "cannot be decremented");
    }
}
