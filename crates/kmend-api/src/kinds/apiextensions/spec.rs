//! The checks of a definition as a whole: its names, its list of versions, and how they are converted.

use std::collections::HashSet;

use kmend_merge::tree::Value;

use super::dump::dump;
use super::status::{APPROVAL, bundle_problem, is_protected};
use super::version::{self, Part};
use crate::crd::definition::holds;
use crate::crd::path::Path;
use crate::go::url::Url;
use crate::object::Read;
use crate::validation::{At, Fault, names, webhook};

pub(super) fn validate(definition: At) {
    let (metadata, spec) = (definition.field("metadata"), definition.field("spec"));
    // Nothing may keep a definition that is being deleted from losing its finalizers.
    if metadata.field("deletionTimestamp").exists() && definition.is_update() && !spec.changed() {
        return;
    }
    let (group, scope, names) = (spec.field("group"), spec.field("scope"), spec.field("names"));
    if !definition.is_update() {
        let expected = format!("{}.{}", names.field("plural").str(), group.str());
        let given =
            [metadata.field("generateName"), metadata.field("name")].into_iter().filter(|name| !name.is_empty());
        given
            .filter(|name| name.str() != expected)
            .for_each(|name| name.invalid(r#"must be spec.names.plural+"."+spec.group"#));
    }
    group.required().format(group_problem);
    scope.required().one_of(&["Cluster", "Namespaced"]);
    version::before_each(spec);
    let shared = versions(spec);
    for name in ["plural", "singular", "kind", "listKind"] {
        names.field(name).required();
    }
    name_forms(names);
    version::shared_parts(spec, &shared);
    let was_established = definition.old().is_some_and(|old| holds(&old["status"], "Established"));
    conversion(spec, was_established);
    if was_established {
        scope.immutable();
        names.field("kind").immutable();
    }
    group.immutable();
    names.field("plural").immutable();
    validate_status(definition);
    stored_versions(definition.field("status").field("storedVersions"), spec.field("versions"));
    if is_protected(group.str()) {
        approval(metadata.field("annotations").key(APPROVAL));
    }
    let preserves = spec.field("preserveUnknownFields");
    if preserves.flag() && !preserves.old().is_some_and(Read::flag) {
        preserves.invalid(
            "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead",
        );
    }
    super::warnings::of_schemas(spec.field("versions"));
}

pub(super) fn validate_status(definition: At) {
    name_forms(definition.field("status").field("acceptedNames"));
}

fn label(text: &str) -> Vec<String> {
    names::joined(names::dns_1035_label(text))
}

fn group_problem(group: &str) -> Vec<String> {
    match names::joined(names::dns_subdomain(group)) {
        problems if problems.is_empty() && !group.contains('.') => {
            vec!["should be a domain with at least one dot".into()]
        }
        problems => problems,
    }
}

fn name_forms(names: At) {
    let (kind, list_kind) = (names.field("kind").optional(), names.field("listKind").optional());
    names.field("plural").optional().format(label);
    names.field("singular").optional().format(label);
    for kind in [kind, list_kind] {
        kind.format(names::kind);
    }
    names.field("shortNames").each(|name| _ = name.format(label));
    if kind.exists() && kind.value() == list_kind.value() {
        list_kind.invalid("kind and listKind may not be the same");
    }
    names.field("categories").each(|name| _ = name.format(label));
}

/// Checks each version, but for the parts that all have in common, which it gives.
fn versions(spec: At) -> Vec<Part> {
    let versions = spec.field("versions");
    let (shared, own): (Vec<Part>, Vec<Part>) =
        Part::ALL.into_iter().partition(|part| part.is_shared(versions.value()));
    for each in versions.items() {
        each.field("name").format(label);
        version::own_parts(spec, each, &own);
    }
    let refuse = |problem: &str| {
        let mut shown = versions.optional().value().clone();
        for version in shown.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            shared.iter().for_each(|part| _ = version.remove(part.name()));
        }
        let detail = format_args!("{}: {problem}", dump(&shown, versions.ty()));
        versions.add(Path::Root(&versions.path()).fault(Fault::Invalid, None, detail));
    };
    let all = versions.value().items();
    if all.iter().map(|version| version["name"].text()).collect::<HashSet<_>>().len() < all.len() {
        refuse("must contain unique version names");
    }
    if all.iter().filter(|version| version["storage"].flag()).count() != 1 {
        refuse("must have exactly one version marked as storage version");
    }
    versions.index(0).field("name").reported_at(spec).under("version").optional().format(label);
    shared
}

fn conversion(spec: At, was_established: bool) {
    let conversion = spec.field("conversion");
    let (strategy, webhook) = (conversion.field("strategy"), conversion.field_as("webhook", ""));
    let (config, reviews) =
        (webhook.field_as("clientConfig", "webhookClientConfig"), webhook.field("conversionReviewVersions"));
    if strategy.str() != "None" && spec.field("preserveUnknownFields").flag() {
        strategy.invalid("must be None if spec.preserveUnknownFields is true");
    }
    strategy.required().one_of(&["None", "Webhook"]);
    if strategy.str() == "Webhook" {
        if !config.check(webhook::client_config).exists() {
            config.missing("required when strategy is set to Webhook");
        }
        let bundle = config.field("caBundle");
        let was_sound = was_established && bundle.old().and_then(bundle_problem).is_none();
        if let Some(problem) = bundle_problem(bundle.value()).filter(|_| was_sound) {
            bundle.invalid(format_args!("unable to load root certificates: {problem}"));
        }
        reviews.required().check(webhook::review_versions);
    } else {
        let given = [config, reviews].into_iter().filter(|part| !part.is_empty());
        given.for_each(|part| part.forbidden("should not be set when strategy is not set to Webhook"));
    }
}

fn stored_versions(stored: At, versions: At) {
    if stored.is_empty() {
        return stored.invalid("must have at least one stored version");
    }
    let versions = versions.value().items();
    let mut unseen: HashSet<&str> = stored.items().map(At::str).collect();
    for version in versions {
        let name = version["name"].text();
        if !unseen.remove(name) && version["storage"].flag() {
            stored.invalid(format_args!("must have the storage version {name}"));
        }
    }
    for lost in stored.items().filter(|name| unseen.contains(name.str())) {
        let name = lost.str();
        lost.invalid(format_args!(
            "missing from spec.versions; {name} was previously a storage version, and must remain in spec.versions until a \
            storage migration ensures no data remains persisted in {name} and removes {name} from status.storedVersions"
        ));
    }
}

fn approval(annotation: At) {
    const SEE: &str = "see https://github.com/kubernetes/enhancements/pull/1111";
    let text = annotation.str();
    let is_url = Url::parse_absolute(text).is_ok_and(|url| !url.scheme.is_empty() && !url.host.is_empty());
    if is_url || text.starts_with("unapproved") || annotation.is_update() && !annotation.changed() {
        return;
    }
    let need = format!("protected groups must have approval annotation \"{APPROVAL}\"");
    if text.is_empty() {
        annotation.missing(format_args!("{need}, {SEE}"));
    } else {
        annotation.invalid(format_args!("{need} with either a URL or a reason starting with \"unapproved\", {SEE}"));
    }
}
