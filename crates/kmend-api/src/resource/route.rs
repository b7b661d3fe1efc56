//! The parts of a resource's URL.

use super::Served;
use crate::check::names;
use crate::message::Status;
use crate::quote::Quoted;
use crate::store::Key;

/// A URL under `/api` or `/apis`, taken apart. What it lacks is empty.
pub(crate) struct Route<'a> {
    pub(crate) group: &'a str,
    pub(crate) version: &'a str,
    pub(crate) plural: &'a str,
    namespace: &'a str,
    name: &'a str,
    subresource: &'a str,
}

/// What a request is for. What it does not name is empty.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) served: Served,
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) subresource: String,
}

impl<'a> Route<'a> {
    pub(crate) fn parse(path: &'a str) -> Option<Route<'a>> {
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (group, version, rest) = match &segments[..] {
            ["api", version, rest @ ..] => ("", *version, rest),
            ["apis", group, version, rest @ ..] => (*group, *version, rest),
            _ => return None,
        };
        // `/api/v1/watch/pods` is the older form of a watch.
        let rest = rest.strip_prefix(&["watch"]).unwrap_or(rest);
        let (namespace, rest) = match rest {
            ["namespaces", _, "status" | "finalize"] if group.is_empty() => ("", rest),
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            _ => ("", rest),
        };
        let (plural, name, subresource) = match *rest {
            [plural] => (plural, "", ""),
            [plural, name] => (plural, name, ""),
            [plural, name, subresource] | [plural, name, subresource @ "proxy", ..] => (plural, name, subresource),
            _ => return None,
        };
        Some(Route { group, version, plural, namespace, name, subresource })
    }

    /// The target, if the resource has a URL of this form.
    pub(crate) fn within(&self, served: Served) -> Result<Target, Status> {
        let fits = if served.is_namespaced() {
            self.name.is_empty() || !self.namespace.is_empty()
        } else {
            self.namespace.is_empty()
        };
        if !fits || served.verbs(self.subresource).is_none() {
            return Err(Status::no_such_path());
        }
        if let Some(problem) = names::path_segment(self.name).first() {
            return Err(Status::bad_request(format!("Name parameter invalid: {}: {problem}", Quoted(self.name))));
        }
        let [namespace, name, subresource] = [self.namespace, self.name, self.subresource].map(str::to_owned);
        Ok(Target { served, namespace, name, subresource })
    }
}

impl Target {
    /// An object in the store.
    pub(crate) fn stored(served: Served, key: &Key) -> Target {
        Target { served, namespace: key.namespace().into(), name: key.name().into(), subresource: String::new() }
    }

    pub(crate) fn key(&self) -> Key {
        Key::new(self.served.shelf.clone(), &self.namespace, &self.name)
    }

    pub(crate) fn not_found(&self) -> Status {
        Status::not_found(self.served.stored_resource(), &self.name)
    }

    pub(crate) fn conflict(&self, cause: impl std::fmt::Display) -> Status {
        Status::conflict(self.served.stored_resource(), &self.name, cause)
    }
}
