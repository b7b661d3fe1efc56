//! The kinds that lint knows: those built in, and those that its input defines.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use kmend_schema::{Release, Type, builtin, openapi};
use serde_json::Value;

use super::optional;
use super::unknown::is_unknown;
use super::walk::Subject;
use crate::checks::finding::{Finding, Severity};
use crate::json::{entries, text};
use crate::object::resource::{Resource, split_api_version};
use crate::suggestion::{folded, nearest};

pub(super) struct Kind {
    pub resource: Resource,
    pub ty: Type,
}

/// Kinds by their names, each with its served versions.
#[derive(Clone, Default)]
pub(super) struct Kinds<'a> {
    release: Release,
    served: HashMap<String, Vec<Rc<Kind>>>,
    /// The definitions behind the custom ones, by group and kind.
    definitions: HashMap<(&'a str, &'a str), &'a Value>,
    /// The kinds that each group is known to have, whether or not any object is of them.
    heard_of: Rc<HashMap<&'a str, BTreeSet<&'a str>>>,
}

impl<'a> Kinds<'a> {
    pub(super) fn built_in(release: Release) -> Kinds<'a> {
        let mut kinds = Kinds { release, ..Kinds::default() };
        for known in release.resources() {
            kinds.add(Kind { resource: Resource::from(known).under(release), ty: known.ty.clone() });
        }
        kinds
    }

    fn add(&mut self, kind: Kind) {
        self.served.entry(kind.resource.kind.clone()).or_default().push(Rc::new(kind));
    }

    /// Notes the names of definitions, without reading their schemas.
    pub(super) fn hear_of(&mut self, definitions: &[&'a Value]) {
        let groups = Rc::make_mut(&mut self.heard_of);
        for (group, kind) in definitions.iter().map(|definition| defined_by(definition)) {
            groups.entry(group).or_default().insert(kind);
        }
    }

    /// The definition that it has learnt for the same group and kind.
    pub(super) fn definition_like(&self, definition: &'a Value) -> Option<&'a Value> {
        self.definitions.get(&defined_by(definition)).copied()
    }

    pub(super) fn forget(&mut self, definition: &'a Value) {
        let (group, kind) = defined_by(definition);
        self.definitions.remove(&(group, kind));
        self.served.entry(kind.to_owned()).or_default().retain(|kind| kind.resource.group != group);
    }

    /// Learns from a CustomResourceDefinition that the server has accepted.
    pub(super) fn learn(&mut self, definition: &'a Value) {
        self.definitions.insert(defined_by(definition), definition);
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
        let versions = self.served.get(text(&object["kind"]))?;
        versions.iter().find(|kind| kind.resource.group == group && kind.resource.version == version).map(Rc::as_ref)
    }

    /// Why no cluster serves an object's unknown kind. `None` if a definition that lint lacks may add it.
    pub(super) fn unserved(&self, subject: &Subject) -> Option<Finding> {
        let (api_version, name) = (text(&subject.object["apiVersion"]), text(&subject.object["kind"]));
        let group = split_api_version(api_version).0;
        if is_unknown(api_version) || is_unknown(name) {
            return None;
        }
        let mut finding = Finding::error("unknown-kind", format!("there is no kind `{name}` in `{api_version}`"));
        let place = |field| subject.origin.map(|origin| origin.place_of(field));
        if optional::can_be_turned_on(self.release, api_version, name) {
            let message = format!("only a cluster that has turned on `{api_version}` serves a {name} in it");
            let usual = self.served.get(name).and_then(|kinds| kinds.first()).map(|kind| kind.resource.api_version());
            let fix = usual.map(|usual| format!("write `apiVersion: {usual}`, whose fields may differ"));
            return Some(Finding { fix, ..Finding::warning("unknown-kind", message).at(place("apiVersion")) });
        }
        let siblings = self.heard_of.get(group).filter(|siblings| !siblings.contains(name));
        if let Some(meant) = siblings.into_iter().flatten().find(|meant| is_misspelling(name, meant)) {
            return Some(finding.with_fix(format!("did you mean `{meant}`?")).at(place("kind")));
        }
        let namesakes = self.served.get(name).map_or(&[][..], Vec::as_slice);
        let near_group = nearest(group, namesakes.iter().map(|kind| kind.resource.group.as_str()));
        let meant = namesakes.iter().find(|kind| Some(kind.resource.group.as_str()) == near_group);
        // A definition's group must have a dot.
        let is_closed = !group.contains('.') || builtin::resources().iter().any(|known| known.group == group);
        if !is_closed && meant?.resource.group != group {
            finding.severity = Severity::Warning;
            finding.message += ", unless a definition adds it";
        }
        let (fix, field) = match meant.or(namesakes.first()) {
            Some(kind) => {
                (format!("write `apiVersion: {}`, whose fields may differ", kind.resource.api_version()), "apiVersion")
            }
            None => match nearest(name, self.served.keys().map(String::as_str)) {
                Some(name) => (format!("did you mean `{name}`?"), "kind"),
                None => ("`kmend api-resources` lists the kinds that there are".to_owned(), "kind"),
            },
        };
        Some(finding.with_fix(fix).at(place(field)))
    }
}

/// The group and the kind that a definition adds.
pub(super) fn defined_by(definition: &Value) -> (&str, &str) {
    (text(&definition["spec"]["group"]), text(&definition["spec"]["names"]["kind"]))
}

/// A group may have kinds whose definitions lint lacks, and those that are near, as `TCPRoute` and `TLSRoute`, differ
/// in their capitals.
fn is_misspelling(written: &str, meant: &str) -> bool {
    let initials = |name: &str| name.replace(|c: char| c.is_ascii_lowercase(), "");
    let most = if meant.len() < 10 { 1 } else { 2 };
    folded(written) == folded(meant)
        || initials(written) == initials(meant) && strsim::osa_distance(written, meant) <= most
}
