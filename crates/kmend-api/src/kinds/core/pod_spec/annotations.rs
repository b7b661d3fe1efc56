//! The annotations that mean something on a Pod.

use foldhash::HashSet;
use kmend_merge::tree::Value;

use super::lists::{all_containers, containers_of};
use super::profiles::{APP_ARMOR_PREFIX, POD_SECCOMP, SECCOMP_PREFIX};
use super::{paths, placement};
use crate::go::Quoted;
use crate::object::Read;
use crate::object::normalize::normalize;
use crate::validation::{At, Fault};

const MIRROR: &str = "kubernetes.io/config.mirror";
const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";

/// Whether a Pod only mirrors one that a kubelet runs from a file.
pub(crate) fn is_static(metadata: At) -> bool {
    metadata.value()["annotations"].get(MIRROR).is_some()
}

/// A fault of the Pod as a whole.
pub(crate) fn refuse_pod(anywhere: At, detail: &str) {
    anywhere.reported_as("[]").forbidden(detail);
}

pub(crate) fn validate(annotations: At, spec: At) {
    let containers: HashSet<&str> = containers_of(spec.value()).map(|container| container["name"].text()).collect();
    for (key, annotation) in annotations.entries() {
        match key {
            MIRROR if spec.field("nodeName").is_empty() => {
                annotation.invalid("must set spec.nodeName if mirror pod annotation is set");
            }
            TOLERATIONS if !annotation.is_empty() => tolerations(annotation, annotations, spec.field("tolerations")),
            "controller.kubernetes.io/pod-deletion-cost" => deletion_cost(annotation),
            _ if key == POD_SECCOMP || key.starts_with(SECCOMP_PREFIX) => seccomp(annotation.str(), key, annotations),
            _ => {
                key.strip_prefix(APP_ARMOR_PREFIX).into_iter().for_each(|name| app_armor(annotation, name, &containers))
            }
        }
    }
}

/// They are checked as the field `typed` would be.
fn tolerations(annotation: At, annotations: At, typed: At) {
    let list =
        kmend_merge::tree::parse_json(annotation.str().as_bytes()).map_err(|error| error.wire_message().to_owned());
    match list.and_then(|mut list| normalize(&mut list.value, typed.ty()).map(|_| list.value)) {
        Ok(list) => {
            _ = typed.reported_at(annotations).under(TOLERATIONS).holding(&list, None).each(placement::toleration)
        }
        Err(problem) => annotations.fault_showing(Fault::Invalid, TOLERATIONS, problem),
    }
}

fn deletion_cost(cost: At) {
    let text = cost.str();
    if text.parse::<i32>().is_err() || text != "0" && text.starts_with(['+', '0']) {
        cost.invalid("must be a 32bit integer");
    }
}

fn seccomp(profile: &str, key: &str, annotations: At) {
    let place = annotations.under_name(key);
    match profile.strip_prefix("localhost/") {
        Some(file) => paths::descending(place.holding(&file.into(), None)),
        None if matches!(profile, "runtime/default" | "docker/default" | "unconfined") => {}
        None => place.fault_showing(Fault::Invalid, profile, "must be a valid seccomp profile"),
    }
}

fn app_armor(annotation: At, container: &str, containers: &HashSet<&str>) {
    if !containers.contains(container) {
        annotation.fault_showing(Fault::Invalid, container, "container not found");
    }
    let profile = annotation.str();
    if !matches!(profile, "" | "runtime/default" | "unconfined") && !profile.starts_with("localhost/") {
        annotation.invalid(format_args!("invalid AppArmor profile name: {}", Quoted(profile)));
    }
}

/// Where a profile is given both ways, both must say the same.
pub(crate) fn agree_with_fields(annotations: At, spec: At) {
    if annotations.is_empty() {
        return;
    }
    let (annotations, shared) = (annotations.value(), spec.field("securityContext"));
    agree(shared.field("seccompProfile"), &annotations[POD_SECCOMP], "seccomp");
    for container in all_containers(spec) {
        let annotation = |prefix: &str| &annotations[format!("{prefix}{}", container.field("name").str())];
        let context = container.field("securityContext");
        agree(context.field("seccompProfile"), annotation(SECCOMP_PREFIX), "seccomp");
        if spec.value()["os"]["name"] != "windows" {
            let own = context.field("appArmorProfile");
            let profile = if own.exists() { own } else { shared.field("appArmorProfile").reported_at(own) };
            agree(profile, annotation(APP_ARMOR_PREFIX), "apparmor");
        }
    }
}

fn agree(profile: At, annotation: &Value, system: &str) {
    let Some(annotation) = annotation.as_str() else { return };
    let (kind, name) = (profile.field("type"), profile.field("localhostProfile"));
    let (field, what) = match (kind.str(), annotation.strip_prefix("localhost/")) {
        ("Localhost", Some(named)) if name.value() != named => (name, "profile"),
        ("Localhost", None) => (kind, "type"),
        ("Unconfined", _) if annotation != "unconfined" => (kind, "type"),
        ("RuntimeDefault", _)
            if annotation != "runtime/default" && (annotation, system) != ("docker/default", "seccomp") =>
        {
            (kind, "type")
        }
        _ => return,
    };
    field.forbidden(format_args!("{system} {what} in annotation and field must match"));
}

/// What a Pod's update may not do to its annotations.
pub(crate) fn validate_update(annotations: At) {
    let old = annotations.old().unwrap_or(&Value::Null);
    let what = |key: &str| match key {
        MIRROR => Some("mirror pod annotation"),
        _ => key.starts_with(APP_ARMOR_PREFIX).then_some("AppArmor annotations"),
    };
    for (key, _) in old.entries().filter(|(key, value)| annotations.value()[key] != **value) {
        what(key)
            .into_iter()
            .for_each(|what| annotations.key(key).forbidden(format_args!("may not remove or update {what}")));
    }
    for (key, annotation) in annotations.entries().filter(|(key, _)| old[key].is_null()) {
        what(key).into_iter().for_each(|what| annotation.forbidden(format_args!("may not add {what}")));
    }
}
