//! A resource in one version, built in or custom, and how its objects pass between that version and the store.

use std::borrow::Cow;
use std::sync::Arc;

use kmend_merge::tree::Value;
use kmend_schema::{Release, Resource, Type};

use crate::crd::{Definition, Version};
use crate::kinds;
use crate::object::Read;
use crate::object::stored_form;
use crate::request::{Qualified, Status};
use crate::store::Record;
use crate::strategy::{Generation, StatusWriters, Strategy, Subresource};
use crate::webhook::{self, Outlet};

/// All custom resources have these rules, and their schemas.
static CUSTOM: Strategy = Strategy {
    generation: Generation::OnContent,
    strict_finalizers: false,
    rechecks_meta: false,

    put_needs_version: true,
    ..Strategy::PLAIN
};

#[derive(Clone)]
pub(crate) struct Served {
    /// The name under which the store keeps its objects.
    pub(crate) group_resource: Arc<str>,
    pub(crate) strategy: &'static Strategy,
    pub(crate) release: Release,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Builtin {
        resource: &'static Resource,
        stored: &'static Resource,
    },
    Custom {
        definition: Arc<Definition>,
        revision: u64,
        version: usize,
        api_version: Arc<str>,
        outlet: Option<Arc<Outlet>>,
    },
}

/// `pods`, `deployments.apps`.
fn group_resource_of(resource: &Resource) -> String {
    Qualified { name: resource.plural, group: resource.group }.to_string()
}

impl Served {
    pub(crate) fn builtin(release: Release, resource: &'static Resource) -> Served {
        let strategy = kinds::strategy(resource.api_version, resource.kind, release);
        let stored =
            strategy.view.as_ref().and_then(|view| release.resource(view.stored_as, resource.kind)).unwrap_or(resource);
        Served {
            group_resource: group_resource_of(stored).into(),
            strategy,
            release,
            origin: Origin::Builtin { resource, stored },
        }
    }

    /// One version of a definition, which was stored at `revision`.
    pub(super) fn custom(
        release: Release,
        definition: Arc<Definition>,
        revision: u64,
        version: usize,
        outlet: Option<Arc<Outlet>>,
    ) -> Served {
        let api_version = format!("{}/{}", definition.group, definition.versions[version].name).into();
        let group_resource = definition.name.as_str().into();
        Served {
            group_resource,
            strategy: &CUSTOM,
            release,
            origin: Origin::Custom { definition, revision, version, api_version, outlet },
        }
    }

    /// Whether this is the stored version of a built-in kind, or a view of one that the release does not serve.
    pub(super) fn is_nearest_to_stored(&self) -> bool {
        matches!(self.origin, Origin::Builtin { resource, stored } if resource.api_version == stored.api_version)
    }

    pub(crate) fn as_builtin(&self) -> Option<&'static Resource> {
        if let Origin::Builtin { resource, .. } = self.origin { Some(resource) } else { None }
    }

    pub(crate) fn as_custom(&self) -> Option<(&Arc<Definition>, &Version)> {
        let Origin::Custom { definition, version, .. } = &self.origin else { return None };
        Some((definition, &definition.versions[*version]))
    }

    /// The revision of a custom resource's definition.
    pub(crate) fn defined_at(&self) -> Option<u64> {
        if let Origin::Custom { revision, .. } = self.origin { Some(revision) } else { None }
    }

    pub(crate) fn api_version(&self) -> &str {
        match &self.origin {
            Origin::Builtin { resource, .. } => resource.api_version,
            Origin::Custom { api_version, .. } => api_version,
        }
    }

    /// The version without its group, such as `v1`.
    pub(crate) fn version(&self) -> &str {
        self.api_version().rsplit('/').next().unwrap_or_default()
    }

    /// The other versions, in any group, of the same stored objects: what `matchPolicy: Equivalent` means.
    pub(crate) fn equivalents(&self) -> Vec<Served> {
        let mut all: Vec<Served> = match &self.origin {
            Origin::Builtin { resource, .. } => {
                let namesakes = self.release.resources().filter(|other| other.plural == resource.plural);
                let others = namesakes.filter(|other| other.api_version != resource.api_version);
                others.map(|other| Served::builtin(self.release, other)).collect()
            }
            Origin::Custom { definition, revision, outlet, .. } => {
                let versions = definition.versions.iter().enumerate();
                let versions = versions.filter(|(_, each)| each.served || each.name == definition.storage_version);
                let served = |at| Served::custom(self.release, Arc::clone(definition), *revision, at, outlet.clone());
                versions.map(|(at, _)| served(at)).collect()
            }
        };
        all.retain(|other| other.group_resource == self.group_resource && other.api_version() != self.api_version());
        all
    }

    pub(crate) fn resource(&self) -> Qualified<'_> {
        match &self.origin {
            Origin::Builtin { resource, .. } => Qualified { name: resource.plural, group: resource.group },
            Origin::Custom { definition, .. } => Qualified { name: &definition.plural, group: &definition.group },
        }
    }

    pub(crate) fn kind(&self) -> Qualified<'_> {
        match &self.origin {
            Origin::Builtin { resource, .. } => Qualified { name: resource.kind, group: resource.group },
            Origin::Custom { definition, .. } => Qualified { name: &definition.kind, group: &definition.group },
        }
    }

    /// The kind as the real server's registry names it: both groups of Events share one.
    pub(crate) fn stored_kind(&self) -> Qualified<'_> {
        match &self.origin {
            Origin::Builtin { stored, .. } => Qualified { name: stored.kind, group: stored.group },
            Origin::Custom { .. } => self.kind(),
        }
    }

    pub(crate) fn list_kind(&self) -> String {
        self.as_custom().map_or_else(|| format!("{}List", self.kind().name), |(custom, _)| custom.list_kind.clone())
    }

    pub(crate) fn is_namespaced(&self) -> bool {
        match &self.origin {
            Origin::Builtin { resource, .. } => resource.namespaced,
            Origin::Custom { definition, .. } => definition.namespaced,
        }
    }

    /// The type of its objects on the wire.
    pub(crate) fn ty(&self) -> &Type {
        match &self.origin {
            Origin::Builtin { resource, .. } => resource.ty,
            Origin::Custom { definition, version, .. } => definition.versions[*version].ty(),
        }
    }

    /// The type of its objects as the rules see them.
    pub(crate) fn internal_ty(&self) -> &Type {
        if let Origin::Builtin { stored, .. } = self.origin { stored.ty } else { self.ty() }
    }

    /// The verbs of the resource, or of a subresource. `None` if there is no such subresource.
    pub(crate) fn verbs(&self, subresource: &str) -> Option<&'static [&'static str]> {
        match (&self.origin, subresource) {
            (Origin::Builtin { resource, .. }, "") => Some(resource.verbs),
            (Origin::Builtin { resource, .. }, _) => {
                resource.subresources.iter().find(|known| known.name == subresource).map(|known| known.verbs)
            }
            (_, "") => Some(&["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"]),
            (Origin::Custom { definition, version, .. }, _) => {
                let version = &definition.versions[*version];
                let has =
                    subresource == "status" && version.has_status || subresource == "scale" && version.scale.is_some();
                has.then_some(&["get", "patch", "update"])
            }
        }
    }

    pub(crate) fn has_status(&self) -> bool {
        self.verbs("status").is_some()
    }

    /// Whether an ordinary update leaves `status` as it is, and owns none of it.
    pub(crate) fn guards_status(&self) -> bool {
        self.has_status() && self.strategy.status != StatusWriters::All
    }

    /// What a write to a subresource never owns. From 1.36, one to the status of a custom resource owns no metadata,
    /// which it cannot change, and one to that of a definition does.
    pub(crate) fn unowned_in(&self, subresource: &Subresource) -> &'static [&'static str] {
        match &self.origin {
            _ if self.release.minor() < 36 => subresource.unowned,
            Origin::Custom { .. } => &["metadata", "spec"],
            Origin::Builtin { resource, .. } if resource.kind == "CustomResourceDefinition" => &["spec"],
            Origin::Builtin { .. } => subresource.unowned,
        }
    }

    /// The warning that every request for it gets.
    pub(crate) fn deprecation(&self) -> Option<&str> {
        match (self.as_custom(), &*self.group_resource) {
            (Some((_, version)), _) => version.deprecation.as_deref(),
            (_, "endpoints") => Some("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"),
            (_, "componentstatuses") => Some("v1 ComponentStatus is deprecated in v1.19+"),
            _ => None,
        }
    }

    /// The URL of an object, or with an empty name of a collection.
    pub(crate) fn path(&self, namespace: &str, name: &str) -> String {
        let root = if self.resource().group.is_empty() { "api" } else { "apis" };
        let within = if namespace.is_empty() { "" } else { "namespaces" };
        let segments = [root, self.api_version(), within, namespace, self.resource().name, name];
        segments.iter().filter(|segment| !segment.is_empty()).flat_map(|segment| ["/", segment]).collect()
    }
}

/// An object has three forms. It is *stored*; the rules see its *internal* form; clients send and get its *external*
/// one. The first two are the same for a built-in kind, and the last two for a custom one.
impl Served {
    /// The internal form of a stored object. A custom one is read by today's schema, not by the one that it was written
    /// with.
    pub(crate) fn load(&self, record: &Record) -> Result<Value, Status> {
        let mut object = record.object()?;
        self.recall(&mut object)?;
        Ok(object)
    }

    fn recall(&self, object: &mut Value) -> Result<(), Status> {
        let Some((definition, version)) = self.as_custom() else { return Ok(()) };
        conform(definition, object)?;
        object["kind"] = definition.kind.as_str().into();
        if object["apiVersion"] == self.api_version() {
            return Ok(());
        }
        *object = self.convert_custom(object.take(), self.api_version())?;
        version.prune(object, &mut Vec::new()).map_err(Status::internal)
    }

    /// Whether a webhook converts between its versions. That may change labels and annotations, and takes time.
    pub(crate) fn has_converter(&self) -> bool {
        self.as_custom().is_some_and(|(definition, _)| definition.converter.is_some())
    }

    /// A custom object in another version, not pruned. Without a webhook, only its `apiVersion` changes.
    fn convert_custom(&self, object: Value, to: &str) -> Result<Value, Status> {
        let Origin::Custom { definition, outlet, .. } = &self.origin else { return Ok(object) };
        match definition.converter.as_ref().filter(|_| object["apiVersion"] != to) {
            Some(endpoint) => webhook::convert(outlet.as_deref(), endpoint, object, to),
            None => Ok(with_version(object, to)),
        }
    }

    /// The `metadata` of a stored object in this version, without `managedFields`.
    pub(crate) fn metadata(&self, record: &Record) -> Result<Value, Status> {
        if self.has_converter() { Ok(self.load(record)?["metadata"].take()) } else { Ok(record.metadata()?) }
    }

    /// The stored form of an internal object: what storing it and reading it back would leave. Tells whether a built-in
    /// object lacked defaults that only the reading gives it.
    ///
    /// `is_as_decoded` promises that only `metadata` and `status` have changed since the object was given its defaults.
    pub(crate) fn settle(&self, object: &mut Value, is_as_decoded: bool) -> Result<bool, Status> {
        match &self.origin {
            Origin::Builtin { stored, .. } => {
                let is_as_decoded = is_as_decoded && self.strategy.view.is_none();
                Ok(stored_form::settle(object, stored.ty, kinds::defaults(&self.release), is_as_decoded))
            }
            Origin::Custom { definition, .. } => {
                let stored = format!("{}/{}", definition.group, definition.storage_version);
                *object = self.convert_custom(object.take(), &stored)?;
                conform(definition, object).map(|()| false)
            }
        }
    }

    pub(crate) fn to_external<'a>(&self, internal: Cow<'a, Value>) -> Cow<'a, Value> {
        match &self.strategy.view {
            Some(view) => Cow::Owned(with_version((view.from_stored)(internal.into_owned()), self.api_version())),
            None => internal,
        }
    }

    pub(crate) fn to_internal(&self, external: Value) -> Value {
        match &self.strategy.view {
            Some(view) => with_version((view.to_stored)(external), view.stored_as),
            None => external,
        }
    }

    /// The external form of an object that is in the external form of this resource or of an equivalent one.
    pub(crate) fn adopt(&self, from: &Served, object: Value) -> Result<Value, Status> {
        match self.as_custom() {
            _ if from.api_version() == self.api_version() => Ok(object),
            Some(_) => self.convert_custom(object, self.api_version()),
            None => Ok(self.to_external(Cow::Owned(from.to_internal(object))).into_owned()),
        }
    }

    /// Whether a stored object is in its external form already, and so can be sent without being read.
    pub(crate) fn sends_as_stored(&self, record: &Record) -> bool {
        match &self.origin {
            Origin::Builtin { .. } => {
                self.strategy.view.is_none()
                    && !self.strategy.hidden.as_ref().is_some_and(|hidden| record.mentions(hidden.word))
            }
            Origin::Custom { definition, revision, version, .. } => {
                // An object that was loaded from elsewhere may be in any version.
                record.revision > *revision
                    && definition.versions[*version].name == definition.storage_version
                    && definition.converter.is_none()
            }
        }
    }

    /// The type of the kind's objects in another version, if it has that one.
    pub(crate) fn ty_in(&self, api_version: &str) -> Option<&Type> {
        match &self.origin {
            Origin::Builtin { resource, .. } => self.release.resource(api_version, resource.kind).map(|other| other.ty),
            Origin::Custom { definition, .. } => version_of(definition, api_version).map(Version::ty),
        }
    }

    /// An object of the kind in another version. Ownership is worked out on objects that are not pruned.
    pub(crate) fn convert(&self, object: Value, from: &str, to: &str) -> Result<Value, Status> {
        if self.as_custom().is_some() {
            return self.convert_custom(object, to);
        }
        let served = |version| Some(Served::builtin(self.release, self.release.resource(version, self.kind().name)?));
        match [from, to].map(served) {
            [Some(from), Some(to)] => to.adopt(&from, object),
            _ => Err(Status::unexplained(format_args!("cannot convert from {from:?} to {to:?}"))),
        }
    }
}

fn with_version(mut object: Value, api_version: &str) -> Value {
    object["apiVersion"] = api_version.into();
    object
}

fn version_of<'a>(definition: &'a Definition, api_version: &str) -> Option<&'a Version> {
    let (_, name) = api_version.split_once('/').filter(|(group, _)| *group == definition.group)?;
    definition.versions.iter().find(|version| version.name == name)
}

/// Prunes and defaults a custom object by the schema of its own version.
fn conform(definition: &Definition, object: &mut Value) -> Result<(), Status> {
    if let Some(version) = version_of(definition, object["apiVersion"].text()) {
        version.prune(object, &mut Vec::new()).map_err(Status::internal)?;
        version.default(object);
    }
    Ok(())
}
