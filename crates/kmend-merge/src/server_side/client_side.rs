//! The way from client-side apply to server-side apply, and back
//! (cases server-side/client-side-to-server-side-and-back and last-applied-follows-manager-kubectl).

use std::collections::BTreeSet;

use kmend_manifest::parse_json;

use super::entry::{Entry, Operation};
use super::error::Role;
use super::manager::FieldManager;
use super::managers::Managers;
use crate::fields::{Comparison, FieldSet, Path, Step};
use crate::json::{Entries, Json};

/// The annotation in which client-side apply keeps the file that it last applied.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The one applier for which a server heeds and updates that annotation.
pub(super) const KUBECTL: &str = "kubectl";

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

fn last_applied<V: Json>(object: &V) -> Option<&str> {
    object["metadata"]["annotations"][LAST_APPLIED].as_str().filter(|text| !text.is_empty())
}

/// What the annotation is to say after `config` is applied, if there can be one.
pub(super) fn annotation_for<V: Json>(config: &V, live: &V) -> Option<String> {
    last_applied(live).or(last_applied(config))?;
    let mut config = config.clone();
    let metadata = config.as_object_mut().and_then(|object| object.get_mut("metadata"));
    if let Some(metadata) = metadata.and_then(V::as_object_mut) {
        match metadata.get_mut("annotations").and_then(V::as_object_mut) {
            Some(annotations) => {
                annotations.remove(LAST_APPLIED);
                annotations
                    .values_mut()
                    .filter(|value| value.is_null())
                    .for_each(|value| *value = V::from(String::new()));
            }
            None => _ = metadata.remove("annotations"),
        }
    }
    Some(config.to_json() + "\n")
}

/// Rewrites the annotation if the object still has it, or drops it if it would no longer fit.
/// Returns whether that changed the object.
pub(super) fn keep_up<V: Json>(object: &mut V, annotation: String) -> bool {
    if last_applied(object).is_none_or(|text| text == annotation) {
        return false;
    }
    let Some(annotations) = object["metadata"]["annotations"].as_object_mut() else { return false };
    annotations.insert(LAST_APPLIED.into(), V::from(annotation));
    let bytes: usize = annotations.iter().map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    if bytes > MOST_ANNOTATION_BYTES {
        annotations.remove(LAST_APPLIED);
    }
    true
}

impl<V: Json> FieldManager<'_, V> {
    /// The fields that still are as client-side apply set them. kubectl takes those without a conflict.
    pub(super) fn left_by_client_side(&self, live: &V) -> FieldSet {
        let last =
            last_applied(live).and_then(|text| parse_json(text.as_bytes()).ok()).map(|parsed| V::from(parsed.value));
        let is_usable =
            |last: &V| last["apiVersion"].as_str() == Some(self.api_version) && self.check(last, Role::Config).is_ok();
        let Some(last) = last.filter(is_usable) else { return FieldSet::default() };
        let Comparison { added, modified, removed, .. } = Comparison::between(&last, live, self.ty);
        FieldSet::set_by(&last, self.ty).difference(&added).difference(&modified).difference(&removed)
    }
}

impl Managers {
    /// Whether an applier owns the last-applied annotation.
    pub fn last_applied_is_applied(&self) -> bool {
        self.annotators(Operation::Apply).next().is_some()
    }

    /// Gives the applier `name` the fields of each updater that owns the last-applied annotation, as
    /// `kubectl apply --server-side` does. Its next apply then prunes those that it omits.
    /// Returns whether any entry changed.
    pub fn hand_over_client_side(&mut self, name: &str) -> bool {
        let updaters: BTreeSet<_> =
            self.annotators(Operation::Update).map(|entry| entry.manager.name.clone()).collect();
        let is = |entry: &Entry, name: &str, operation| {
            entry.manager.name == name && entry.manager.operation == operation && entry.manager.subresource.is_empty()
        };
        let mut changed = false;
        for updater in updaters {
            let is_updater = |entry: &Entry| is(entry, &updater, Operation::Update);
            let Some(first) = self.iter().position(is_updater) else { continue };
            let heir = self.iter().position(|entry| is(entry, name, Operation::Apply)).unwrap_or(first);
            (self.0[heir].manager.name, self.0[heir].manager.operation) = (name.into(), Operation::Apply);
            let version = &self.0[heir].manager.api_version;
            if let Some(entry) = self.iter().find(|entry| is_updater(entry) && entry.manager.api_version == *version) {
                self.0[heir].fields = self.0[heir].fields.union(&entry.fields);
            }
            self.0.retain(|entry| !is_updater(entry));
            changed = true;
        }
        changed
    }

    fn annotators(&self, operation: Operation) -> impl Iterator<Item = &Entry> {
        let path = Path::dotted("metadata.annotations").join(Step::field(LAST_APPLIED));
        self.iter().filter(move |entry| entry.manager.operation == operation && entry.fields.contains(&path))
    }
}
