//! An API server in memory, on which lint rehearses writes.

use std::collections::HashSet;

use kmend_api::{Api, PatchType, Request, Status};
use serde_json::{Value, json};

use crate::json::{remove_metadata, text};
use crate::object::resource::{Resource, is_segment};

/// The server's warnings, or its refusal.
pub(super) type Answer = Result<Vec<String>, Status>;

pub(super) struct Server {
    api: Api,
    namespaces: HashSet<String>,
    /// The namespace of objects that name none.
    usual: String,
}

impl Server {
    pub(super) fn new() -> Server {
        Server { api: Api::in_memory(), namespaces: HashSet::new(), usual: "default".to_owned() }
    }

    /// Sets the namespace of objects that name none. Gives whether a namespace can have this name.
    pub(super) fn work_in(&mut self, name: &str) -> bool {
        let is_valid = self.create(&Resource::guess("v1", "Namespace"), &namespace(name)).is_ok();
        if is_valid {
            name.clone_into(&mut self.usual);
        }
        is_valid
    }

    /// Stores a cluster-wide object on which others depend. Gives whether it is new, and was accepted.
    pub(super) fn keep(&self, resource: &Resource, object: &Value) -> bool {
        self.api.call(Request::post(resource.collection_path(""), unexported(object))).is_success()
    }

    /// A dry run of `create`, which is also what client-side apply does with a new object.
    pub(super) fn create(&mut self, resource: &Resource, object: &Value) -> Answer {
        let path = resource.collection_path(&self.namespace_of(resource, object));
        self.rehearse(Request::post(path, unexported(object)))
    }

    /// A dry run of server-side apply. `None` if the object cannot be applied at all.
    pub(super) fn apply(&mut self, resource: &Resource, object: &Value) -> Option<Answer> {
        let name = Some(text(&object["metadata"]["name"])).filter(|name| is_segment(name))?;
        resource.verbs.iter().find(|verb| *verb == "patch")?;
        let path = resource.object_path(&self.namespace_of(resource, object), name);
        let request = Request::patch(path, PatchType::Apply, unexported(object));
        Some(self.rehearse(request.with_param("fieldManager", "kubectl").with_param("force", "true")))
    }

    /// An object's namespace, which is made if need be.
    fn namespace_of(&mut self, resource: &Resource, object: &Value) -> String {
        // An Event that names none can only be meant for the namespace of what it is about.
        let mut named =
            ["metadata", "involvedObject", "regarding"].into_iter().map(|key| text(&object[key]["namespace"]));
        let name = named.find(|name| is_segment(name)).unwrap_or(&self.usual);
        if resource.namespaced && self.namespaces.insert(name.to_owned()) {
            self.keep(&Resource::guess("v1", "Namespace"), &namespace(name));
        }
        name.to_owned()
    }

    fn rehearse(&self, request: Request) -> Answer {
        let mut response = self.api.call(request.with_param("dryRun", "All").with_param("fieldValidation", "Strict"));
        let warnings = std::mem::take(&mut response.warnings);
        if response.is_success() {
            return Ok(warnings);
        }
        match response.into_result() {
            Err(status) if status.reason != "AlreadyExists" => Err(status),
            _ => Ok(warnings),
        }
    }
}

fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

/// The object without the metadata that ties it to one cluster, which is a finding of its own.
fn unexported(object: &Value) -> Value {
    let mut object = object.clone();
    remove_metadata(&mut object, &["resourceVersion", "uid", "managedFields"]);
    object
}
