//! The RESTMapper: from a URL or a kind to the resource that serves it. It knows the built-in table, and reads each
//! stored definition when that is first needed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use kmend_schema::Release;

use super::Served;
use crate::crd::Definition;
use crate::request::Status;
use crate::store::{DEFINITIONS, Handle, Key};
use crate::webhook::Outlet;

#[derive(Default)]
pub(crate) struct RestMapper {
    /// Each definition that has been read, by name.
    known: Mutex<HashMap<String, Known>>,
    /// How many it had when it last looked for those that are gone.
    swept_at: AtomicUsize,
    /// The way to conversion webhooks, for the resources that it gives.
    outlet: Option<Arc<Outlet>>,
}

/// A definition's revision, and the definition if it is served.
type Known = (u64, Option<Arc<Definition>>);

impl RestMapper {
    pub(crate) fn new(outlet: Arc<Outlet>) -> RestMapper {
        RestMapper { outlet: Some(outlet), ..RestMapper::default() }
    }

    /// The resource that a URL names.
    pub(crate) fn find(
        &self,
        store: &Handle,
        group: &str,
        version: &str,
        plural: &str,
    ) -> Result<Option<Served>, Status> {
        let is_named =
            |known: &&kmend_schema::Resource| (known.plural, known.group, known.version) == (plural, group, version);
        match store.release().resources().find(is_named) {
            Some(resource) => Ok(Some(Served::builtin(store.release(), resource))),
            None if plural.contains('.') => Ok(None),
            None => self.custom(store, &format!("{plural}.{group}"), |definition| {
                definition.versions.iter().position(|known| known.served && known.name == version)
            }),
        }
    }

    /// The resource whose objects the store keeps under this name, in the version in which it keeps them.
    pub(crate) fn stored_as(&self, store: &Handle, group_resource: &str) -> Result<Option<Served>, Status> {
        match stored_builtins(store.release()).find(|served| &*served.group_resource == group_resource) {
            Some(served) => Ok(Some(served)),
            None => self.custom(store, group_resource, |definition| {
                definition.versions.iter().position(|known| known.name == definition.storage_version)
            }),
        }
    }

    /// A custom resource as its definition has it now.
    pub(crate) fn again(&self, store: &Handle, served: &Served) -> Result<Option<Served>, Status> {
        let name = served.as_custom().map(|(_, version)| &version.name);
        self.custom(store, &served.group_resource, |definition| {
            definition.versions.iter().position(|known| Some(&known.name) == name)
        })
    }

    /// The resource of the objects with this `apiVersion` and `kind`.
    pub(crate) fn of_kind(&self, store: &Handle, api_version: &str, kind: &str) -> Result<Option<Served>, Status> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        if let Some(resource) = store.release().resource(api_version, kind) {
            return Ok(Some(Served::builtin(store.release(), resource)));
        }
        match self.definitions(store, Some(group))?.iter().find(|definition| definition.kind == kind) {
            Some(definition) => self.find(store, group, version, &definition.plural),
            None => Ok(None),
        }
    }

    /// The definitions that are served in one group, or in all.
    pub(crate) fn definitions(&self, store: &Handle, group: Option<&str>) -> Result<Vec<Arc<Definition>>, Status> {
        // A definition's group has a dot, so most built-in groups need no look at the store.
        if group.is_some_and(|group| !group.contains('.')) {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        for key in store.keys(DEFINITIONS, "", None)? {
            if group.is_none() || key.name().split_once('.').map(|(_, group)| group) == group {
                found.extend(self.definition(store, key.name())?.map(|(_, definition)| definition));
            }
        }
        Ok(found)
    }

    /// To be called when writes are undone: their revisions will be given out again.
    pub(crate) fn forget(&self) {
        self.known().clear();
    }

    /// Lets go of a definition if it has been deleted or changed since it was read.
    pub(crate) fn drop_if_stale(&self, store: &Handle, name: &str) -> Result<(), Status> {
        let Some(read_at) = self.known().get(name).map(|known| known.0) else { return Ok(()) };
        if store.revision_of(&Key::new(DEFINITIONS, "", name))? != Some(read_at) {
            let mut known = self.known();
            if known.get(name).is_some_and(|known| known.0 == read_at) {
                known.remove(name);
            }
        }
        Ok(())
    }

    /// Another process deletes definitions unseen, so all are looked at whenever their number has doubled.
    fn sweep(&self, store: &Handle) -> Result<(), Status> {
        if self.known().len() > 2 * self.swept_at.load(Ordering::Relaxed) {
            let names: Vec<String> = self.known().keys().cloned().collect();
            names.iter().try_for_each(|name| self.drop_if_stale(store, name))?;
            self.swept_at.store(self.known().len(), Ordering::Relaxed);
        }
        Ok(())
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, Known>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn custom(
        &self,
        store: &Handle,
        name: &str,
        version: impl Fn(&Definition) -> Option<usize>,
    ) -> Result<Option<Served>, Status> {
        let Some((revision, definition)) = self.definition(store, name)? else { return Ok(None) };
        let outlet = self.outlet.clone();
        Ok(version(&definition).map(|version| Served::custom(store.release(), definition, revision, version, outlet)))
    }

    fn definition(&self, store: &Handle, name: &str) -> Result<Option<(u64, Arc<Definition>)>, Status> {
        let key = Key::new(DEFINITIONS, "", name);
        let served = |(revision, definition): Known| Ok(definition.map(|definition| (revision, definition)));
        let revision = store.revision_of(&key)?;
        let known = self.known().get(name).cloned();
        if let Some(known) = known.filter(|(read_at, _)| Some(*read_at) == revision) {
            return served(known);
        }
        let Some(record) = store.get(&key)? else {
            self.known().remove(name);
            return Ok(None);
        };
        self.sweep(store)?;
        let parsed = (record.revision, Definition::parse(&record.content.object, store.release()).map(Arc::new));
        // Of two requests that have parsed it at once, the first wins, so that they share one copy.
        let mut known = self.known();
        let kept = known.entry(name.to_owned()).or_insert_with(|| parsed.clone());
        if kept.0 < parsed.0 {
            *kept = parsed;
        }
        served(kept.clone())
    }
}

/// The built-in resources that have objects of their own in the store.
pub(crate) fn stored_builtins(release: Release) -> impl Iterator<Item = Served> {
    let stored = release.resources().filter(|resource| resource.verbs.contains(&"delete"));
    stored.map(move |resource| Served::builtin(release, resource)).filter(Served::is_nearest_to_stored)
}
