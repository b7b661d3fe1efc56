//! A resource with its kind, its names and its URLs, like client-go's RESTMapping.

use std::sync::LazyLock;

use kmend_schema::{Release, Type, openapi};
use serde_json::{Value, json};

use crate::json::{take_entries, text};

/// A resource in one version, such as `deployments` in `apps/v1`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// The API group; empty for the core group.
    pub group: String,
    /// The version within the group.
    pub version: String,
    /// The kind of its objects.
    pub kind: String,
    /// Its name in URLs.
    pub plural: String,
    /// Its singular name.
    pub singular: String,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// Short names, such as `deploy`.
    pub short_names: Vec<String>,
    /// Categories, such as `all`.
    pub categories: Vec<String>,
    /// The verbs that it answers.
    pub verbs: Vec<String>,
    /// The names of its subresources.
    pub subresources: Vec<String>,
    /// The release that serves it, where that is known without asking a cluster.
    pub(crate) release: Option<Release>,
}

impl Resource {
    /// The group and version, as in an object's `apiVersion`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// The URL of its objects in a namespace, or in all of them if `namespace` is empty.
    pub fn collection_path(&self, namespace: &str) -> String {
        let Resource { group, version, plural, .. } = self;
        let root = if group.is_empty() { "/api" } else { "/apis/" };
        if self.namespaced && !namespace.is_empty() {
            [root, group, "/", version, "/namespaces/", namespace, "/", plural].concat()
        } else {
            [root, group, "/", version, "/", plural].concat()
        }
    }

    /// The URL of one object.
    pub fn object_path(&self, namespace: &str, name: &str) -> String {
        self.collection_path(namespace) + "/" + name
    }

    /// The kind as kubectl prints it before a name: `deployment.apps`.
    pub fn label(&self) -> String {
        let kind = self.kind.to_lowercase();
        if self.group.is_empty() { kind } else { kind + "." + &self.group }
    }

    /// The objects in a page of its list, each with the `apiVersion` and `kind` that lists leave out.
    pub(crate) fn objects_in(&self, mut page: Value) -> impl Iterator<Item = Value> {
        take_entries(&mut page, "items").into_iter().map(|mut object| {
            if let Some(fields) = object.as_object_mut() {
                fields.entry("apiVersion").or_insert_with(|| self.api_version().into());
                fields.entry("kind").or_insert_with(|| self.kind.as_str().into());
            }
            object
        })
    }

    /// Its type, if it is a built-in kind. Where the release is not known, the newest that has the kind gives it.
    pub(crate) fn compiled_type(&self) -> Option<&'static Type> {
        let api_version = self.api_version();
        let releases = self.release.as_ref().map_or(Release::ALL, std::slice::from_ref);
        releases.iter().rev().find_map(|release| release.kind(&api_version, &self.kind))
    }

    /// The built-in type of an object in this resource's release. A subresource's object may be of another kind.
    pub(crate) fn type_of(&self, object: &Value) -> Option<&'static Type> {
        Resource { release: self.release, ..Resource::of(object) }.compiled_type()
    }

    /// The same resource, as one of this release.
    pub(crate) fn under(self, release: Release) -> Resource {
        Resource { release: Some(release), ..self }
    }

    /// What an object's resource is likely to be.
    pub(crate) fn of(object: &Value) -> Resource {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
        Resource::guess(api_version, kind)
    }

    /// What a kind's resource is likely to be, where no cluster can be asked.
    pub(crate) fn guess(api_version: &str, kind: &str) -> Resource {
        if let Some(known) = Resource::builtin(api_version, kind) {
            return known;
        }
        let (group, version) = split_api_version(api_version);
        let singular = kind.to_lowercase();
        let (group, version, kind, plural) = (group.into(), version.into(), kind.into(), format!("{singular}s"));
        Resource { group, version, kind, plural, singular, namespaced: true, ..Resource::default() }
    }

    /// The resource in one version of a CustomResourceDefinition's `spec`, as far as its URLs go.
    pub(crate) fn defined_by(spec: &Value, version: &str) -> Resource {
        let [group, kind, plural] = [&spec["group"], &spec["names"]["kind"], &spec["names"]["plural"]].map(text);
        let (group, version, kind, plural) = (group.into(), version.into(), kind.into(), plural.into());
        Resource { group, version, kind, plural, namespaced: spec["scope"] == "Namespaced", ..Resource::default() }
    }

    pub(crate) fn builtin(api_version: &str, kind: &str) -> Option<Resource> {
        Release::NEWEST.resource(api_version, kind).map(Self::from)
    }
}

impl From<&kmend_schema::Resource> for Resource {
    fn from(known: &kmend_schema::Resource) -> Resource {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        Resource {
            group: known.group.into(),
            version: known.version.into(),
            kind: known.kind.into(),
            plural: known.plural.into(),
            singular: known.singular.into(),
            namespaced: known.namespaced,
            short_names: owned(known.short_names),
            categories: owned(known.categories),
            verbs: owned(known.verbs),
            subresources: known.subresources.iter().map(|subresource| subresource.name.to_owned()).collect(),
            release: None,
        }
    }
}

/// The group and the version in an `apiVersion`.
pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// Where a group version is served, without the leading slash: `api/v1`, `apis/apps/v1`.
pub(crate) fn root_of(api_version: &str) -> String {
    format!("{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// Whether a name can stand in a URL without leading to another.
pub(crate) fn is_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}

/// The type of a kind whose definition is not at hand. Only its metadata is known.
pub(crate) fn schemaless() -> &'static Type {
    static TYPE: LazyLock<Type> =
        LazyLock::new(|| openapi::custom_resource(&json!({"x-kubernetes-preserve-unknown-fields": true})));
    &TYPE
}
