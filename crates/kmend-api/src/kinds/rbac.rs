//! Role, ClusterRole and their bindings.

use kmend_merge::tree::Value;

use super::common::{forms, go_form};
use crate::kinds::common::repeats::twice_on_update;
use crate::object::Fields;
use crate::strategy::{Strategy, TypeDefaults};
use crate::validation::{At, Fault, meta, names};

const RBAC: Strategy = Strategy { name: names::path_segment, put_creates: true, ..Strategy::PLAIN };

pub(super) const ROLE: Strategy = Strategy { validate: |role| twice_on_update(role, |role| rules(role, true)), ..RBAC };
pub(super) const CLUSTER_ROLE: Strategy =
    Strategy { validate: |role| twice_on_update(role, validate_cluster_role), ..RBAC };
pub(super) const BINDING: Strategy = Strategy { validate: |binding| validate_binding(binding, true), ..RBAC };
pub(super) const CLUSTER_BINDING: Strategy = Strategy { validate: |binding| validate_binding(binding, false), ..RBAC };

pub(super) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.rbac.v1.RoleRef", |role| role.default("apiGroup", GROUP)),
    ("io.k8s.api.rbac.v1.Subject", default_subject),
];

const GROUP: &str = "rbac.authorization.k8s.io";

fn default_subject(subject: &mut Fields) {
    if matches!(subject.str("kind"), "User" | "Group") {
        subject.default("apiGroup", GROUP);
    }
}

fn rules(role: At, namespaced: bool) {
    for rule in role.field("rules").items() {
        let needs = |name, detail| forms::needed(rule.field(name), detail);
        needs("verbs", "verbs must contain at least one value");
        let urls = rule.field("nonResourceURLs");
        if !urls.exists() {
            needs("apiGroups", "resource rules must supply at least one api group");
            needs("resources", "resource rules must supply at least one resource");
            continue;
        }
        if namespaced {
            urls.invalid("namespaced rules cannot apply to non-resource URLs");
        }
        if ["apiGroups", "resources", "resourceNames"].into_iter().any(|name| rule.field(name).exists()) {
            urls.invalid("rules cannot apply to both regular resources and non-resource URLs");
        }
    }
}

fn validate_cluster_role(role: At) {
    rules(role, false);
    role.field("aggregationRule").check(|aggregation| {
        let selectors = aggregation.field("clusterRoleSelectors");
        if selectors.is_empty() {
            selectors.missing("at least one clusterRoleSelector required if aggregationRule is non-nil");
        }
        for selector in selectors.items() {
            let before = selector.faults();
            if selector.check(meta::label_selector).faults() > before {
                selector.fault_showing(Fault::Invalid, Value::Null, "invalid label selector.");
            }
        }
    });
}

fn validate_binding(binding: At, namespaced: bool) {
    twice_on_update(binding, |binding| role_and_subjects(binding, namespaced));
    if binding.field("roleRef").changed() {
        go_form::invalid(binding.field("roleRef"), "cannot change roleRef");
    }
}

fn role_and_subjects(binding: At, namespaced: bool) {
    let role = binding.field("roleRef");
    role.field("apiGroup").one_of(&[GROUP]);
    role.field("kind").one_of(if namespaced { &["Role", "ClusterRole"] } else { &["ClusterRole"] });
    role.field("name").required().format(names::path_segment);
    for subject in binding.field("subjects").items() {
        let (name, group) = (subject.field("name").required(), subject.field("apiGroup"));
        match subject.field("kind").one_of(&["ServiceAccount", "User", "Group"]).str() {
            "ServiceAccount" => {
                name.format(names::dns_subdomain);
                forms::word(group, &[""]);
                if !namespaced {
                    subject.field("namespace").required();
                }
            }
            "User" | "Group" => forms::word(group, &[GROUP]),
            _ => {}
        }
    }
}
