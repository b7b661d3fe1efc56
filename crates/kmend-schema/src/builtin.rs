//! The types and resources of the newest Kubernetes release. A [`Release`] has those of any other.

use std::sync::LazyLock;

use crate::{Release, Resource, Type, table};

/// The version of [`Release::NEWEST`].
pub const VERSION: &str = "1.37.0";

/// How many named types the releases have between them. Every [`Type::index`] is below this.
pub const COUNT: usize = table::COUNT;

/// Every named type, sorted by name.
pub fn types() -> &'static [&'static Type] {
    static ALL: LazyLock<Vec<&Type>> = LazyLock::new(|| Release::NEWEST.types().collect());
    &ALL
}

/// The type with this OpenAPI name, such as `io.k8s.api.core.v1.PodSpec`.
pub fn named(name: &str) -> Option<&'static Type> {
    Release::NEWEST.named(name)
}

/// The [`Type::index`] of the type with this OpenAPI name, if any release has it.
pub fn index_of(name: &str) -> Option<usize> {
    table::index_of(name)
}

/// The type of the objects with this `apiVersion` and `kind`.
///
/// ```
/// let deployment = kmend_schema::builtin::kind("apps/v1", "Deployment").unwrap();
/// assert!(deployment.field("spec").is_some());
/// ```
pub fn kind(api_version: &str, kind: &str) -> Option<&'static Type> {
    Release::NEWEST.kind(api_version, kind)
}

/// Every `apiVersion` and `kind` that has a type, lists and options among them.
pub fn kinds() -> impl Iterator<Item = (&'static str, &'static str, &'static Type)> {
    Release::NEWEST.kinds()
}

/// The type of every object's `metadata`, which is the same in every release.
pub fn object_meta() -> &'static Type {
    static META: LazyLock<&Type> =
        LazyLock::new(|| named("io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta").unwrap_or(Type::any()));
    &META
}

/// Every resource, with groups and versions in discovery's order of preference.
pub fn resources() -> &'static [Resource] {
    table::resources(Release::NEWEST.minor())
}
