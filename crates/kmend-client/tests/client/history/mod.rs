//! The journal, and taking commands back.

mod format;
mod journal;
mod property;
mod undo;

use std::sync::Mutex;

use kmend_api::{Api, Cluster, PatchType, Request};
use kmend_client::advice::Reviewer;
use kmend_client::history::{self, Command, Journal, Options, Recorder};
use kmend_client::{Error, Selection, Session, Source, apply, delete, patch};
use serde_json::{Value, json};
use tempfile::TempDir;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const WEB: &str = "/apis/apps/v1/namespaces/default/deployments/web";

/// A cluster with a journal.
struct Desk<'c> {
    cluster: &'c dyn Cluster,
    folder: TempDir,
    warnings: Mutex<Vec<String>>,
}

impl<'c> Desk<'c> {
    fn new(cluster: &'c dyn Cluster) -> Desk<'c> {
        Desk { cluster, folder: TempDir::new().unwrap(), warnings: Mutex::default() }
    }

    fn journal(&self) -> Journal<'c> {
        Journal::new(self.folder.path(), self.cluster)
    }

    fn with<T>(&self, journal: &Journal, command: impl FnOnce(&Session) -> T) -> T {
        let warn = |warning: &str| self.warnings.lock().unwrap().push(warning.to_owned());
        let recorder = Recorder::new(self.cluster, journal, "test").on_warning(&warn);
        let reviewer = Reviewer::new(|warning| warn(warning.message()));
        command(&Session::new(&recorder).on_warning(&warn).with_reviewer(&reviewer))
    }

    /// Runs one command.
    fn run<T>(&self, command: impl FnOnce(&Session) -> T) -> T {
        self.with(&self.journal(), command)
    }

    #[track_caller]
    fn apply(&self, objects: &[Value]) {
        let results = self.run(|session| apply::apply(session, &files(objects), &Default::default()));
        results.unwrap().into_iter().for_each(|result| _ = result.unwrap());
    }

    fn patch(&self, name: &str, patch: Value) -> Result<(), Error> {
        let patch = patch::Patch::parse(Source::new("patch", patch.to_string()), PatchType::Strategic)?;
        let mut results = self.run(|it| patch::patch(it, &Selection::named([name]), &patch, &Default::default()))?;
        results.remove(0).map(drop)
    }

    fn delete(&self, selection: &Selection) {
        self.run(|session| delete::delete(session, delete::targets(session, selection)?, &Default::default())).unwrap();
    }

    /// A line for each object: its name and what became of it, or the error.
    fn undo_with(&self, choose: impl FnOnce(&mut Options)) -> String {
        let (journal, mut options) = (self.journal(), Options::default());
        choose(&mut options);
        let results = match self.with(&journal, |session| history::undo(session, &journal, &options)) {
            Ok(undoing) => undoing.results,
            Err(error) => vec![Err(error)],
        };
        let lines = results.into_iter().map(|result| match result {
            Ok(undone) => format!("{} {}", undone.item, undone.reversal.as_str()),
            Err(error) => error.message().to_owned(),
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    fn undo(&self, id: impl Into<Option<u64>>) -> String {
        self.undo_with(|options| options.id = id.into())
    }

    fn list(&self) -> Vec<Command> {
        history::list(&Session::new(self.cluster), &self.journal(), &Default::default()).unwrap()
    }

    fn ids(&self) -> Vec<u64> {
        self.list().iter().map(|command| command.id).collect()
    }

    fn warned(&self) -> String {
        std::mem::take(&mut *self.warnings.lock().unwrap()).join("\n")
    }
}

fn files(objects: &[Value]) -> Selection {
    Selection::of(objects.iter().map(|object| Source::new("a.json", object.to_string())))
}

/// The object; null if there is none.
fn get(api: &Api, path: &str) -> Value {
    api.call(Request::get(path)).into_result().unwrap_or_default()
}

/// A write that goes into no journal.
#[track_caller]
fn other_writes(api: &Api, path: &str, patch: Value) {
    api.call(Request::patch(path, PatchType::Strategic, patch).with_param("fieldManager", "other"))
        .into_result()
        .unwrap();
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

fn pod_spec(containers: Value) -> Value {
    json!({"spec": {"template": {"spec": {"containers": containers}}}})
}

fn deployment(containers: Value) -> Value {
    let mut object = pod_spec(containers);
    (object["apiVersion"], object["kind"]) = ("apps/v1".into(), "Deployment".into());
    object["metadata"] = json!({"name": "web"});
    object["spec"]["selector"] = json!({"matchLabels": {"app": "web"}});
    object["spec"]["template"]["metadata"] = json!({"labels": {"app": "web"}});
    object
}

/// That of a Widget, whose `parts` are keyed by name.
fn definition() -> Value {
    let note = json!({"type": "string", "nullable": true});
    let part = json!({"type": "object", "required": ["name"], "properties": {
        "name": {"type": "string"}, "size": {"type": "integer", "default": 1}, "note": note,
    }});
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let spec = json!({"type": "object", "properties": {
        "parts": {
            "type": "array", "items": part, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        },
        "tags": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
        "count": {"type": "integer"},
        "extra": open,
    }});
    let scale = json!({"specReplicasPath": ".spec.count", "statusReplicasPath": ".status.count"});
    let version = json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}, "scale": scale},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": open}}},
    });
    let names = json!({"kind": "Widget", "plural": "widgets"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.a.io"},
        "spec": {"group": "a.io", "scope": "Namespaced", "names": names, "versions": [version]},
    })
}

fn widget(spec: Value) -> Value {
    json!({"apiVersion": "a.io/v1", "kind": "Widget", "metadata": {"name": "web"}, "spec": spec})
}
