//! What discovery says of a built-in resource.

use crate::{Gate, Type};

/// A built-in resource in one version, such as `deployments` in `apps/v1`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Resource {
    /// The API group; empty for the core group.
    pub group: &'static str,
    /// The version within the group.
    pub version: &'static str,
    /// The group and version, as in an object's `apiVersion`.
    pub api_version: &'static str,
    /// The kind of its objects.
    pub kind: &'static str,
    /// Its name in URLs.
    pub plural: &'static str,
    /// Its singular name.
    pub singular: &'static str,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// Short names, such as `deploy`.
    pub short_names: &'static [&'static str],
    /// Categories, such as `all`.
    pub categories: &'static [&'static str],
    /// The verbs that it answers.
    pub verbs: &'static [&'static str],
    /// The hash of the version in which it is stored; empty if it is not stored.
    pub storage_version_hash: &'static str,
    /// Its subresources.
    pub subresources: &'static [Subresource],
    /// The type of its objects.
    pub ty: &'static Type,
    /// The gate without which it is not served.
    pub gate: Option<Gate>,
}

/// A part of an object with a URL of its own, such as `status` or `scale`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Subresource {
    /// The last segment of its URL.
    pub name: &'static str,
    /// The group of what it carries, if that differs from its resource's; else empty.
    pub group: &'static str,
    /// The version of what it carries, if that differs from its resource's; else empty.
    pub version: &'static str,
    /// The kind of what it carries.
    pub kind: &'static str,
    /// The verbs that it answers.
    pub verbs: &'static [&'static str],
}
