//! From a user, through the bindings, to the rules that they hold: `DefaultRuleResolver` in Kubernetes.

use serde::Deserialize;
use serde_json::Value;

use super::Authorizer;
use super::rule::Rule;
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Status, User};
use crate::store::{Key, Record};

const ROLES: &str = "roles.rbac.authorization.k8s.io";
const CLUSTER_ROLES: &str = "clusterroles.rbac.authorization.k8s.io";
const BINDINGS: &str = "rolebindings.rbac.authorization.k8s.io";
const CLUSTER_BINDINGS: &str = "clusterrolebindings.rbac.authorization.k8s.io";

/// All that one user holds in one namespace.
#[derive(Default)]
pub(super) struct Grants {
    pub(super) found: Vec<Grant>,
    /// A sentence for each role that is bound and does not exist.
    pub(super) missing: Vec<String>,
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
            let Some(rules) = rules_of_role(authorizer, kind, namespace, name)? else {
                let kind = kind.to_lowercase();
                grants.missing.push(format!("{kind}.rbac.authorization.k8s.io {} not found", Quoted(name)));
                continue;
            };
            let binding = match namespace {
                "" => format!("ClusterRoleBinding {}", Quoted(key.name())),
                _ => format!("RoleBinding {}", Quoted(&format!("{}/{namespace}", key.name()))),
            };
            grants.found.push(Grant { source: format!("{binding} of {kind} {} to {subject}", Quoted(name)), rules });
        }
        Ok(grants)
    }

    /// The missing roles in one line, each said once.
    pub(super) fn problems(&self) -> Option<String> {
        let mut seen = std::collections::HashSet::new();
        let lines: Vec<&str> = self.missing.iter().map(String::as_str).filter(|line| seen.insert(*line)).collect();
        match lines[..] {
            [] => None,
            [line] => Some(line.to_owned()),
            _ => Some(format!("[{}]", lines.join(", "))),
        }
    }
}

/// The rules of the role that a binding in this namespace refers to, if it exists.
pub(super) fn rules_of_role(
    authorizer: Authorizer,
    kind: &str,
    namespace: &str,
    name: &str,
) -> Result<Option<Vec<Rule>>, Status> {
    let key = if kind == "Role" { Key::new(ROLES, namespace, name) } else { Key::new(CLUSTER_ROLES, "", name) };
    let Some(record) = authorizer.store.get(&key)? else { return Ok(None) };
    Ok(Some(rules_in(&record.object()?)))
}

/// A rule that cannot be read grants nothing.
pub(super) fn rules_in(role: &Value) -> Vec<Rule> {
    role["rules"].items().iter().filter_map(|rule| Rule::deserialize(rule).ok()).collect()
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
