//! `create role`, `clusterrole`, `rolebinding` and `clusterrolebinding`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::named;
use crate::error::{Error, ErrorKind};
use crate::session::Session;

const GROUP: &str = "rbac.authorization.k8s.io";
const API_VERSION: &str = "rbac.authorization.k8s.io/v1";

const USUAL_VERBS: [&str; 10] =
    ["*", "get", "delete", "list", "create", "update", "patch", "watch", "proxy", "deletecollection"];
const URL_VERBS: [&str; 8] = ["*", "get", "post", "put", "delete", "patch", "head", "options"];

/// The verbs that fit only some resources, each given with its group. These need not be served.
const SPECIAL_VERBS: [(&str, &[(&str, &str)]); 4] = [
    ("use", &[("podsecuritypolicies", "policy"), ("podsecuritypolicies", "extensions")]),
    ("bind", &[("roles", GROUP), ("clusterroles", GROUP)]),
    ("escalate", &[("roles", GROUP), ("clusterroles", GROUP)]),
    ("impersonate", &[("users", ""), ("serviceaccounts", ""), ("groups", ""), ("userextras", "authentication.k8s.io")]),
];

/// What a new role allows.
///
/// ```
/// use kmend_client::Session;
/// use kmend_client::imperative::RoleSpec;
///
/// let mut spec = RoleSpec::default();
/// (spec.verbs, spec.resources) = (vec!["patch".into()], vec!["deploy/scale".into()]);
/// let role = spec.role(&Session::new(&kmend_api::Api::in_memory()), "scaler")?;
/// assert_eq!(role["rules"][0]["resources"][0], "deployments/scale");
/// # Ok::<(), kmend_client::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RoleSpec {
    /// The verbs.
    pub verbs: Vec<String>,
    /// The resources, each as `RESOURCE[.GROUP][/SUBRESOURCE]`. A short name will do.
    pub resources: Vec<String>,
    /// The only objects that it is about. If there are none, it is about all.
    pub resource_names: Vec<String>,
    /// URLs that name no resource. Only a ClusterRole has them.
    pub urls: Vec<String>,
    /// The labels of the roles that a ClusterRole is to gather, in place of rules of its own.
    pub aggregated: BTreeMap<String, String>,
}

/// Whom a new binding is for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Subjects {
    /// The users.
    pub users: Vec<String>,
    /// The groups.
    pub groups: Vec<String>,
    /// The ServiceAccounts, each as `NAMESPACE:NAME`.
    pub service_accounts: Vec<String>,
}

/// The role that a RoleBinding grants.
#[derive(Clone, Copy, Debug)]
pub enum RoleRef<'a> {
    /// A Role of its namespace.
    Role(&'a str),
    /// A ClusterRole.
    ClusterRole(&'a str),
}

impl RoleSpec {
    /// The Role. The session knows the resources.
    pub fn role(&self, session: &Session, name: &str) -> Result<Value, Error> {
        if !self.urls.is_empty() || !self.aggregated.is_empty() {
            return Err(Error::new("only a ClusterRole can have URLs or an aggregation rule"));
        }
        if self.resources.is_empty() {
            return Err(Error::new("the Role needs a resource").with_hint("give --resource, such as --resource=pods"));
        }
        self.with_rules(session, named(API_VERSION, "Role", name))
    }

    /// The ClusterRole.
    pub fn cluster_role(&self, session: &Session, name: &str) -> Result<Value, Error> {
        let mut role = named(API_VERSION, "ClusterRole", name);
        if !self.aggregated.is_empty() {
            if [&self.verbs, &self.resources, &self.resource_names, &self.urls].iter().any(|list| !list.is_empty()) {
                return Err(Error::new("a ClusterRole with an aggregation rule has no rules of its own")
                    .with_hint("leave out --verb, --resource, --resource-name and --non-resource-url"));
            }
            role["aggregationRule"] = json!({"clusterRoleSelectors": [{"matchLabels": self.aggregated}]});
            return Ok(role);
        }
        if self.resources.is_empty() && self.urls.is_empty() {
            return Err(Error::new("the ClusterRole needs a resource or a URL")
                .with_hint("give --resource, --non-resource-url or --aggregation-rule"));
        }
        self.with_rules(session, role)
    }

    /// A rule for each API group, and one for the URLs.
    fn with_rules(&self, session: &Session, mut role: Value) -> Result<Value, Error> {
        let (verbs, names) = (all_or_each(&self.verbs), each_once(&self.resource_names));
        if verbs.is_empty() {
            return Err(Error::new("the role needs a verb").with_hint("give --verb, such as --verb=get,list"));
        }
        let by_group = self.resources_by_group(session, &verbs)?;
        let rule = |(group, resources): (&String, &Vec<String>)| {
            let resources = each_once(resources);
            json!({"verbs": verbs, "apiGroups": [group], "resources": resources, "resourceNames": names})
        };
        let mut rules: Vec<Value> = by_group.iter().map(rule).collect();
        if !self.urls.is_empty() {
            check_urls(&self.urls, &verbs)?;
            rules.push(json!({"verbs": verbs, "nonResourceURLs": each_once(&self.urls)}));
        }
        role["rules"] = rules.into();
        Ok(role)
    }

    fn resources_by_group(&self, session: &Session, verbs: &[&str]) -> Result<BTreeMap<String, Vec<String>>, Error> {
        let special = || SPECIAL_VERBS.iter().filter(|(verb, _)| verbs.contains(verb));
        let is_known = |verb: &&&str| USUAL_VERBS.contains(verb) || special().any(|(special, _)| special == *verb);
        for verb in verbs.iter().filter(|verb| !self.resources.is_empty() && !is_known(verb)) {
            session.warn(&format!("{verb:?} is not a standard verb for a resource"));
        }
        let (mut by_group, mut checks) = (BTreeMap::<String, Vec<String>>::new(), true);
        for given in all_or_each(&self.resources) {
            let (whole, subresource) = given.split_once('/').unwrap_or((given, ""));
            let (name, group) = whole.split_once('.').unwrap_or((whole, ""));
            // kubectl stops checking at the first wildcard.
            checks &= name != "*";
            if checks && name.is_empty() {
                return Err(Error::new(format!("--resource {given:?} names no resource")));
            }
            let found = match session.resource_named(whole) {
                Ok(found) if found.group.starts_with(&group.to_lowercase()) => Ok(found),
                Ok(found) => Err(Error::of(ErrorKind::UnknownResource, format!("there is no API group {group:?}"))
                    .with_hint(format!("a rule names no version: write {}.{}", found.plural, found.group))),
                Err(error) if error.kind() == ErrorKind::UnknownResource => Err(error),
                Err(error) => return Err(error),
            };
            let (name, group) = match &found {
                Ok(found) => (found.plural.as_str(), found.group.as_str()),
                Err(error) if checks && special().next().is_none() => return Err(error.clone()),
                Err(_) => (name, group),
            };
            if let Some((verb, _)) = special().find(|(_, fitting)| checks && !fitting.contains(&(name, group))) {
                return Err(Error::new(format!("the verb {verb:?} does not apply to {name:?} in the group {group:?}")));
            }
            let resource = if subresource.is_empty() { name.to_owned() } else { format!("{name}/{subresource}") };
            by_group.entry(group.to_owned()).or_default().push(resource);
        }
        Ok(by_group)
    }
}

fn check_urls(urls: &[String], verbs: &[&str]) -> Result<(), Error> {
    if let Some(verb) = verbs.iter().find(|verb| !URL_VERBS.contains(verb)) {
        return Err(Error::new(format!("the verb {verb:?} does not apply to a URL"))
            .with_hint(format!("a URL's verbs are {}", URL_VERBS.join(", "))));
    }
    let is_sound =
        |url: &str| url == "*" || url.starts_with('/') && !url.strip_suffix('*').unwrap_or(url).contains('*');
    match urls.iter().find(|url| !is_sound(url)) {
        Some(url) => {
            Err(Error::new(format!("the URL {url:?} must start with `/`, and may have a `*` only at its end")))
        }
        None => Ok(()),
    }
}

fn each_once(words: &[String]) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    words.iter().map(String::as_str).filter(|word| seen.insert(*word)).collect()
}

/// A wildcard takes the place of all the others.
fn all_or_each(words: &[String]) -> Vec<&str> {
    if words.iter().any(|word| word == "*") { vec!["*"] } else { each_once(words) }
}

impl Subjects {
    /// The RoleBinding that grants them a role.
    pub fn role_binding(&self, name: &str, role: RoleRef) -> Result<Value, Error> {
        self.bound(named(API_VERSION, "RoleBinding", name), role)
    }

    /// The ClusterRoleBinding that grants them a ClusterRole.
    pub fn cluster_role_binding(&self, name: &str, cluster_role: &str) -> Result<Value, Error> {
        self.bound(named(API_VERSION, "ClusterRoleBinding", name), RoleRef::ClusterRole(cluster_role))
    }

    fn bound(&self, mut binding: Value, role: RoleRef) -> Result<Value, Error> {
        let reference = |kind: &str, name: &str| json!({"apiGroup": GROUP, "kind": kind, "name": name});
        let users = self.users.iter().map(|name| Ok(reference("User", name)));
        let groups = self.groups.iter().map(|name| Ok(reference("Group", name)));
        let accounts = self.service_accounts.iter().map(|given| match given.split(':').collect::<Vec<_>>()[..] {
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
                Ok(json!({"kind": "ServiceAccount", "namespace": namespace, "name": name}))
            }
            _ => Err(Error::new(format!("--serviceaccount {given:?} is not of the form NAMESPACE:NAME"))),
        });
        binding["subjects"] = users.chain(groups).chain(accounts).collect::<Result<_, Error>>()?;
        binding["roleRef"] = match role {
            RoleRef::Role(name) => reference("Role", name),
            RoleRef::ClusterRole(name) => reference("ClusterRole", name),
        };
        Ok(binding)
    }
}
