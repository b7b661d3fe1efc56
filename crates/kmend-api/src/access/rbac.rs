//! From a user, through the bindings, to the rules that they hold: `DefaultRuleResolver` in Kubernetes.

use std::collections::BTreeSet;

use kmend_merge::tree::Value;
use serde::Deserialize;

use super::Authorizer;
use super::rule::Rule;
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Status, User};
use crate::store::{Key, Record};

pub(super) const GROUP: &str = "rbac.authorization.k8s.io";

const ROLES: &str = "roles.rbac.authorization.k8s.io";
const CLUSTER_ROLES: &str = "clusterroles.rbac.authorization.k8s.io";
const BINDINGS: &str = "rolebindings.rbac.authorization.k8s.io";
const CLUSTER_BINDINGS: &str = "clusterrolebindings.rbac.authorization.k8s.io";

/// All that one user holds in one namespace.
#[derive(Default)]
pub(super) struct Grants {
    pub(super) found: Vec<Grant>,
    /// The roles that are bound and do not exist, each once.
    pub(super) missing: BTreeSet<Missing>,
    /// The aggregated roles that are bound and have no rules.
    pub(super) unfilled: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Missing {
    kind: String,
    name: String,
}

pub(super) struct Grant {
    /// The binding, the role and the subject, in words.
    pub(super) source: String,
    pub(super) rules: Vec<Rule>,
}

impl Grants {
    /// With an empty namespace, only ClusterRoleBindings count.
    pub(super) fn of(authorizer: Authorizer, user: &User, namespace: &str) -> Result<Grants, Status> {
        let mut bindings = authorizer.store.list(CLUSTER_BINDINGS, "", None, usize::MAX)?;
        if !namespace.is_empty() {
            bindings.extend(authorizer.store.list(BINDINGS, namespace, None, usize::MAX)?);
        }
        let mut grants = Grants::default();
        for (key, record) in bindings.iter().filter(|(_, record)| may_name(record, user)) {
            let (binding, namespace) = (record.object()?, key.namespace());
            let subject = binding["subjects"].items().iter().find_map(|subject| described(subject, user, namespace));
            let Some(subject) = subject else { continue };
            let (kind, name) = (binding["roleRef"]["kind"].text(), binding["roleRef"]["name"].text());
            let Some(role) = role(authorizer, kind, namespace, name)? else {
                grants.missing.insert(Missing { kind: kind.to_lowercase(), name: name.to_owned() });
                continue;
            };
            let rules = rules_in(&role);
            if rules.is_empty() && !role["aggregationRule"].is_null() {
                grants.unfilled.push(name.to_owned());
            }
            let binding = match namespace {
                "" => format!("ClusterRoleBinding {}", Quoted(key.name())),
                _ => format!("RoleBinding {}", Quoted(&format!("{}/{namespace}", key.name()))),
            };
            grants.found.push(Grant { source: format!("{binding} of {kind} {} to {subject}", Quoted(name)), rules });
        }
        Ok(grants)
    }

    /// The missing roles in one line. A refused escalation calls each by the `resource` that was to be written.
    pub(super) fn problems(&self, resource: Option<&str>) -> Option<String> {
        let line = |Missing { kind, name }: &Missing| {
            format!("{}.{GROUP} {} not found", resource.unwrap_or(kind), Quoted(name))
        };
        let mut lines = Vec::from_iter(self.missing.iter().map(line).collect::<BTreeSet<_>>());
        if lines.len() > 1 { Some(format!("[{}]", lines.join(", "))) } else { lines.pop() }
    }
}

/// The role that a binding in this namespace refers to.
pub(super) fn role(authorizer: Authorizer, kind: &str, namespace: &str, name: &str) -> Result<Option<Value>, Status> {
    let key = if kind == "Role" { Key::new(ROLES, namespace, name) } else { Key::new(CLUSTER_ROLES, "", name) };
    Ok(authorizer.store.get(&key)?.map(|record| record.object()).transpose()?)
}

/// A rule that cannot be read grants nothing.
pub(super) fn rules_in(role: &Value) -> Vec<Rule> {
    role["rules"].items().iter().filter_map(|rule| Rule::deserialize(serde_json::Value::from(rule)).ok()).collect()
}

/// Rules out most bindings without parsing them. A name that JSON might escape rules out none.
fn may_name(binding: &Record, user: &User) -> bool {
    let own = user.service_account().map_or(user.name.as_str(), |(_, name)| name);
    user.groups.iter().map(String::as_str).chain([own]).any(|name| {
        !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":-_.@ ".contains(&byte)) || binding.mentions(name)
    })
}

/// The subject in words, if it stands for the user. `home` is the binding's namespace.
fn described(subject: &Value, user: &User, home: &str) -> Option<String> {
    let (kind, name) = (subject["kind"].text(), subject["name"].text());
    match kind {
        "User" => (user.name == name).then(|| format!("User {}", Quoted(name))),
        "Group" => user.is_in(name).then(|| format!("Group {}", Quoted(name))),
        "ServiceAccount" => {
            let namespace = subject["namespace"].as_str().filter(|given| !given.is_empty()).unwrap_or(home);
            (!namespace.is_empty() && user.service_account() == Some((namespace, name)))
                .then(|| format!("ServiceAccount {}", Quoted(&format!("{name}/{namespace}"))))
        }
        _ => None,
    }
}
