//! An API server in memory, on which lint rehearses writes.

use std::collections::HashSet;
use std::rc::Rc;

use kmend_api::trace::Warning;
use kmend_api::{Api, PatchType, Request, Status, Uncalled};
use serde_json::{Value, json};

use crate::json::{remove_metadata, text};
use crate::object::resource::{Resource, is_segment};

pub(super) type Answer = Result<Accepted, Status>;

/// What the server says as it accepts an object.
#[derive(Clone)]
pub(super) struct Accepted {
    pub(super) warnings: Vec<Warning>,
    pub(super) uncalled: Vec<Uncalled>,
}

pub(super) struct Server {
    api: Api,
    /// A copy that also has the files' policies and webhooks, which lint's own objects need not pass.
    guarded: Option<Api>,
    /// Those policies and webhooks, with their bindings and parameters, as they are stored.
    guards: Rc<[Value]>,
    namespaces: HashSet<String>,
    /// The namespace of objects that name none.
    usual: String,
    /// What the last [`Server::create`] would store, if it was accepted.
    pub(super) created: Option<Value>,
}

impl Server {
    pub(super) fn new(release: kmend_api::Release) -> Server {
        let api = Api::builder().release(release).in_memory();
        Server {
            api,
            guarded: None,
            guards: Rc::new([]),
            namespaces: HashSet::new(),
            usual: "default".to_owned(),
            created: None,
        }
    }

    pub(super) fn release(&self) -> kmend_api::Release {
        self.api.release()
    }

    /// A copy, of which nothing comes back to this server.
    pub(super) fn fork(&self) -> Server {
        let (api, guards, usual) = (self.api.fork(), Rc::clone(&self.guards), self.usual.clone());
        Server { api, guarded: None, guards, namespaces: HashSet::new(), usual, created: None }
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

    /// Undoes [`Server::keep`].
    pub(super) fn forget(&self, object: &Value) {
        _ = self.api.unload(object.clone());
    }

    /// Gives a namespace the labels that a file has for it.
    pub(super) fn label(&self, name: &str, labels: &Value) {
        let mut labelled = namespace(name);
        labelled["metadata"]["labels"] = labels.clone();
        let request = Request::patch(format!("/api/v1/namespaces/{name}"), PatchType::Apply, labelled);
        self.api.call(request.with_param("fieldManager", "kubectl").with_param("force", "true"));
    }

    /// An object as a create would store it.
    pub(super) fn as_stored(&mut self, resource: &Resource, object: &Value) -> Option<Value> {
        let request = Request::post(self.collection_of(resource, object), unexported(object));
        self.api.call(request.with_param("dryRun", "All")).into_result().ok()
    }

    /// Has these stored policies and webhooks judge the files' objects from now on.
    pub(super) fn guard(&mut self, guards: Vec<Value>) {
        (self.guards, self.guarded) = (guards.into(), None);
    }

    /// A dry run of `create`, which is also what client-side apply does with a new object.
    pub(super) fn create(&mut self, resource: &Resource, object: &Value) -> Answer {
        let path = self.collection_of(resource, object);
        let (answer, created) = rehearse(self.judge(), || Request::post(&path, unexported(object)));
        self.created = created;
        answer
    }

    /// The same for an object of lint's own making, which no policy is to see.
    pub(super) fn try_unguarded(&mut self, resource: &Resource, object: &Value) -> Answer {
        let path = self.collection_of(resource, object);
        rehearse(&self.api, || Request::post(&path, unexported(object))).0
    }

    fn collection_of(&mut self, resource: &Resource, object: &Value) -> String {
        resource.collection_path(&self.namespace_of(resource, object))
    }

    /// The server that judges the files' objects.
    pub(super) fn judge(&mut self) -> &Api {
        if self.guards.is_empty() {
            return &self.api;
        }
        self.guarded.get_or_insert_with(|| {
            let guarded = self.api.fork();
            self.guards.iter().for_each(|object| _ = guarded.load(object.clone()));
            guarded
        })
    }

    /// A dry run of server-side apply. `None` if the object cannot be applied at all.
    pub(super) fn apply(&mut self, resource: &Resource, object: &Value) -> Option<Answer> {
        let name = Some(text(&object["metadata"]["name"])).filter(|name| is_segment(name))?;
        resource.verbs.iter().find(|verb| *verb == "patch")?;
        let path = resource.object_path(&self.namespace_of(resource, object), name);
        let request = || Request::patch(&path, PatchType::Apply, unexported(object));
        Some(rehearse(self.judge(), || request().with_param("fieldManager", "kubectl").with_param("force", "true")).0)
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
}

/// With the answer comes the object.
fn rehearse(api: &Api, write: impl Fn() -> Request) -> (Answer, Option<Value>) {
    let request = || write().with_param("dryRun", "All").with_param("fieldValidation", "Strict");
    let mut response = api.call(request());
    let uncalled = std::mem::take(&mut response.uncalled);
    // Few objects are warned of, and only a trace tells what a warning is about.
    let trace = (response.warnings.len() > uncalled.len()).then(|| api.call(request().with_trace()).trace).flatten();
    let mut warnings = trace.map(|trace| trace.warnings).unwrap_or_default();
    warnings.retain(|warning| !uncalled.iter().any(|one| one.to_string() == warning.text));
    match response.into_result() {
        Err(status) if status.reason != "AlreadyExists" => (Err(status), None),
        object => (Ok(Accepted { warnings, uncalled }), object.ok()),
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
