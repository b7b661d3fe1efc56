//! What a request is for.

use std::borrow::Cow;

use kmend_merge::tree::Value;
use kmend_schema::{Release, Type};

use super::Served;
use crate::crd::Version;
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

/// The kind of object that a URL takes: the resource's own, or a subresource's, such as `Scale`.
#[derive(Clone, Copy)]
pub(crate) struct Carried<'a> {
    pub(crate) api_version: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) ty: &'a Type,
    pub(crate) release: &'a Release,
    pub(crate) custom: Option<&'a Version>,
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

    pub(crate) fn carried(&self) -> Carried<'_> {
        let (served, release) = (&self.served, &self.served.release);
        let (api_version, kind) = match self.subresource.as_str() {
            "scale" => ("autoscaling/v1", "Scale"),
            "binding" => ("v1", "Binding"),
            "eviction" => ("policy/v1", "Eviction"),
            "token" => ("authentication.k8s.io/v1", "TokenRequest"),
            _ => {
                let custom = served.as_custom().map(|(_, version)| version);
                return Carried {
                    api_version: served.api_version(),
                    kind: served.kind().name,
                    ty: served.ty(),
                    release,
                    custom,
                };
            }
        };
        Carried { api_version, kind, ty: release.kind(api_version, kind).unwrap_or(Type::any()), release, custom: None }
    }

    /// Whether the URL takes objects of the resource's own kind.
    pub(crate) fn carries_its_own_kind(&self) -> bool {
        !matches!(
            self.subresource.as_str(),
            "scale" | "binding" | "eviction" | "token" | "attach" | "exec" | "portforward" | "proxy"
        )
    }

    /// A copy of the object that the URL carries, from its internal form into that of the request.
    pub(crate) fn external(&self, object: &Value) -> Value {
        match self.carries_its_own_kind() {
            true => self.served.to_external(Cow::Borrowed(object)).into_owned(),
            false => object.clone(),
        }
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
