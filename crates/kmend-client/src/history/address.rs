//! Which object or collection a URL is about.

use crate::object::resource::Resource;

/// A resource's URL, taken apart. What it lacks is empty.
#[derive(Clone, Copy)]
pub(super) struct Address<'a> {
    pub(super) group: &'a str,
    pub(super) version: &'a str,
    pub(super) namespace: &'a str,
    pub(super) plural: &'a str,
    pub(super) name: &'a str,
    pub(super) subresource: &'a str,
}

impl<'a> Address<'a> {
    pub(super) fn of(path: &'a str) -> Option<Address<'a>> {
        let (group, rest) = match path.strip_prefix("/api/") {
            Some(rest) => ("", rest),
            None => path.strip_prefix("/apis/")?.split_once('/')?,
        };
        let (version, rest) = rest.split_once('/')?;
        let within = rest.strip_prefix("namespaces/").and_then(|rest| rest.split_once('/'));
        let is_subresource = |rest: &str| group.is_empty() && matches!(rest, "status" | "finalize");
        let (namespace, rest) = within.filter(|(_, rest)| !is_subresource(rest)).unwrap_or(("", rest));
        let mut parts = rest.splitn(3, '/');
        let [plural, name, subresource] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        Some(Address { group, version, namespace, plural, name, subresource })
    }

    /// The resource, as far as the URL tells.
    pub(super) fn resource(&self, kind: &str) -> Resource {
        let [group, version, plural, kind] = [self.group, self.version, self.plural, kind].map(str::to_owned);
        Resource { group, version, plural, kind, namespaced: !self.namespace.is_empty(), ..Resource::default() }
    }

    /// The URL of the object itself, without the subresource.
    pub(super) fn object_path(&self) -> String {
        self.resource("").object_path(self.namespace, self.name)
    }

    pub(super) fn is_of_secrets(&self) -> bool {
        (self.group, self.plural) == ("", "secrets")
    }

    /// Whether reading or writing it is answered with the whole object.
    pub(super) fn gives_the_object(&self) -> bool {
        matches!(self.subresource, "" | "status" | "approval" | "ephemeralcontainers" | "finalize" | "resize")
    }
}
