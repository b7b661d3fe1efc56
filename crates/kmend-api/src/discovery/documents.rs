//! Discovery's documents, with their fields in the order in which a server writes them.

use std::borrow::Cow;

use kmend_schema::Release;
use serde::Serialize;
use serde_json::{Value, json};

use super::catalog::{Group, GroupVersion, Served};

/// A document that says what it is.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Typed<T> {
    kind: &'static str,
    #[serde(skip_serializing_if = "str::is_empty")]
    api_version: &'static str,
    #[serde(flatten)]
    content: T,
}

/// `/version`.
pub(super) fn version(release: Release) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        major: &'static str,
        minor: String,
        emulation_major: &'static str,
        emulation_minor: String,
        min_compatibility_major: &'static str,
        min_compatibility_minor: String,
        git_version: String,
        git_commit: &'static str,
        git_tree_state: &'static str,
        build_date: &'static str,
        go_version: &'static str,
        compiler: &'static str,
        platform: String,
    }
    let (major, minor) = ("1", release.minor());
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    Version {
        major,
        minor: minor.to_string(),
        emulation_major: major,
        emulation_minor: minor.to_string(),
        min_compatibility_major: major,
        min_compatibility_minor: (minor - 1).to_string(),
        git_version: format!("v{}", release.version()),
        git_commit: "",
        git_tree_state: "",
        build_date: "1970-01-01T00:00:00Z",
        go_version: "",
        compiler: concat!("kmend ", env!("CARGO_PKG_VERSION")),
        platform: format!("{}/{architecture}", std::env::consts::OS),
    }
}

/// `/api`.
pub(super) fn core_versions() -> impl Serialize {
    let content = json!({"versions": ["v1"], "serverAddressByClientCIDRs": []});
    Typed { kind: "APIVersions", api_version: "", content }
}

/// `/apis`.
pub(super) fn group_list<'a>(groups: &[Group<'a>]) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct List<'a> {
        groups: Vec<Versions<'a>>,
    }
    Typed {
        kind: "APIGroupList",
        api_version: "v1",
        content: List { groups: groups.iter().map(Versions::of).collect() },
    }
}

/// `/apis/GROUP`.
pub(super) fn group<'a>(group: &Group<'a>) -> impl Serialize + use<'a> {
    Typed { kind: "APIGroup", api_version: "v1", content: Versions::of(group) }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Versions<'a> {
    name: &'a str,
    versions: Vec<Value>,
    preferred_version: Value,
}

impl<'a> Versions<'a> {
    fn of(group: &Group<'a>) -> Versions<'a> {
        let entry = |version: &GroupVersion| json!({"groupVersion": version.api_version(), "version": version.version});
        let versions: Vec<Value> = group.versions.iter().map(entry).collect();
        Versions { name: group.name, preferred_version: versions.first().cloned().into(), versions }
    }
}

/// `/api/v1` and `/apis/GROUP/VERSION`.
pub(super) fn resource_list<'a>(version: &'a GroupVersion) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct List<'a> {
        group_version: String,
        resources: Vec<Row<'a>>,
    }
    let resources = version.resources.iter().flat_map(Row::all).collect();
    let api_version = if version.group.is_empty() { "" } else { "v1" };
    Typed { kind: "APIResourceList", api_version, content: List { group_version: version.api_version(), resources } }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    name: Cow<'a, str>,
    singular_name: &'a str,
    namespaced: bool,
    #[serde(skip_serializing_if = "str::is_empty")]
    group: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    version: &'a str,
    kind: &'a str,
    verbs: &'a [&'a str],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    short_names: &'a [&'a str],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    categories: &'a [&'a str],
    #[serde(skip_serializing_if = "str::is_empty")]
    storage_version_hash: Cow<'a, str>,
}

impl<'a> Row<'a> {
    /// A resource's row, and those of its subresources.
    fn all(resource: &'a Served) -> impl Iterator<Item = Row<'a>> {
        let own = Row {
            name: resource.plural.into(),
            singular_name: resource.singular,
            namespaced: resource.namespaced,
            kind: resource.kind,
            verbs: resource.verbs,
            short_names: &resource.short_names,
            categories: &resource.categories,
            storage_version_hash: resource.storage_version_hash(),
            ..Row::default()
        };
        std::iter::once(own).chain(resource.subresources.iter().map(|part| Row {
            name: format!("{}/{}", resource.plural, part.name).into(),
            namespaced: resource.namespaced,
            group: part.group,
            version: part.version,
            kind: part.kind,
            verbs: part.verbs,
            ..Row::default()
        }))
    }
}

/// `/api` or `/apis`, with every version's resources in it.
pub(super) fn aggregated<'a>(groups: &'a [Group]) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct List<'a> {
        metadata: Named<'a>,
        items: Vec<Item<'a>>,
    }
    #[derive(Serialize)]
    struct Item<'a> {
        metadata: Named<'a>,
        versions: Vec<Version<'a>>,
    }
    #[derive(Serialize)]
    struct Named<'a> {
        #[serde(skip_serializing_if = "str::is_empty")]
        name: &'a str,
    }
    #[derive(Serialize)]
    struct Version<'a> {
        version: &'a str,
        resources: Vec<Entry<'a>>,
        freshness: &'a str,
    }
    let version = |version: &'a GroupVersion| Version {
        version: version.version,
        resources: version.resources.iter().map(|resource| Entry::of(resource, version)).collect(),
        freshness: "Current",
    };
    let item = |group: &'a Group| Item {
        metadata: Named { name: group.name },
        versions: group.versions.iter().map(version).collect(),
    };
    let content = List { metadata: Named { name: "" }, items: groups.iter().map(item).collect() };
    Typed { kind: "APIGroupDiscoveryList", api_version: "apidiscovery.k8s.io/v2", content }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    resource: &'a str,
    response_kind: Kind<'a>,
    scope: &'a str,
    singular_resource: &'a str,
    verbs: &'a [&'a str],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    short_names: &'a [&'a str],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    categories: &'a [&'a str],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    subresources: Vec<PartEntry<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PartEntry<'a> {
    subresource: &'a str,
    response_kind: Kind<'a>,
    verbs: &'a [&'a str],
}

#[derive(Serialize)]
struct Kind<'a> {
    group: &'a str,
    version: &'a str,
    kind: &'a str,
}

impl<'a> Entry<'a> {
    fn of(resource: &'a Served, within: &'a GroupVersion) -> Entry<'a> {
        // Only a custom resource repeats its own group and version.
        let (group, version) = if resource.is_custom() { (within.group, within.version) } else { ("", "") };
        let parts = resource.subresources.iter().map(|part| {
            let (group, version) = if part.version.is_empty() { (group, version) } else { (part.group, part.version) };
            PartEntry {
                subresource: part.name,
                response_kind: Kind { group, version, kind: part.kind },
                verbs: part.verbs,
            }
        });
        Entry {
            resource: resource.plural,
            response_kind: Kind { group, version, kind: resource.kind },
            scope: if resource.namespaced { "Namespaced" } else { "Cluster" },
            singular_resource: resource.singular,
            verbs: resource.verbs,
            short_names: &resource.short_names,
            categories: &resource.categories,
            subresources: parts.collect(),
        }
    }
}
