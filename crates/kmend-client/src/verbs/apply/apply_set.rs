//! `--applyset`: a parent object records the kinds and namespaces of what was applied, and a label marks each member.
//!
//! The record grows before a member is written, and shrinks only once all is pruned. So a run that stops halfway leaves
//! nothing that the next cannot find.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kmend_api::{PatchType, Request};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::prune::Leftovers;
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::json::text;
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::options::{DryRun, WriteOptions};
use crate::session::{Session, lock};

pub(crate) const MANAGER: &str = "kubectl-applyset";

/// The label of a member.
pub(crate) const PART_OF: &str = "applyset.kubernetes.io/part-of";

const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
const IS_PARENT_TYPE: &str = "applyset.kubernetes.io/is-parent-type";

/// What kubectl 1.27 wrote in place of [`KINDS`].
const RESOURCES: &str = "applyset.kubernetes.io/contains-group-resources";

/// kubectl refuses a set that another tool has written, so kmend goes by its name.
const TOOL: &str = "kubectl/v1.34.3";

/// A set, as one apply finds it.
pub(crate) struct ApplySet {
    /// Its object is the live one, or null.
    pub(crate) parent: Item,
    id: String,
    /// Where members may be from earlier applies.
    resources: Vec<Arc<Resource>>,
    earlier: Contents,
    /// Where the members in the files are.
    latest: Mutex<Contents>,
}

/// What a parent records.
#[derive(Clone, Default)]
struct Contents {
    /// Such as `Deployment.apps` and `Service`.
    kinds: BTreeSet<String>,
    namespaces: BTreeSet<String>,
}

/// Which members a write of the parent accounts for.
#[derive(Clone, Copy)]
pub(crate) enum Record {
    /// Those of earlier applies too.
    All,
    /// Only those in the files.
    Latest,
}

impl ApplySet {
    /// Reads the parent that `[RESOURCE[.GROUP]/]NAME` names, and makes members of the manifests.
    pub(crate) fn open(
        session: &Session,
        reference: &str,
        manifests: &mut Vec<Result<Manifest, Error>>,
    ) -> Result<ApplySet, Error> {
        let parent = parent(session, reference)?;
        let Item { resource, namespace, name, .. } = &parent;
        let hash = Sha256::digest(format!("{name}.{namespace}.{}.{}", resource.kind, resource.group));
        let id = format!("applyset-{}-v1", URL_SAFE_NO_PAD.encode(hash));
        let mut set =
            ApplySet { parent, id, resources: Vec::new(), earlier: Contents::default(), latest: Mutex::default() };
        if set.parent.object.is_object() {
            set.read_parent(session)?;
        }
        if let Err(error) = manifests.iter_mut().flatten().try_for_each(|manifest| set.label(manifest)) {
            *manifests = vec![Err(error)];
        }
        for Manifest { object, .. } in manifests.iter().flatten() {
            let namespace = match text(&object["metadata"]["namespace"]) {
                "" => session.namespace(),
                own => own,
            };
            let is_at_home = namespace == session.namespace() || !session.enforces_namespace();
            match session.served_kind(text(&object["apiVersion"]), text(&object["kind"]))? {
                Some(resource) if is_at_home || !resource.namespaced => set.note(&resource, namespace),
                _ => {}
            }
        }
        Ok(set)
    }

    fn read_parent(&mut self, session: &Session) -> Result<(), Error> {
        let (parent, metadata) = (&self.parent, &self.parent.object["metadata"]);
        let annotations = &metadata["annotations"];
        let tool = annotations[TOOLING].as_str().map(|tool| tool.rsplit_once('/').map_or(tool, |(name, _)| name));
        let problem = match tool {
            None => Some(format!("it has no annotation {TOOLING}")),
            Some("kubectl") if metadata["labels"][ID] != *self.id => Some(format!("its label {ID} is not {}", self.id)),
            Some("kubectl") => (annotations[KINDS].is_null() && text(&annotations[RESOURCES]).is_empty())
                .then(|| format!("it has no annotation {KINDS}")),
            Some(other) => Some(format!("it is managed by {other:?}")),
        };
        if let Some(problem) = problem {
            let error = Error::new(format!("{parent} exists, and cannot be the parent of this ApplySet: {problem}"));
            return Err(error.with_hint("give --applyset another name"));
        }
        let key = if annotations[KINDS].is_null() { RESOURCES } else { KINDS };
        let listed = |key| text(&annotations[key]).split_terminator(',');
        for entry in listed(key) {
            let found = if key == KINDS { of_kind(session, entry) } else { session.resource_named(entry) };
            let resource = found.map_err(|error| {
                let error = error.with_note(format!("{parent} lists it in its annotation {key}"));
                error.with_hint("if its definition is gone for good, take it out of that annotation")
            })?;
            if self.earlier.kinds.insert(group_kind(&resource)) {
                self.resources.push(resource);
            }
        }
        let own = parent.resource.namespaced.then_some(parent.namespace.as_str());
        self.earlier.namespaces = listed(NAMESPACES).chain(own).map(str::to_owned).collect();
        Ok(())
    }

    fn label(&self, Manifest { object, origin }: &mut Manifest) -> Result<(), Error> {
        if object["metadata"]["labels"].get(PART_OF).is_some() {
            let error = Error::new(format!("--applyset sets the label {PART_OF}, and this file has it already"));
            return Err(error.with_place(origin.place_of("metadata.labels")).with_hint("take it out of the file"));
        }
        if let metadata @ Value::Object(_) = &mut object["metadata"] {
            // A null is no longer a deletion after this (case apply/applyset-members).
            let own =
                metadata["labels"].as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), text(value)));
            metadata["labels"] = own.chain([(PART_OF, self.id.as_str())]).collect();
        }
        Ok(())
    }

    /// Records the kind and the namespace of an object that is about to be written, if its definition came in this run.
    pub(crate) fn admit(&self, session: &Session, item: &Item, options: &WriteOptions) -> Result<(), Error> {
        let mut latest = lock(&self.latest);
        if !latest.has(item) {
            let mut grown = latest.clone();
            grown.insert(&item.resource, &item.namespace);
            self.send(session, self.parent_with(&grown, Record::All), options)?;
            *latest = grown;
        }
        Ok(())
    }

    /// Counts an object among the members, and writes nothing.
    pub(crate) fn note(&self, resource: &Resource, namespace: &str) {
        lock(&self.latest).insert(resource, namespace);
    }

    /// The parent as kmend applies it.
    pub(crate) fn parent_item(&self, record: Record) -> Item {
        self.parent_with(&lock(&self.latest), record)
    }

    fn parent_with(&self, latest: &Contents, record: Record) -> Item {
        let Item { resource, namespace, name, .. } = &self.parent;
        let mut contents = latest.clone();
        if let Record::All = record {
            contents.kinds.extend(self.earlier.kinds.iter().cloned());
            contents.namespaces.extend(self.earlier.namespaces.iter().cloned());
        }
        contents.namespaces.remove(namespace);
        let [kinds, namespaces] = [contents.kinds, contents.namespaces].map(|names| Vec::from_iter(names).join(","));
        let mut metadata = json!({
            "name": name,
            "labels": {ID: self.id},
            "annotations": {TOOLING: TOOL, KINDS: kinds, NAMESPACES: namespaces},
        });
        if resource.namespaced {
            metadata["namespace"] = namespace.as_str().into();
        }
        Item::new(
            resource.clone(),
            json!({"apiVersion": resource.api_version(), "kind": resource.kind, "metadata": metadata}),
        )
    }

    /// Writes the parent, and gives it as it is stored.
    pub(crate) fn record(&self, session: &Session, record: Record, options: &WriteOptions) -> Result<Value, Error> {
        self.send(session, self.parent_item(record), options)
    }

    fn send(&self, session: &Session, parent: Item, options: &WriteOptions) -> Result<Value, Error> {
        if options.dry_run == DryRun::Client {
            return Ok(parent.object);
        }
        let options = WriteOptions { field_manager: None, ..options.clone() };
        let request = options.on(Request::patch(parent.path()?, PatchType::Apply, parent.object.clone()), MANAGER);
        let written = session.send(request.clone().with_param("force", "false")).or_else(|error| {
            if !error.has_code(409) {
                return Err(error);
            }
            session.warn(&format!("{parent} is the ApplySet's, and takes its fields back: {}", error.message()));
            session.send(request.with_param("force", "true"))
        });
        written.map_err(|error| error.with_note(format!("in the write of {parent}, the parent of the ApplySet")))
    }

    /// The earlier members that are not among the applied objects, by kind and then by namespace.
    pub(crate) fn leftovers<'v>(&self, session: &Session, applied: impl Iterator<Item = &'v Value>) -> Leftovers {
        let kept: HashSet<&str> = applied.map(|object| text(&object["metadata"]["uid"])).collect();
        let searches = self.resources.iter().flat_map(|resource| {
            let namespaces = self.earlier.namespaces.iter().map(String::as_str).filter(|_| resource.namespaced);
            namespaces.chain((!resource.namespaced).then_some("")).map(move |namespace| (resource, namespace))
        });
        let found = session.each(searches.collect(), |(resource, namespace)| {
            if resource.namespaced && namespace.is_empty() {
                return vec![Err(Error::new(format!("{} has an empty name in {NAMESPACES}", self.parent)))];
            }
            let request = Request::get(resource.collection_path(namespace));
            session.listed(resource, &request.with_param("labelSelector", format!("{PART_OF}={}", self.id)))
        });
        match found.into_iter().flatten().collect::<Result<Vec<_>, _>>() {
            Ok(members) => {
                Leftovers::of(members.into_iter().filter(|item| !kept.contains(text(&item.object["metadata"]["uid"]))))
            }
            Err(error) => {
                Leftovers::none(error.with_note("nothing is pruned unless all of the ApplySet can be listed"))
            }
        }
    }
}

impl Contents {
    fn has(&self, Item { resource, namespace, .. }: &Item) -> bool {
        self.kinds.contains(&group_kind(resource)) && (!resource.namespaced || self.namespaces.contains(namespace))
    }

    fn insert(&mut self, resource: &Resource, namespace: &str) {
        self.kinds.insert(group_kind(resource));
        self.namespaces.extend(resource.namespaced.then(|| namespace.to_owned()));
    }
}

fn group_kind(Resource { kind, group, .. }: &Resource) -> String {
    if group.is_empty() { kind.clone() } else { format!("{kind}.{group}") }
}

/// The preferred version of a kind such as `Deployment.apps`.
fn of_kind(session: &Session, kind: &str) -> Result<Arc<Resource>, Error> {
    let found = session.resources()?.iter().find(|resource| group_kind(resource) == kind).cloned();
    found.ok_or_else(|| Error::new(format!("the server has no kind {kind:?}")))
}

/// The parent with its live object, which only a Secret or a ConfigMap may lack.
fn parent(session: &Session, reference: &str) -> Result<Item, Error> {
    let (resource, name) = reference.split_once('/').unwrap_or(("secrets", reference));
    if name.is_empty() {
        return Err(Error::new(format!("--applyset={reference} has no name")).with_hint("give [RESOURCE[.GROUP]/]NAME"));
    }
    let resource = session.resource_named(resource)?;
    if resource.namespaced && !session.enforces_namespace() {
        return Err(Error::new("--applyset needs --namespace, to say where its parent is"));
    }
    let is_built_in = resource.group.is_empty() && matches!(resource.kind.as_str(), "Secret" | "ConfigMap");
    if !is_built_in {
        let definitions = session.resource_for("apiextensions.k8s.io/v1", "CustomResourceDefinition")?;
        let request = Request::get(definitions.collection_path("")).with_param("labelSelector", IS_PARENT_TYPE);
        let own = format!("{}.{}", resource.plural, resource.group);
        if !session.list(&definitions, &request)?.iter().any(|definition| definition["metadata"]["name"] == *own) {
            return Err(Error::new(format!("a {} cannot be the parent of an ApplySet", resource.kind)).with_hint(
                format!("use a Secret, a ConfigMap, or a kind whose definition has the label {IS_PARENT_TYPE}"),
            ));
        }
    }
    let namespace = if resource.namespaced { session.namespace() } else { "" }.to_owned();
    let parent = Item { resource, namespace, name: name.to_owned(), object: Value::Null, origin: None };
    match session.find(Request::get(parent.path()?))? {
        None if !is_built_in => Err(Error::new(format!("{parent} does not exist, and a custom parent is not created"))
            .with_hint(format!("create it, with the label {ID} and the annotations {TOOLING} and {KINDS}"))),
        live => Ok(Item { object: live.unwrap_or_default(), ..parent }),
    }
}
