//! What a change of a role or a binding allows and forbids, however its rules are written.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use kmend_manifest::to_json;
use serde_json::{Value, json};

use crate::json::{entries, text};
use crate::object::resource::Resource;

/// A rule allows the product of its lists. Where that of a role is larger than this, its rules are compared whole.
const MOST_PERMITS: usize = 100_000;

/// Verbs on resources, or all that a role allows.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Right {
    /// Who has it, such as `ServiceAccount ci/deployer`. Empty if that is the role itself.
    pub subject: String,
    /// The role that it stands for and where that holds, such as `ClusterRole view, in shop`. Empty if it has verbs.
    pub role: String,
    /// The verbs.
    pub verbs: Vec<String>,
    /// The resources, such as `deployments.apps/scale`, or the URLs.
    pub resources: Vec<String>,
    /// The only objects that it is for. Empty if it is for all.
    pub names: Vec<String>,
}

impl Right {
    pub(super) fn sentence(&self, verb: &str) -> String {
        let Right { subject, role, verbs, resources, names } = self;
        let named = if names.is_empty() { String::new() } else { format!(" named {}", names.join(", ")) };
        let rule = || format!("{} on {}{named}", verbs.join(", "), resources.join(", "));
        format!("{subject} {verb} {}", if role.is_empty() { rule() } else { role.clone() }).trim_start().to_owned()
    }

    pub(super) fn to_value(&self) -> Value {
        let Right { subject, role, verbs, resources, names } = self;
        json!({"subject": subject, "role": role, "verbs": verbs, "resources": resources, "names": names})
    }

    /// Whether it is a way to further rights.
    fn is_far_reaching(&self) -> bool {
        let resources = ["secrets", "pods/exec", "nodes/proxy", "serviceaccounts/token"];
        self.verbs.iter().any(|verb| ["*", "bind", "escalate", "impersonate"].contains(&verb.as_str()))
            || self.resources.iter().any(|one| one.starts_with('*') || resources.contains(&one.as_str()))
    }
}

/// The field in which an object of this resource gives rights, if it is a role or a binding.
pub(super) fn field(resource: &Resource) -> Option<&'static str> {
    match resource.kind.as_str() {
        _ if resource.group != "rbac.authorization.k8s.io" => None,
        "Role" | "ClusterRole" => Some("rules"),
        "RoleBinding" | "ClusterRoleBinding" => Some("subjects"),
        _ => None,
    }
}

/// The rights that are gained, and those that are lost. `before` is null for a new object.
pub(super) fn compare(resource: &Resource, before: &Value, after: &Value) -> (Vec<Right>, Vec<Right>) {
    let beyond = match field(resource) {
        Some("rules") => role_beyond,
        Some(_) => binding_beyond,
        None => return Default::default(),
    };
    (beyond(after, before), beyond(before, after))
}

fn binding_beyond(binding: &Value, other: &Value) -> Vec<Right> {
    grants(binding).difference(&grants(other)).cloned().collect()
}

fn grants(binding: &Value) -> BTreeSet<Right> {
    let (namespace, role) = (text(&binding["metadata"]["namespace"]), &binding["roleRef"]);
    let scope = if namespace.is_empty() { "cluster-wide".to_owned() } else { format!("in {namespace}") };
    let role = format!("{} {}, {scope}", text(&role["kind"]), text(&role["name"]));
    let grant = |subject: &Value| {
        let subject = match ["kind", "namespace", "name"].map(|key| text(&subject[key])) {
            ["ServiceAccount", "", name] => format!("ServiceAccount {namespace}/{name}"),
            ["ServiceAccount", own, name] => format!("ServiceAccount {own}/{name}"),
            [kind, _, name] => format!("{kind} {name}"),
        };
        Right { subject, role: role.clone(), ..Right::default() }
    };
    entries(&binding["subjects"]).iter().map(grant).collect()
}

fn role_beyond(role: &Value, other: &Value) -> Vec<Right> {
    let mut rights = rules_beyond(entries(&role["rules"]), entries(&other["rules"]));
    rights.sort_by_key(|right| !right.is_far_reaching());
    rights.extend(aggregations(role).difference(&aggregations(other)).cloned());
    rights
}

/// The roles whose rules a ClusterRole gathers, and those that gather its own by the customary labels.
fn aggregations(role: &Value) -> BTreeSet<Right> {
    let gathered = entries(&role["aggregationRule"]["clusterRoleSelectors"]).iter().map(|selector| Right {
        role: format!("the rules of each ClusterRole that matches {}", to_json(selector)),
        ..Right::default()
    });
    let labels = role["metadata"]["labels"].as_object().filter(|_| role["kind"] == "ClusterRole");
    let gatherers = labels.into_iter().flatten().filter(|(_, value)| *value == "true").filter_map(|(label, _)| {
        let subject = match label.strip_prefix("rbac.authorization.k8s.io/aggregate-to-") {
            Some(name) => format!("ClusterRole {name}"),
            None => label.contains("aggregate-to-").then(|| format!("each ClusterRole that selects {label}"))?,
        };
        Some(Right { subject, role: "this role's rules, by aggregation".into(), ..Right::default() })
    });
    gathered.chain(gatherers).collect()
}

/// One verb on one resource or URL.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Permit<'r> {
    /// `None` for a URL.
    group: Option<&'r str>,
    resource: &'r str,
    name: Option<&'r str>,
    verb: &'r str,
}

fn words<'r>(rule: &'r Value, key: &str) -> impl Iterator<Item = &'r str> + Clone + use<'r> {
    entries(&rule[key]).iter().map(text)
}

fn permits(rule: &Value) -> Vec<Permit<'_>> {
    let mut names: Vec<_> = words(rule, "resourceNames").map(Some).collect();
    names.extend(names.is_empty().then_some(None));
    let mut all = Vec::new();
    for verb in words(rule, "verbs") {
        all.extend(words(rule, "nonResourceURLs").map(|resource| Permit { group: None, resource, name: None, verb }));
        for group in words(rule, "apiGroups").map(Some) {
            for resource in words(rule, "resources") {
                all.extend(names.iter().map(|&name| Permit { group, resource, name, verb }));
            }
        }
    }
    all
}

fn size(rule: &Value) -> usize {
    let lists = ["verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"];
    lists.iter().map(|list| entries(&rule[list]).len().max(1)).fold(1, usize::saturating_mul)
}

/// Whether the permits allow all that this one does, as the RBAC authorizer matches them.
fn covers(held: &HashSet<Permit>, permit: Permit) -> bool {
    let resource = permit.resource;
    let (groups, mut resources) = match permit.group {
        Some(group) => {
            let of_any = resource.split_once('/').map(|(_, subresource)| format!("*/{subresource}"));
            ([Some(group), Some("*")], Vec::from_iter(of_any))
        }
        None => {
            let ends = resource.char_indices().map(|(at, c)| at + c.len_utf8()).take(256);
            ([None, None], ends.map(|end| format!("{}*", &resource[..end])).collect())
        }
    };
    resources.extend([resource.to_owned(), "*".to_owned()]);
    let is_held = |group, resource| {
        let for_name =
            |name| [permit.verb, "*"].iter().any(|verb| held.contains(&Permit { group, resource, name, verb }));
        for_name(permit.name) || for_name(None)
    };
    groups.into_iter().any(|group| resources.iter().any(|resource| is_held(group, resource)))
}

/// What `rules` allow and `others` do not. Resources that get the same verbs for the same names share a right.
fn rules_beyond(rules: &[Value], others: &[Value]) -> Vec<Right> {
    let same: HashSet<_> = others.iter().collect();
    let rules: Vec<_> = rules.iter().filter(|rule| !same.contains(rule)).collect();
    if rules.iter().copied().chain(others).map(size).fold(0, usize::saturating_add) > MOST_PERMITS {
        return rules.into_iter().map(whole).collect();
    }
    let held: HashSet<_> = others.iter().flat_map(permits).collect();
    let mut verbs: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for permit in rules.into_iter().flat_map(permits).filter(|&permit| !covers(&held, permit)) {
        verbs.entry((permit.group, permit.resource, permit.name)).or_default().insert(permit.verb);
    }
    let mut names: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((group, resource, name), verbs) in verbs {
        names.entry((group, resource, name.is_some(), verbs)).or_default().extend(name);
    }
    let mut resources: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((group, resource, _, verbs), names) in names {
        resources.entry((verbs, names)).or_default().push(spelt(group, resource));
    }
    let right = |((verbs, names), resources): ((BTreeSet<&str>, Vec<&str>), _)| Right {
        verbs: verbs.into_iter().map(str::to_owned).collect(),
        names: names.into_iter().map(str::to_owned).collect(),
        resources,
        ..Right::default()
    };
    resources.into_iter().map(right).collect()
}

fn whole(rule: &Value) -> Right {
    Right { role: format!("the rule {}", to_json(rule)), ..Right::default() }
}

/// A resource as `kubectl describe` spells it.
fn spelt(group: Option<&str>, resource: &str) -> String {
    match (group, resource.split_once('/')) {
        (Some(""), _) if resource == "*" => "* of the core group".to_owned(),
        (None | Some(""), _) => resource.to_owned(),
        (Some(group), Some((resource, subresource))) => format!("{resource}.{group}/{subresource}"),
        (Some(group), None) => format!("{resource}.{group}"),
    }
}
