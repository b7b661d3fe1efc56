//! An object's `managedFields`.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::entry::{Entry, Manager, Operation};
use super::error::Error;
use crate::fields::compact::Compact;
use crate::fields::{FieldSet, Path};
use crate::json::Json;

/// An object keeps this many entries of updaters.
const MOST_UPDATERS: usize = 10;

/// Who owns which fields of one object. It serializes as the `managedFields` array.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Managers(pub(super) Vec<Entry>);

impl Managers {
    /// Reads a `managedFields` array. Null stands for an empty one.
    pub fn from_value(managed_fields: &Value) -> Result<Managers, Error> {
        Managers::deserialize(managed_fields).map_err(|cause| Error::Managers(cause.to_string()))
    }

    /// As [`Managers::from_value`], for any kind of tree. By way of text is the quicker way.
    pub(crate) fn of(managed_fields: &impl Json) -> Result<Managers, Error> {
        let compact = Managers::read_compact(&managed_fields.to_json());
        compact.map_or_else(|| Managers::from_value(&managed_fields.to_value()), Ok)
    }

    /// The `managedFields` array.
    pub fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("every key is a string")
    }

    /// Appends the `managedFields` array as JSON without spaces. It is several times quicker than serde.
    pub fn write_compact(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (at, entry) in self.iter().enumerate() {
            out.extend((at > 0).then_some(b','));
            entry.write_compact(out);
        }
        out.push(b']');
    }

    /// Reads what [`write_compact`](Self::write_compact) has written. It gives `None` for JSON in another layout, and for
    /// rare escapes and depths: deserialize those.
    pub fn read_compact(json: &str) -> Option<Managers> {
        let (mut text, mut entries) = (Compact::new(json), Vec::new());
        text.take("[")?;
        while entries.is_empty() || text.take(",").is_some() {
            entries.push(Entry::read_compact(&mut text)?);
        }
        text.take("]").filter(|()| text.is_at_end()).map(|()| Managers(entries))
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entries, in their stored order: appliers first, and the oldest first.
    pub fn iter(&self) -> std::slice::Iter<'_, Entry> {
        self.0.iter()
    }

    /// The entries that hold this very path.
    pub fn owners<'a>(&'a self, path: &Path) -> impl Iterator<Item = &'a Entry> {
        self.0.iter().filter(|entry| entry.fields.contains(path))
    }

    /// Whether the two differ in nothing but their times, and the order that follows from those.
    pub fn same_owners(&self, other: &Managers) -> bool {
        let same = |a: &Entry, b: &Entry| a.manager == b.manager && a.fields == b.fields;
        self.0.len() == other.0.len()
            && self.iter().zip(other).all(|(a, beside)| same(a, beside) || other.iter().any(|b| same(a, b)))
    }

    pub(super) fn take(&mut self, manager: &Manager) -> Option<Entry> {
        Some(self.0.remove(self.0.iter().position(|entry| entry.manager.is(manager))?))
    }

    /// Adds fields to a manager's entry, which it makes if need be.
    pub(super) fn grant(&mut self, manager: Manager, fields: &FieldSet, time: Option<String>) {
        let fields = self.take(&manager).map_or_else(|| fields.clone(), |entry| entry.fields.union(fields));
        self.0.push(Entry { manager, time, fields });
    }

    /// Of two entries for one manager, a server heeds the later.
    pub(super) fn drop_repeats(&mut self) {
        if self.0.len() > 1 {
            self.0.reverse();
            self.0.sort_by(|a, b| a.manager.identity().cmp(&b.manager.identity()));
            self.0.dedup_by(|a, b| a.manager.is(&b.manager));
        }
    }

    pub(super) fn sort(&mut self) {
        fn key(Entry { manager, time, .. }: &Entry) -> impl Ord {
            (manager.operation, time, &manager.name, &manager.api_version, &manager.subresource)
        }
        self.0.sort_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Folds the oldest updaters of each version into one (case server-side/oldest-updaters-become-ancient-changes).
    pub(super) fn cap_updaters(&mut self) {
        let is_updater = |entry: &&Entry| entry.manager.operation == Operation::Update;
        let mut excess = self.iter().filter(is_updater).count().saturating_sub(MOST_UPDATERS);
        if excess == 0 {
            return;
        }
        let mut by_age: Vec<_> = self.iter().filter(is_updater).cloned().collect();
        by_age.sort_by_cached_key(|entry| (entry.time.clone(), entry.manager.rank()));
        let mut oldest: Vec<&Manager> = Vec::new();
        for Entry { manager, time, fields } in &by_age {
            let Some(first) = oldest.iter().find(|first| first.api_version == manager.api_version) else {
                oldest.push(manager);
                continue;
            };
            let ancient = Manager { name: "ancient-changes".into(), subresource: String::new(), ..manager.clone() };
            let so_far = self.take(&ancient).or_else(|| self.take(first)).map(|entry| entry.fields);
            self.grant(ancient, &so_far.unwrap_or_default().union(fields), time.clone());
            self.take(manager);
            excess -= 1;
            if excess == 0 {
                break;
            }
        }
    }
}

impl<'a> IntoIterator for &'a Managers {
    type Item = &'a Entry;
    type IntoIter = std::slice::Iter<'a, Entry>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'de> Deserialize<'de> for Managers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Managers, D::Error> {
        Option::deserialize(deserializer).map(|entries| Managers(entries.unwrap_or_default()))
    }
}
