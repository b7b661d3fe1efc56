//! The name under which a store keeps an object.

use std::sync::Arc;

/// The resource of CustomResourceDefinitions, each of which is named after the resource that it defines.
pub(crate) const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";

/// Names an object. Keys sort as the real server lists: by resource, then by the bytes of `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    /// The plural name with its group: `pods`, `deployments.apps`.
    pub(crate) resource: Arc<str>,
    /// `namespace/name`; the namespace of a cluster-wide object is empty.
    pub(crate) path: Arc<str>,
}

impl Key {
    pub(crate) fn new(resource: impl Into<Arc<str>>, namespace: &str, name: &str) -> Key {
        Key { resource: resource.into(), path: [namespace, "/", name].concat().into() }
    }

    pub(crate) fn namespace(&self) -> &str {
        self.path.split_once('/').map_or("", |(namespace, _)| namespace)
    }

    pub(crate) fn name(&self) -> &str {
        self.path.split_once('/').map_or("", |(_, name)| name)
    }

    /// The paths that a listing lies strictly between.
    pub(crate) fn bounds(namespace: &str, after: Option<&Key>) -> (String, String) {
        let (low, high) = match namespace {
            "" => (String::new(), char::MAX.to_string()),
            // `0` is the character after `/`.
            namespace => (format!("{namespace}/"), format!("{namespace}0")),
        };
        (after.map(|key| key.path.to_string()).filter(|after| *after > low).unwrap_or(low), high)
    }
}
