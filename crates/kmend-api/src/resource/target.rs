//! What a request is for.

use super::Served;
use crate::go::Quoted;
use crate::request::{Route, Status};
use crate::store::Key;
use crate::validation::names;

/// A resource, and perhaps a namespace, an object and a subresource. What it does not name is empty.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) served: Served,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) subresource: String,
}

impl Target {
    /// What a URL names, if the resource has one of this form.
    pub(crate) fn of(route: &Route, served: Served) -> Result<Target, Status> {
        let Route { namespace, name, subresource, .. } = *route;
        let fits = if served.is_namespaced() { name.is_empty() || !namespace.is_empty() } else { namespace.is_empty() };
        match served.verbs(subresource) {
            None if fits && served.as_custom().is_some() => return Err(Status::not_found(served.resource(), name)),
            Some(_) if fits => {}
            _ => return Err(Status::no_such_path()),
        }
        if let Some(problem) = names::path_segment(name).first() {
            return Err(Status::bad_request(format!("Name parameter invalid: {}: {problem}", Quoted(name))));
        }
        Ok(Target { served, namespace: namespace.into(), name: name.into(), subresource: subresource.into() })
    }

    /// An object in the store.
    pub(crate) fn stored(served: Served, key: &Key) -> Target {
        Target { served, namespace: key.namespace().into(), name: key.name().into(), subresource: String::new() }
    }

    pub(crate) fn key(&self) -> Key {
        Key::new(self.served.group_resource.clone(), &self.namespace, &self.name)
    }

    pub(crate) fn not_found(&self) -> Status {
        Status::not_found(self.served.resource(), &self.name)
    }

    pub(crate) fn conflict(&self, cause: impl std::fmt::Display) -> Status {
        Status::conflict(self.served.resource(), &self.name, cause)
    }
}
