//! The types and resources that Kubernetes comes with.

use crate::generated::{resources, types};
use crate::{Resource, Type};

/// The Kubernetes release that the table was generated from.
pub const VERSION: &str = resources::VERSION;

/// Every named type, sorted by name.
pub fn types() -> &'static [&'static Type] {
    &types::ALL
}

/// The type with this OpenAPI name, such as `io.k8s.api.core.v1.PodSpec`.
pub fn named(name: &str) -> Option<&'static Type> {
    types().binary_search_by(|ty| ty.name().cmp(name)).ok().map(|at| types()[at])
}

/// The type of the objects with this `apiVersion` and `kind`.
///
/// ```
/// let deployment = kmend_schema::builtin::kind("apps/v1", "Deployment").unwrap();
/// assert!(deployment.field("spec").is_some());
/// ```
pub fn kind(api_version: &str, kind: &str) -> Option<&'static Type> {
    let found = types::KINDS.binary_search_by_key(&(kind, api_version), |&(kind, version, _)| (kind, version));
    found.ok().map(|at| types::KINDS[at].2)
}

/// Every `apiVersion` and `kind` that has a type, lists and options among them.
pub fn kinds() -> impl Iterator<Item = (&'static str, &'static str, &'static Type)> {
    types::KINDS.iter().map(|&(kind, api_version, ty)| (api_version, kind, ty))
}

/// The type of every object's `metadata`.
pub fn object_meta() -> &'static Type {
    &types::META_V1_OBJECT_META
}

/// Every resource, with groups and versions in discovery's order of preference.
pub fn resources() -> &'static [Resource] {
    &resources::ALL
}
