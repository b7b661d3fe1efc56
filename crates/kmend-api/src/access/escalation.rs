//! Nobody may grant what they do not hold: the `policybased` storage of roles and bindings in Kubernetes.

use std::collections::{BTreeMap, BTreeSet};

use kmend_merge::tree::Value;

use super::rbac::{GROUP, Grants, role, rules_in};
use super::rule::Rule;
use super::{Attributes, Authorizer, Resource};
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Refusal, Status, User};
use crate::resource::Target;

/// A rule stands for the product of its lists. A refusal names at most so many of the permissions that are lacking.
const MOST_NAMED: usize = 10_000;

impl Authorizer<'_> {
    /// Refuses a role or a binding that would grant more than its writer holds. Any other object passes.
    pub(crate) fn prevent_escalation(
        self,
        user: &User,
        target: &Target,
        new: &Value,
        old: Option<&Value>,
    ) -> Result<(), Status> {
        let (resource, namespace) = (target.served.resource(), target.namespace.as_str());
        if target.served.as_builtin().is_none_or(|builtin| builtin.group != GROUP)
            || self.allows_everything(user)
            || old.is_some_and(|old| is_tidying(new, old))
        {
            return Ok(());
        }
        let may = |verb, resource, name: &str| {
            let resource = Resource { group: GROUP, resource, subresource: "", namespace, name: name.into() };
            self.authorize(&Attributes::resource(user, verb, resource)).map(|decision| decision.allowed)
        };
        let granted = if resource.name.ends_with("bindings") {
            let (kind, name) = (new["roleRef"]["kind"].text(), new["roleRef"]["name"].text());
            let roles = match kind {
                "Role" => "roles",
                "ClusterRole" => "clusterroles",
                _ => return Err(Status::unexplained(format!("unsupported role reference kind: {}", Quoted(kind)))),
            };
            if may("bind", roles, name)? {
                return Ok(());
            }
            if kind == "Role" && namespace.is_empty() {
                return Err(Status::bad_request("Namespace parameter required."));
            }
            if name.is_empty() {
                return Err(Status::bad_request("Name parameter required."));
            }
            // A missing role is named as a binding (case binding-a-role-needs-its-rules-or-bind).
            rules_in(&role(self, kind, namespace, name)?.ok_or_else(|| Status::not_found(resource, name))?)
        } else if may("escalate", resource.name, &target.name)? {
            return Ok(());
        } else {
            rules_in(new)
        };

        let refuse = |cause: String| {
            let status = Status::forbidden(resource, new["metadata"]["name"].text(), cause);
            Err(status.because(Refusal::Escalation))
        };
        let grants = Grants::of(self, user, namespace)?;
        let held: Vec<&Rule> = grants.found.iter().flat_map(|grant| &grant.rules).collect();
        let lacking = lacking(&held, &granted);
        if !lacking.is_empty() {
            return refuse(complaint(user, &lacking, grants.problems(Some(resource.name))));
        }
        let aggregates = |role: &Value| !role["aggregationRule"]["clusterRoleSelectors"].is_blank();
        if (aggregates(new) || old.is_some_and(aggregates)) && !is_cluster_admin(&held) {
            return refuse("must have cluster-admin privileges to use the aggregationRule".to_owned());
        }
        Ok(())
    }
}

/// Whether an update changes no more than the garbage collector would.
pub(crate) fn is_tidying(new: &Value, old: &Value) -> bool {
    let [new, old] = [new, old].map(|object| {
        let mut object = object.clone();
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.retain(|name, _| !matches!(name.as_str(), "finalizers" | "ownerReferences" | "selfLink"));
        }
        object
    });
    new == old
}

fn is_cluster_admin(held: &[&Rule]) -> bool {
    let all = || vec!["*".to_owned()];
    let on_resources = Rule { verbs: all(), api_groups: all(), resources: all(), ..Rule::default() };
    lacking(held, &[on_resources, Rule { verbs: all(), paths: all(), ..Rule::default() }]).is_empty()
}

/// A line for each permission in `granted` that no rule in `held` covers. One resource's verbs share a line.
fn lacking(held: &[&Rule], granted: &[Rule]) -> BTreeSet<String> {
    let mut verbs_of: BTreeMap<(&str, &str, Option<&str>), Vec<&str>> = BTreeMap::new();
    let on_resources = granted.iter().flat_map(|rule| lacking_on_resources(held, rule));
    for (group, resource, name, verb) in on_resources.take(MOST_NAMED) {
        verbs_of.entry((group, resource, name)).or_default().push(verb);
    }
    let resource_lines = verbs_of.into_iter().map(|((group, resource, name), verbs)| {
        let name = name.map(|name| format!(" ResourceNames:[{}],", Quoted(name))).unwrap_or_default();
        let (group, resource, verbs) = (Quoted(group), Quoted(resource), quoted_list(&verbs));
        format!("{{APIGroups:[{group}], Resources:[{resource}],{name} Verbs:{verbs}}}")
    });
    let on_paths = granted
        .iter()
        .flat_map(|rule| rule.paths.iter().flat_map(|path| rule.verbs.iter().map(move |verb| (path, verb))));
    let path_lines = on_paths
        .filter(|(path, verb)| !held.iter().any(|own| own.has_verb(verb) && own.has_path(path) && own.has_name(None)))
        .map(|(path, verb)| format!("{{NonResourceURLs:[{}], Verbs:[{}]}}", Quoted(path), Quoted(verb)));
    resource_lines.chain(path_lines.take(MOST_NAMED)).collect()
}

/// Each group, resource, name and verb of a rule that is not held. The rules that may cover it are narrowed down on
/// the way, and the search ends where one of them covers all that is left.
fn lacking_on_resources<'a>(
    held: &'a [&'a Rule],
    rule: &'a Rule,
) -> impl Iterator<Item = (&'a str, &'a str, Option<&'a str>, &'a str)> {
    let has_resource =
        |own: &Rule, joined: &str| own.has_resource(joined, joined.split_once('/').unwrap_or_default().1);
    let names = move || {
        rule.resource_names.iter().map(|name| Some(name.as_str())).chain(rule.resource_names.is_empty().then_some(None))
    };
    let has_the_rest =
        move |own: &Rule| rule.verbs.iter().all(|verb| own.has_verb(verb)) && names().all(|name| own.has_name(name));
    let broad: Vec<&Rule> = held.iter().copied().filter(|own| has_the_rest(own)).collect();
    let pairs = rule.api_groups.iter().flat_map(|group| rule.resources.iter().map(move |resource| (group, resource)));
    pairs
        .filter(move |(group, resource)| !broad.iter().any(|own| own.has_group(group) && has_resource(own, resource)))
        .flat_map(move |(group, resource)| {
            let fitting: Vec<&Rule> =
                held.iter().copied().filter(|own| own.has_group(group) && has_resource(own, resource)).collect();
            let wanted = rule.verbs.iter().flat_map(move |verb| names().map(move |name| (name, verb.as_str())));
            wanted
                .filter(move |(name, verb)| !fitting.iter().any(|own| own.has_verb(verb) && own.has_name(*name)))
                .map(move |(name, verb)| (group.as_str(), resource.as_str(), name, verb))
        })
}

fn complaint(user: &User, lacking: &BTreeSet<String>, missing: Option<String>) -> String {
    let groups: Vec<&str> = user.groups.iter().map(String::as_str).collect();
    let mut text = format!(
        "user {} (groups={}) is attempting to grant RBAC permissions not currently held:",
        Quoted(&user.name),
        quoted_list(&groups)
    );
    text.extend(lacking.iter().flat_map(|line| ["\n", line]));
    text.extend(missing.map(|line| format!("; resolution errors: [{line}]")));
    text
}

/// As Go's `%q` shows a list.
pub(super) fn quoted_list(words: &[&str]) -> String {
    format!("[{}]", words.iter().map(|word| Quoted(word).to_string()).collect::<Vec<_>>().join(" "))
}
