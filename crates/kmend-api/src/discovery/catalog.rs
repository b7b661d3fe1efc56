//! Every group, version and resource that is served, whether built in or custom.

use std::borrow::Cow;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use kmend_schema::{Release, Resource};
use sha2::{Digest, Sha256};

use crate::crd::{Definition, Version, version_rank};

const CUSTOM_VERBS: &[&str] = &["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];
const TERMINATING_VERBS: &[&str] = &["delete", "deletecollection", "get", "list", "watch"];
const PART_VERBS: &[&str] = &["get", "patch", "update"];

pub(crate) struct Group<'a> {
    /// Empty for the core group.
    pub(crate) name: &'a str,
    /// From the most preferred; never empty.
    pub(crate) versions: Vec<GroupVersion<'a>>,
}

pub(crate) struct GroupVersion<'a> {
    pub(crate) group: &'a str,
    pub(crate) version: &'a str,
    /// Never empty.
    pub(crate) resources: Vec<Served<'a>>,
}

/// A resource in one version.
pub(crate) struct Served<'a> {
    pub(crate) kind: &'a str,
    pub(crate) plural: &'a str,
    pub(crate) singular: &'a str,
    pub(crate) namespaced: bool,
    pub(crate) verbs: &'a [&'a str],
    pub(crate) short_names: Vec<&'a str>,
    pub(crate) categories: Vec<&'a str>,
    pub(crate) subresources: Vec<Part<'a>>,
    pub(crate) origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Builtin(&'static Resource),
    Custom(&'a Definition, &'a Version),
}

/// A subresource. `group` and `version` are empty unless it carries a kind from elsewhere.
pub(crate) struct Part<'a> {
    pub(crate) name: &'a str,
    pub(crate) group: &'a str,
    pub(crate) version: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) verbs: &'a [&'a str],
}

/// The groups in discovery's order: the core group, the other built-in ones, and then the rest by name.
pub(crate) fn groups<'a>(release: Release, definitions: &'a [Arc<Definition>], only: Option<&str>) -> Vec<Group<'a>> {
    let mut definitions: Vec<&Definition> = definitions.iter().map(Arc::as_ref).collect();
    definitions.sort_by_key(|definition| (&definition.group, &definition.plural));
    let origins = release.resources().map(Origin::Builtin).chain(definitions.into_iter().flat_map(|definition| {
        let served = definition.versions.iter().filter(|version| version.served);
        served.map(move |version| Origin::Custom(definition, version))
    }));
    let mut groups: Vec<Group> = Vec::new();
    for origin in origins.filter(|origin| only.is_none_or(|name| name == origin.group_version().0)) {
        let (name, version) = origin.group_version();
        let group = find_or_add(&mut groups, |group| group.name == name, Group { name, versions: Vec::new() });
        let empty = GroupVersion { group: name, version, resources: Vec::new() };
        find_or_add(&mut group.versions, |known| known.version == version, empty).resources.push(origin.served());
    }
    for group in &mut groups {
        group.versions.sort_by(|a, b| version_rank(a.version).cmp(&version_rank(b.version)));
    }
    groups
}

fn find_or_add<T>(items: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, new: T) -> &mut T {
    let at = items.iter().rposition(is_wanted).unwrap_or_else(|| {
        items.push(new);
        items.len() - 1
    });
    &mut items[at]
}

/// `apps/v1`, or `v1` for the core group.
pub(crate) fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}

impl GroupVersion<'_> {
    pub(crate) fn api_version(&self) -> String {
        api_version(self.group, self.version)
    }

    /// `/apis/apps/v1`, or `/api/v1`.
    pub(crate) fn path(&self) -> String {
        format!("/{}/{}", if self.group.is_empty() { "api" } else { "apis" }, self.api_version())
    }
}

impl Served<'_> {
    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.origin, Origin::Custom(..))
    }

    /// Changes with the version in which objects are stored.
    pub(crate) fn storage_version_hash(&self) -> Cow<'static, str> {
        match self.origin {
            Origin::Builtin(resource) => resource.storage_version_hash.into(),
            Origin::Custom(Definition { group, storage_version, kind, .. }, _) => {
                BASE64_STANDARD.encode(&Sha256::digest(format!("{group}/{storage_version}/{kind}"))[..8]).into()
            }
        }
    }
}

impl<'a> Origin<'a> {
    fn group_version(self) -> (&'a str, &'a str) {
        match self {
            Origin::Builtin(resource) => (resource.group, resource.version),
            Origin::Custom(definition, version) => (&definition.group, &version.name),
        }
    }

    fn served(self) -> Served<'a> {
        match self {
            Origin::Builtin(resource) => Served {
                kind: resource.kind,
                plural: resource.plural,
                singular: resource.singular,
                namespaced: resource.namespaced,
                verbs: resource.verbs,
                short_names: resource.short_names.to_vec(),
                categories: resource.categories.to_vec(),
                subresources: resource.subresources.iter().map(Part::of).collect(),
                origin: self,
            },
            Origin::Custom(definition, version) => {
                let status = Part { name: "status", group: "", version: "", kind: &definition.kind, verbs: PART_VERBS };
                let scale = Part { name: "scale", group: "autoscaling", version: "v1", kind: "Scale", ..status };
                let parts = [version.has_status.then_some(status), version.scale.is_some().then_some(scale)];
                Served {
                    kind: &definition.kind,
                    plural: &definition.plural,
                    singular: &definition.singular,
                    namespaced: definition.namespaced,
                    verbs: if definition.terminating { TERMINATING_VERBS } else { CUSTOM_VERBS },
                    short_names: definition.short_names.iter().map(String::as_str).collect(),
                    categories: definition.categories.iter().map(String::as_str).collect(),
                    subresources: parts.into_iter().flatten().collect(),
                    origin: self,
                }
            }
        }
    }
}

impl Part<'_> {
    fn of(part: &kmend_schema::Subresource) -> Part<'static> {
        Part { name: part.name, group: part.group, version: part.version, kind: part.kind, verbs: part.verbs }
    }
}
