//! The types of kinds: from the static table on kmend's own write path, else from the cluster's OpenAPI.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kmend_api::{Method, Request};
use kmend_schema::{Type, openapi};
use serde_json::Value;

use super::{Session, lock};
use crate::error::Error;
use crate::json::entries;
use crate::object::resource::{Resource, root_of};

const INDEX: &str = "/openapi/v3";

/// An OpenAPI document, if there is one, or why it cannot be had.
type Document = Result<Option<Arc<Value>>, Error>;

/// The OpenAPI documents that a session has asked for, each of them once.
#[derive(Default)]
pub(super) struct Schemas {
    index: Mutex<Option<Result<Value, Error>>>,
    documents: Mutex<HashMap<String, Document>>,
    types: Mutex<HashMap<(String, String), Option<Type>>>,
}

impl Session<'_> {
    /// The cluster's OpenAPI v3 document for a group version, if it has one.
    pub(crate) fn openapi(&self, api_version: &str) -> Document {
        let read = || match self.openapi_url(api_version)? {
            Some(url) => Ok(self.find(Request::from_url(Method::Get, &url))?.map(Arc::new)),
            None => Ok(None),
        };
        lock(&self.schemas.documents).entry(api_version.to_owned()).or_insert_with(read).clone()
    }

    /// As [`Session::openapi`], for a merge. Like kubectl's, that goes on without a document that is refused.
    fn openapi_if_given(&self, api_version: &str) -> Document {
        self.openapi(api_version).or_else(|error| {
            let code = error.status().map(|status| status.code).ok_or(error)?;
            self.warn(&format!(
                "the cluster answers {code} for its OpenAPI, so the types of Kubernetes {} are used",
                self.release().version()
            ));
            Ok(None)
        })
    }

    /// The type of a resource's objects, built-in or custom. `None` if the cluster does not describe it.
    pub(crate) fn type_of(&self, resource: &Resource) -> Result<Option<Type>, Error> {
        let api_version = resource.api_version();
        let built_in = || self.release().kind(&resource.api_version(), &resource.kind).cloned();
        if let Some(known) = self.cluster().capabilities().has_built_in_types.then(built_in).flatten() {
            return Ok(Some(known));
        }
        let mut types = lock(&self.schemas.types);
        let key = (api_version, resource.kind.clone());
        if let Some(known) = types.get(&key) {
            return Ok(known.clone());
        }
        // Everybody may read OpenAPI, and few may read a definition.
        let defined = self.cluster().capabilities().has_built_in_types.then(|| self.defined_type(resource));
        let described = match defined.filter(|defined| !defined.as_ref().is_err_and(|error| error.has_code(403))) {
            Some(defined) => defined?,
            None => self.openapi_if_given(&key.0)?.and_then(|document| openapi::kind(&document, &key.0, &key.1)),
        };
        Ok(types.entry(key).or_insert(described.or_else(built_in)).clone())
    }

    /// The type by which strategic patches are made for a resource. `None` if it takes none, as a custom resource.
    pub(crate) fn strategic_type(&self, resource: &Resource) -> Result<Option<Type>, Error> {
        let api_version = resource.api_version();
        let takes_them = resource.compiled_type().is_some()
            || !self.cluster().capabilities().has_built_in_types
                && self.openapi_if_given(&api_version)?.is_some_and(|document| {
                    let patch = &document["paths"][resource.object_path("{namespace}", "{name}")]["patch"];
                    patch["requestBody"]["content"].get(kmend_api::PatchType::Strategic.media_type()).is_some()
                });
        if takes_them { self.type_of(resource) } else { Ok(None) }
    }

    /// Reads one definition, where the OpenAPI document would hold all those of the group.
    fn defined_type(&self, resource: &Resource) -> Result<Option<Type>, Error> {
        let Resource { plural, group, version, .. } = resource;
        let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}");
        let definition = self.find(Request::get(path))?.unwrap_or_default();
        let served = entries(&definition["spec"]["versions"]).iter().find(|served| served["name"] == **version);
        Ok(served.map(|served| openapi::custom_resource(&served["schema"]["openAPIV3Schema"])))
    }

    /// A real cluster's index gives the URL with a hash, by which the answer can be cached.
    fn openapi_url(&self, api_version: &str) -> Result<Option<String>, Error> {
        let root = root_of(api_version);
        if self.cluster().capabilities().has_built_in_types {
            return Ok(Some(format!("{INDEX}/{root}")));
        }
        let mut index = lock(&self.schemas.index);
        let index = index.get_or_insert_with(|| self.find(Request::get(INDEX)).map(Option::unwrap_or_default));
        let index = index.as_ref().map_err(Error::clone)?;
        let url = index["paths"].get(root).and_then(|entry| entry["serverRelativeURL"].as_str());
        // A gateway may put its own path in front, which the server's URL holds already.
        Ok(url.map(|url| url[url.find(INDEX).unwrap_or(0)..].to_owned()))
    }
}
