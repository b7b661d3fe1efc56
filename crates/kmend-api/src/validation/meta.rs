//! Checks of what all kinds have: metadata, label selectors and conditions.

use std::collections::HashSet;

use super::{At, Fault, names};
use crate::go::quote::is_printable;
use crate::object::Read;
use crate::request::Cause;

pub(crate) const LONGEST_MANAGER: usize = 128;
const ANNOTATION_BYTES: usize = 256 * 1024;

/// A whole object's `metadata`. Faults of the name and the namespace can only come with a create.
pub(crate) fn object_meta(meta: At, name_rule: names::Rule, namespaced: bool) {
    names_of(meta, name_rule);
    let namespace = meta.field("namespace");
    if namespaced {
        namespace.required().format(names::dns_label);
    } else if !namespace.is_empty() {
        namespace.forbidden("not allowed on this type");
    }
    meta.field("generation").at_least(0);
    meta.field("labels").check(labels);
    meta.field("annotations").check(annotations);
    meta.field("ownerReferences").check(owner_references);
    meta.field("finalizers").check(finalizers);
}

/// What is wrong with the name of a field manager.
pub(crate) fn manager_faults(field: &str, name: &str) -> impl Iterator<Item = Cause> {
    let too_long = (name.len() > LONGEST_MANAGER)
        .then(|| Fault::TooLong.at(field, None, format_args!("may not be more than {LONGEST_MANAGER} bytes")));
    let unprintable = name.char_indices().filter(|(_, letter)| !is_printable(*letter)).take(LONGEST_MANAGER).map(
        move |(at, letter)| {
            let detail = format!("invalid character U+{:04X} (at position {at})", u32::from(letter));
            Fault::Invalid.at(field, Some(&name.into()), detail)
        },
    );
    too_long.into_iter().chain(unprintable)
}

/// An object's `name` and `generateName`.
pub(crate) fn names_of(meta: At, rule: names::Rule) {
    meta.field("generateName").optional().format(|prefix| name_prefix(prefix, rule));
    let name = meta.field("name");
    if name.is_empty() {
        name.missing("name or generateName is required");
    }
    name.optional().format(rule);
}

/// The problems of a `generateName`, which may end in a dash.
pub(crate) fn name_prefix(prefix: &str, rule: names::Rule) -> Vec<String> {
    match prefix.strip_suffix('-').filter(|stem| !stem.is_empty()) {
        // The server replaces the dash and the byte before it by one letter.
        Some(stem) => rule(&format!("{}a", stem.get(..stem.len() - 1).unwrap_or(stem))),
        None if prefix == "." || prefix == ".." => rule(&format!("{prefix}a")),
        None => rule(prefix),
    }
}

/// What an update may not do to `metadata`.
pub(crate) fn object_meta_update(meta: At) {
    let Some(old) = meta.old() else { return };
    let finalizers = meta.field("finalizers");
    if !old["deletionTimestamp"].is_null() {
        let had: HashSet<&str> = old["finalizers"].items().iter().map(Read::text).collect();
        let mut added: Vec<&str> = finalizers.items().map(At::str).filter(|name| !had.contains(name)).collect();
        added.sort_unstable();
        added.dedup();
        if !added.is_empty() {
            let added: Vec<String> = added.iter().map(|name| crate::go::Quoted(name).to_string()).collect();
            finalizers.forbidden(format_args!(
                "no new finalizers can be added if the object is being deleted, found new finalizers []string{{{}}}",
                added.join(", ")
            ));
        }
    }
    for name in ["name", "namespace", "uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"] {
        meta.field(name).immutable();
    }
    meta.field("labels").check(labels);
    meta.field("annotations").check(annotations);
    meta.field("ownerReferences").check(owner_references);
}

/// Reports each problem of `text` at the map or list that holds it.
fn holds(holder: At, text: &str, rule: impl Fn(&str) -> Vec<String>) {
    rule(text).into_iter().for_each(|problem| holder.fault_showing(Fault::Invalid, text, problem));
}

pub(crate) fn labels(labels: At) {
    for (key, value) in labels.value().entries() {
        holds(labels, key, names::qualified);
        holds(labels, value.text(), names::label_value);
    }
}

pub(crate) fn annotations(annotations: At) {
    for (key, _) in annotations.value().entries() {
        holds(annotations, key, |key| names::qualified(&key.to_lowercase()));
    }
    if annotations.value().entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>()
        > ANNOTATION_BYTES
    {
        annotations.too_long(ANNOTATION_BYTES);
    }
}

fn owner_references(references: At) {
    // Before 1.37, a fault does not say which reference has it.
    let (mut controller, is_exact) = (None, references.release().minor() >= 37);
    for reference in references.items().map(|item| if is_exact { item } else { item.reported_at(references) }) {
        let (api_version, kind) = (reference.field("apiVersion"), reference.field("kind"));
        if is_exact && api_version.is_empty() {
            api_version.missing("must not be empty");
        } else if api_version.str().matches('/').count() > 1 || api_version.str().rsplit('/').next() == Some("") {
            api_version.invalid(if is_exact {
                "must be <group>/<version> or <version>"
            } else {
                "version must not be empty"
            });
        }
        for part in [kind, reference.field("name"), reference.field("uid")].into_iter().filter(|part| part.is_empty()) {
            part.fault(if is_exact { Fault::Required } else { Fault::Invalid }, "must not be empty");
        }
        if (api_version.str(), kind.str()) == ("v1", "Event") {
            reference.invalid("/v1, Kind=Event is disallowed from being an owner");
        }
        if reference.field("controller").flag() {
            let this = format!("{}/{}", kind.str(), reference.field("name").str());
            match &controller {
                None => controller = Some(this),
                Some(first) => references.invalid(format_args!(
                    "Only one reference can have Controller set to true. Found \"true\" in references for {first} and {this}"
                )),
            }
        }
    }
}

fn finalizers(finalizers: At) {
    let all = finalizers.value().items();
    all.iter().for_each(|name| holds(finalizers, name.text(), names::qualified));
    if ["orphan", "foregroundDeletion"].iter().all(|wanted| all.iter().any(|name| name == wanted)) {
        finalizers.invalid("finalizer orphan and foregroundDeletion cannot be both set");
    }
}

/// The core group's kinds take a finalizer without a domain only if it is one of Kubernetes' own.
pub(crate) fn finalizer_has_domain(name: At) {
    if !is_proper_finalizer(name.str()) {
        name.invalid("name is neither a standard finalizer name nor is it fully qualified");
    }
}

pub(crate) fn is_proper_finalizer(name: &str) -> bool {
    name.contains('/') || ["kubernetes", "orphan", "foregroundDeletion"].contains(&name)
}

pub(crate) fn label_selector(selector: At) {
    selector.field("matchLabels").check(labels);
    for requirement in selector.field("matchExpressions").items() {
        let (operator, values) = (requirement.field("operator"), requirement.field("values"));
        match operator.str() {
            "In" | "NotIn" if values.is_empty() => {
                values.missing("must be specified when `operator` is 'In' or 'NotIn'")
            }
            "Exists" | "DoesNotExist" if !values.is_empty() => {
                values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
            }
            "In" | "NotIn" | "Exists" | "DoesNotExist" => {}
            _ => operator.invalid("not a valid selector operator"),
        }
        requirement.field("key").format(names::qualified);
        values.each(|value| _ = value.format(names::label_value));
    }
}

/// A list of the standard `Condition` type.
pub(crate) fn conditions(conditions: At) {
    let (mut types, is_newer) = (HashSet::new(), conditions.release().minor() >= 37);
    for condition in conditions.items() {
        let (kind, status) = (condition.field("type"), condition.field("status"));
        if !types.insert(kind.str()) {
            if is_newer { kind.reported_at(condition) } else { kind }.duplicate();
        }
        if is_newer && kind.is_empty() {
            kind.missing("is required");
        } else {
            kind.format(names::qualified);
        }
        if is_newer { status.required() } else { status }.one_of(&["False", "True", "Unknown"]);
        let generation = condition.field("observedGeneration");
        if generation.int() < 0 {
            generation.invalid("must be greater than or equal to zero");
        }
        let (time, reason) = (condition.field("lastTransitionTime"), condition.field("reason"));
        for part in [time, reason].into_iter().filter(|part| part.is_empty()) {
            part.missing("");
        }
        reason.optional().format(condition_reason).max_bytes(1024);
        condition.field("message").max_bytes(32 * 1024);
    }
}

fn condition_reason(text: &str) -> Vec<String> {
    let is_valid = text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && !text.ends_with([',', ':'])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_,:".contains(&byte));
    if is_valid {
        return Vec::new();
    }
    let problem = "a condition reason must start with alphabetic character, optionally followed by a string of \
        alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'";
    let examples = ["my_name", "MY_NAME", "MyName", "ReasonA,ReasonB", "ReasonA:ReasonB"];
    vec![names::pattern_problem(problem, "[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?", &examples)]
}
