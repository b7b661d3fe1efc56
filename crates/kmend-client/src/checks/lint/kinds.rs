//! The kinds that lint knows: those built in, and those that its input defines.

use std::collections::HashMap;

use kmend_schema::{Type, builtin, openapi};
use serde_json::Value;

use super::walk::Subject;
use crate::checks::finding::{Finding, Severity};
use crate::json::{entries, text};
use crate::object::resource::{Resource, split_api_version};
use crate::suggestion::nearest;

pub(super) struct Kind {
    pub resource: Resource,
    pub ty: Type,
}

/// Kinds by their names, each with its served versions.
pub(super) struct Kinds(HashMap<String, Vec<Kind>>);

impl Kinds {
    pub(super) fn built_in() -> Kinds {
        let mut kinds = Kinds(HashMap::new());
        for known in builtin::resources() {
            kinds.add(Kind { resource: known.into(), ty: known.ty.clone() });
        }
        kinds
    }

    fn add(&mut self, kind: Kind) {
        self.0.entry(kind.resource.kind.clone()).or_default().push(kind);
    }

    /// Learns from a CustomResourceDefinition that the server has accepted.
    pub(super) fn learn(&mut self, definition: &Value) {
        let spec = &definition["spec"];
        for version in entries(&spec["versions"]).iter().filter(|version| version["served"] == true) {
            let resource = Resource {
                group: text(&spec["group"]).to_owned(),
                version: text(&version["name"]).to_owned(),
                kind: text(&spec["names"]["kind"]).to_owned(),
                plural: text(&spec["names"]["plural"]).to_owned(),
                namespaced: spec["scope"] == "Namespaced",
                verbs: vec!["create".to_owned(), "patch".to_owned()],
                ..Resource::default()
            };
            self.add(Kind { resource, ty: openapi::custom_resource(&version["schema"]["openAPIV3Schema"]) });
        }
    }

    pub(super) fn of(&self, object: &Value) -> Option<&Kind> {
        let (group, version) = split_api_version(text(&object["apiVersion"]));
        let versions = self.0.get(text(&object["kind"]))?;
        versions.iter().find(|kind| kind.resource.group == group && kind.resource.version == version)
    }

    /// Why no cluster serves an object's unknown kind. `None` if a definition that lint lacks may add it.
    pub(super) fn unserved(&self, subject: &Subject) -> Option<Finding> {
        let (api_version, name) = (text(&subject.object["apiVersion"]), text(&subject.object["kind"]));
        let group = split_api_version(api_version).0;
        let namesakes = self.0.get(name).map_or(&[][..], Vec::as_slice);
        let near_group = nearest(group, namesakes.iter().map(|kind| kind.resource.group.as_str()));
        let meant = namesakes.iter().find(|kind| Some(kind.resource.group.as_str()) == near_group);
        // A definition's group must have a dot.
        let is_closed = !group.contains('.') || builtin::resources().iter().any(|known| known.group == group);
        let mut finding = Finding::error("unknown-kind", format!("there is no kind `{name}` in `{api_version}`"));
        if !is_closed && meant?.resource.group != group {
            finding.severity = Severity::Warning;
            finding.message += ", unless a definition adds it";
        }
        let (fix, field) = match meant.or(namesakes.first()) {
            Some(kind) => {
                (format!("write `apiVersion: {}`, whose fields may differ", kind.resource.api_version()), "apiVersion")
            }
            None => match nearest(name, self.0.keys().map(String::as_str)) {
                Some(name) => (format!("did you mean `{name}`?"), "kind"),
                None => ("`kmend api-resources` lists the kinds that there are".to_owned(), "kind"),
            },
        };
        Some(finding.with_fix(fix).at(subject.origin.map(|origin| origin.place_of(field))))
    }
}
