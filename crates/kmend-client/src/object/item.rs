//! An object with its resource, its address and its place in a file, like kubectl's `resource.Info`.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::resource::{Resource, is_segment};
use crate::error::Error;
use crate::json::text;
use crate::secret::{self, Values};
use crate::source::Origin;

/// An object with its address: as a file has it, or as the cluster does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// Its resource.
    pub resource: Arc<Resource>,
    /// Its namespace; empty if the resource has none.
    pub namespace: String,
    /// Its name; empty if the cluster is to generate one.
    pub name: String,
    /// The object. Null if it was only named, and is not yet fetched.
    pub object: Value,
    /// Where in a file it was written or named.
    pub origin: Option<Origin>,
}

impl Item {
    /// An item at the address that the object's metadata gives.
    pub(crate) fn new(resource: Arc<Resource>, object: Value) -> Item {
        let [namespace, name] = ["namespace", "name"].map(|key| text(&object["metadata"][key]).to_owned());
        Item { resource, namespace, name, object, origin: None }
    }

    /// Its URL. A name that would lead to another URL is an error.
    pub fn path(&self) -> Result<String, Error> {
        if self.name.is_empty() {
            let error = Error::new(format!("this {} has no name", self.resource.kind));
            return Err(self.point_at(error, "metadata").with_hint("set metadata.name"));
        }
        self.check_segment("name", &self.name)?;
        Ok(self.collection_path()? + "/" + &self.name)
    }

    /// The URL of one of its subresources, or its own.
    pub(crate) fn subresource_path(&self, subresource: Option<&str>) -> Result<String, Error> {
        match subresource.filter(|name| !name.is_empty()) {
            Some(name) => self.check_segment("subresource", name).and(self.path()).map(|path| path + "/" + name),
            None => self.path(),
        }
    }

    /// The URL at which it is created.
    pub fn collection_path(&self) -> Result<String, Error> {
        self.check_segment("namespace", &self.namespace)?;
        Ok(self.resource.collection_path(&self.namespace))
    }

    pub(crate) fn is_definition(&self) -> bool {
        self.resource.group == "apiextensions.k8s.io" && self.resource.kind == "CustomResourceDefinition"
    }

    /// Makes `error` point at a field in the item's file, or at the nearest thing there.
    pub(crate) fn point_at(&self, error: Error, field: &str) -> Error {
        error.with_place(self.origin.as_ref().map(|origin| origin.place_of(field)))
    }

    /// An error in a merge's own words, which may quote this object or the `others` that went into the merge.
    pub(crate) fn merge_error(&self, message: impl fmt::Display, others: &[&Value]) -> Error {
        let versions = [&self.object].into_iter().chain(others.iter().copied());
        let values = if secret::is_secret(&self.object) { Values::of(versions) } else { Values::default() };
        Error::new(message).masked(&values)
    }

    fn check_segment(&self, what: &str, segment: &str) -> Result<(), Error> {
        if !segment.is_empty() && !is_segment(segment) {
            let error =
                Error::new(format!("invalid {what} {segment:?}: may not be '.' or '..', or contain '/' or '%'"));
            return Err(self.point_at(error, &format!("metadata.{what}")));
        }
        Ok(())
    }
}

/// As kubectl names it: `deployment.apps/web`.
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.resource.label(), self.name)
    }
}
