//! The resources that are served: the built-in table, and the stored definitions, each read when it is first needed.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use kmend_schema::builtin;

use super::Served;
use crate::crd::Definition;
use crate::request::Status;
use crate::store::{Key, Store};

pub(crate) const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";

/// Each definition that has been read, by name.
#[derive(Default)]
pub(crate) struct RestMapper(RefCell<HashMap<String, Known>>);

/// A definition's revision, and the definition if it is served.
type Known = (u64, Option<Arc<Definition>>);

impl RestMapper {
    /// The resource that a URL names.
    pub(crate) fn find(
        &self,
        store: &dyn Store,
        group: &str,
        version: &str,
        plural: &str,
    ) -> Result<Option<Served>, Status> {
        let is_named =
            |known: &&kmend_schema::Resource| (known.plural, known.group, known.version) == (plural, group, version);
        match builtin::resources().iter().find(is_named) {
            Some(resource) => Ok(Some(Served::builtin(resource))),
            None if plural.contains('.') => Ok(None),
            None => self.custom(store, &format!("{plural}.{group}"), |definition| {
                definition.versions.iter().position(|known| known.served && known.name == version)
            }),
        }
    }

    /// The resource whose objects the store keeps under this name, in the version in which it keeps them.
    pub(crate) fn stored_as(&self, store: &dyn Store, group_resource: &str) -> Result<Option<Served>, Status> {
        match stored_builtins().find(|served| &*served.group_resource == group_resource) {
            Some(served) => Ok(Some(served)),
            None => self.custom(store, group_resource, |definition| {
                definition.versions.iter().position(|known| known.name == definition.storage_version)
            }),
        }
    }

    /// The resource of the objects with this `apiVersion` and `kind`.
    pub(crate) fn of_kind(&self, store: &dyn Store, api_version: &str, kind: &str) -> Result<Option<Served>, Status> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let mut builtins = builtin::resources().iter();
        if let Some(resource) = builtins.find(|known| (known.kind, known.api_version) == (kind, api_version)) {
            return Ok(Some(Served::builtin(resource)));
        }
        match self.definitions(store, Some(group))?.iter().find(|definition| definition.kind == kind) {
            Some(definition) => self.find(store, group, version, &definition.plural),
            None => Ok(None),
        }
    }

    /// The definitions that are served in one group, or in all.
    pub(crate) fn definitions(&self, store: &dyn Store, group: Option<&str>) -> Result<Vec<Arc<Definition>>, Status> {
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
    pub(crate) fn forget(&mut self) {
        self.0.get_mut().clear();
    }

    fn custom(
        &self,
        store: &dyn Store,
        name: &str,
        version: impl Fn(&Definition) -> Option<usize>,
    ) -> Result<Option<Served>, Status> {
        let Some((revision, definition)) = self.definition(store, name)? else { return Ok(None) };
        Ok(version(&definition).map(|version| Served::custom(definition, revision, version)))
    }

    fn definition(&self, store: &dyn Store, name: &str) -> Result<Option<(u64, Arc<Definition>)>, Status> {
        let (key, mut known) = (Key::new(DEFINITIONS, "", name), self.0.borrow_mut());
        let Some(revision) = store.revision_of(&key)? else {
            known.remove(name);
            return Ok(None);
        };
        if known.get(name).is_none_or(|(read_at, _)| *read_at != revision) {
            let definition = store.get(&key)?.and_then(|record| Definition::parse(&record.content.object));
            known.insert(name.to_owned(), (revision, definition.map(Arc::new)));
        }
        Ok(known[name].1.clone().map(|definition| (revision, definition)))
    }
}

/// The built-in resources that have objects of their own in the store.
pub(crate) fn stored_builtins() -> impl Iterator<Item = Served> {
    let stored = builtin::resources().iter().filter(|resource| resource.verbs.contains(&"delete"));
    stored.map(Served::builtin).filter(|served| served.strategy.view.is_none())
}
