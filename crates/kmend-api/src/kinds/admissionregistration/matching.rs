//! What webhooks and policies share: how they choose their requests, and the names that they may not have.

use std::collections::HashSet;

use kmend_schema::Gate;

use crate::cel::{Role, Scope};
use crate::kinds::common::repeats::distinct_in;
use crate::kinds::common::{expression, forms};
use crate::object::Fields;
use crate::validation::{At, meta, names};

pub(super) fn default_matching(holder: &mut Fields) {
    holder.default("matchPolicy", "Equivalent");
    holder.object("namespaceSelector");
    holder.object("objectSelector");
}

pub(super) fn default_rule(rule: &mut Fields) {
    rule.default("scope", "*");
}

pub(super) fn match_policy(holder: At) {
    holder.field("matchPolicy").one_of(&["Equivalent", "Exact"]);
}

pub(super) fn selectors(holder: At) {
    holder.field("namespaceSelector").check(meta::label_selector);
    holder.field("objectSelector").check(meta::label_selector);
}

pub(super) fn rule(rule: At) {
    let operations = rule.field("operations").required();
    forms::star_alone(operations, "operations");
    operations.each(|operation| _ = operation.one_of(&["*", "CONNECT", "CREATE", "DELETE", "UPDATE"]));
    forms::star_alone(rule.field("apiGroups").required(), "API groups");
    let versions = rule.field("apiVersions").required();
    forms::star_alone(versions, "API versions");
    versions.each(|version| _ = version.required());
    resources(rule.field("resources").required());
    rule.field("scope").one_of(&["*", "Cluster", "Namespaced"]);
}

/// A wildcard may not be followed by what it covers.
fn resources(resources: At) {
    let mut seen: HashSet<&str> = HashSet::new();
    let mut last_plain = "*";
    for resource in resources.items().filter(|resource| resource.required().exists()) {
        let text = resource.str();
        match text.split_once('/') {
            None => last_plain = text,
            Some((main, sub)) => {
                for wildcard in [format!("{main}/*"), format!("*/{sub}")] {
                    if seen.contains(wildcard.as_str()) {
                        resource.invalid(format_args!("if '{wildcard}' is present, must not specify {text}"));
                    }
                }
            }
        }
        seen.insert(text);
    }
    if resources.len() > 1 && seen.contains("*/*") {
        resources.invalid("if '*/*' is present, must not specify other resources");
    }
    if seen.contains("*") && last_plain != "*" {
        resources.invalid("if '*' is present, must not specify other resources without subresources");
    }
}

pub(super) fn conditions(conditions: At, scope: &mut Scope) {
    for condition in conditions.max_items(64).items() {
        expression::trimmed(condition.field("expression"), Role::MatchCondition, scope);
        condition.field("name").required().format(names::qualified);
    }
    distinct_in(conditions, "name");
}

/// Such a name is kept for what a server reads from files. One that is stored already may still be updated.
pub(super) fn static_name(object: At) {
    const RESERVED: &str = "names ending with \".static.k8s.io\" are reserved for static manifest-based configurations \
        and cannot be managed via the API";
    let (name, release) = (object.field("metadata").field("name"), object.release());
    match name.str().ends_with(".static.k8s.io") {
        true if release.has(Gate::ManifestBasedAdmissionControlConfig) && !object.is_update() => name.invalid(RESERVED),
        true if release.minor() >= 36 => name.warn(RESERVED),
        _ => {}
    }
}
