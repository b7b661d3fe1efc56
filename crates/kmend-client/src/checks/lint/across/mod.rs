//! What shows only between the objects of one build. An object that is merely absent is no finding: a chart, an
//! operator or another repository may bring it.

mod references;
mod repeated;
mod selectors;

use std::collections::HashMap;

use serde_json::Value;

use self::selectors::Workloads;
use super::file::group_kind;
use crate::checks::finding::Finding;
use crate::input::manifest::Manifest;
use crate::json::text;

/// Some objects, by their names and by their Pods' labels.
pub(super) struct Index<'a> {
    /// The namespace of those that name none.
    usual: &'a str,
    /// The objects of the core group, by kind, namespace and name.
    named: HashMap<[&'a str; 3], Vec<&'a Value>>,
    workloads: Workloads<'a>,
}

impl<'a> Index<'a> {
    pub(super) fn of(manifests: &[&'a Manifest], usual: &'a str) -> Index<'a> {
        let mut index = Index { usual, named: HashMap::new(), workloads: Workloads::default() };
        for (position, Manifest { object, .. }) in manifests.iter().enumerate() {
            let namespace = index.namespace_of(object);
            if let ("", kind) = group_kind(object) {
                index.named.entry([kind, namespace, name_of(object)]).or_default().push(object);
            }
            index.workloads.add(object, namespace, position);
        }
        index
    }

    fn namespace_of<'o>(&self, object: &'o Value) -> &'o str
    where
        'a: 'o,
    {
        Some(text(&object["metadata"]["namespace"])).filter(|own| !own.is_empty()).unwrap_or(self.usual)
    }
}

/// Where references lead: into an object's own build, or else, from a folder of plain files, into the other folders.
struct Scope<'a> {
    own: Index<'a>,
    around: Option<&'a Index<'a>>,
}

impl<'a> Scope<'a> {
    /// The object that has this kind, namespace and name, unless there is a doubt about which is meant.
    fn find(&self, address: [&'a str; 3]) -> Option<&'a Value> {
        match &self.own.named.get(&address).or_else(|| self.around?.named.get(&address))?[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

/// What is wrong between a build's objects. `around` has those of all plain files, if the build is a folder of them.
pub(super) fn find(manifests: &[&Manifest], around: Option<&Index>, usual: &str) -> Vec<Finding> {
    let scope = Scope { own: Index::of(manifests, usual), around };
    let mut findings = repeated::find(manifests, &scope.own);
    for (position, manifest) in manifests.iter().enumerate() {
        findings.extend(selectors::selects_nothing(manifest, position, &scope));
        findings.extend(references::broken(manifest, &scope));
    }
    findings
}

fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// The way to the Pod within an object of any kind that has one, such as `spec.template.`, and that Pod.
fn pod_in(object: &Value) -> Option<(&'static str, &Value)> {
    let places = [
        ("spec.template.", &object["spec"]["template"]),
        ("spec.jobTemplate.spec.template.", &object["spec"]["jobTemplate"]["spec"]["template"]),
    ];
    let pod = (group_kind(object) == ("", "Pod")).then_some(("", object));
    pod.or_else(|| places.into_iter().find(|(_, template)| template["spec"]["containers"].is_array()))
}
