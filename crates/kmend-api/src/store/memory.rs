//! A store that lasts as long as its process.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::packed::{Kept, Names};
use super::{Change, Draft, Key, Record, Result, Store};

/// History ends at whichever of these it reaches first. The bytes are those of versions that only history holds.
const HISTORY_CHANGES: usize = 10_000;
const HISTORY_BYTES: usize = 32 << 20;

/// A resource's objects are packed once it has this many. So those that every request reads, such as namespaces,
/// roles and policies, are mostly text.
const PACKED_FROM: usize = 256;
/// The last writes stay text, up to so many bytes. Watchers are about to read them, and many are soon written again.
const FRESH_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Memory {
    revision: u64,
    resources: HashMap<Arc<str>, Objects>,
    dependents: HashMap<String, BTreeSet<Key>>,
    /// The resource of each remembered change, oldest first.
    history: VecDeque<Arc<str>>,
    history_bytes: usize,
    /// The objects that wait to be packed, oldest first: the key, revision and size of each.
    fresh: VecDeque<(Key, u64, usize)>,
    fresh_bytes: usize,
}

/// One version of an object, which history shares. It may be packed only while it is the current one.
#[derive(Clone)]
struct Version(Arc<Mutex<Kept>>);

impl Version {
    fn of(record: &Record) -> Version {
        Version(Arc::new(Mutex::new(Kept::Text(record.clone()))))
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One resource's objects and changes.
#[derive(Default)]
struct Objects {
    objects: BTreeMap<Arc<str>, Version>,
    changes: VecDeque<KeptChange>,
    /// The revision of the last change that was dropped.
    forgotten: u64,
    names: Names,
}

struct KeptChange {
    revision: u64,
    key: Key,
    before: Option<Version>,
    after: Option<Version>,
    /// The size of `before`.
    weight: usize,
}

impl Objects {
    fn read(&self, version: &Version) -> Result<Record> {
        self.names.unpack(&version.kept())
    }

    fn change(&self, at: usize) -> Result<Change> {
        let KeptChange { revision, key, before, after, .. } = &self.changes[at];
        let read = |version: &Option<Version>| version.as_ref().map(|version| self.read(version)).transpose();
        Ok(Change { revision: *revision, key: key.clone(), before: read(before)?, after: read(after)? })
    }
}

impl Memory {
    /// Makes the change to the objects and to the index of owners.
    fn index(&mut self, change: &Change) -> Result<KeptChange> {
        let (lost, present) = change.owners()?;
        for uid in lost {
            if self.dependents.get_mut(&uid).is_some_and(|keys| keys.remove(&change.key) && keys.is_empty()) {
                self.dependents.remove(&uid);
            }
        }
        for uid in present {
            self.dependents.entry(uid).or_default().insert(change.key.clone());
        }
        let objects = &mut self.resources.entry(change.key.resource.clone()).or_default().objects;
        let after = change.after.as_ref().map(Version::of);
        let replaced = match &after {
            Some(version) => objects.insert(change.key.path.clone(), version.clone()),
            None => objects.remove(&change.key.path),
        };
        let before = change.before.as_ref().map(|record| match replaced {
            Some(version) => {
                *version.kept() = Kept::Text(record.clone());
                version
            }
            None => Version::of(record),
        });
        if let Some(record) = change.after.as_ref().filter(|_| objects.len() > PACKED_FROM) {
            self.fresh.push_back((change.key.clone(), record.revision, record.content.len()));
            self.fresh_bytes += record.content.len();
            self.pack_the_oldest();
        }
        let weight = change.before.as_ref().map_or(0, |record| record.content.len());
        Ok(KeptChange { revision: change.revision, key: change.key.clone(), before, after, weight })
    }

    /// It packs several objects in a row, which costs much less than one with each write.
    fn pack_the_oldest(&mut self) {
        let most = if self.fresh_bytes > FRESH_BYTES { FRESH_BYTES / 8 * 7 } else { FRESH_BYTES };
        while self.fresh_bytes > most
            && let Some((key, revision, bytes)) = self.fresh.pop_front()
        {
            self.fresh_bytes -= bytes;
            if let Some(Objects { objects, names, .. }) = self.resources.get_mut(&key.resource)
                && let Some(mut kept) = objects.get(&key.path).map(Version::kept)
                && let Kept::Text(record) = &*kept
                && record.revision == revision
            {
                *kept = names.pack(record);
            }
        }
    }

    fn remember(&mut self, change: KeptChange) {
        self.history_bytes += change.weight;
        self.history.push_back(change.key.resource.clone());
        self.resources.entry(change.key.resource.clone()).or_default().changes.push_back(change);
        while (self.history.len() > HISTORY_CHANGES || self.history_bytes > HISTORY_BYTES)
            && let Some(kept) = self.history.pop_front().and_then(|resource| self.resources.get_mut(&resource))
            && let Some(oldest) = kept.changes.pop_front()
        {
            kept.forgotten = oldest.revision;
            self.history_bytes -= oldest.weight;
        }
    }

    fn range(
        &self,
        resource: &str,
        namespace: &str,
        after: Option<&Key>,
    ) -> impl Iterator<Item = (Key, &Objects, &Version)> {
        let (low, high) = Key::bounds(namespace, after);
        let own = self.resources.get_key_value(resource).filter(|_| low < high);
        own.into_iter().flat_map(move |(resource, own)| {
            let found = own.objects.range::<str, _>((Bound::Excluded(&*low), Bound::Excluded(&*high)));
            found.map(move |(path, version)| (Key { resource: resource.clone(), path: path.clone() }, own, version))
        })
    }
}

impl Store for Memory {
    fn revision(&self) -> Result<u64> {
        Ok(self.revision)
    }

    fn get(&self, key: &Key) -> Result<Option<Record>> {
        let own = self.resources.get(&key.resource);
        own.and_then(|own| Some(own.read(own.objects.get(&key.path)?))).transpose()
    }

    fn revision_of(&self, key: &Key) -> Result<Option<u64>> {
        let version = self.resources.get(&key.resource).and_then(|own| own.objects.get(&key.path));
        Ok(version.map(|version| version.kept().revision()))
    }

    fn list(&self, resource: &str, namespace: &str, after: Option<&Key>, limit: usize) -> Result<Vec<(Key, Record)>> {
        let found = self.range(resource, namespace, after).take(limit);
        found.map(|(key, own, version)| Ok((key, own.read(version)?))).collect()
    }

    fn keys(&self, resource: &str, namespace: &str, after: Option<&Key>) -> Result<Vec<Key>> {
        Ok(self.range(resource, namespace, after).map(|(key, ..)| key).collect())
    }

    fn dependents(&self, uid: &str, after: Option<&Key>, limit: usize) -> Result<Vec<Key>> {
        let range = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        Ok(self
            .dependents
            .get(uid)
            .into_iter()
            .flat_map(|keys| keys.range::<Key, _>(range))
            .take(limit)
            .cloned()
            .collect())
    }

    fn changes(&self, resource: &str, after: u64, limit: usize) -> Result<Option<Vec<Change>>> {
        let Some(kept) = self.resources.get(resource) else { return Ok(Some(Vec::new())) };
        let first = kept.changes.partition_point(|change| change.revision <= after);
        let wanted = (first..kept.changes.len()).take(limit);
        (after >= kept.forgotten).then(|| wanted.map(|at| kept.change(at)).collect()).transpose()
    }

    fn adopt(&mut self, key: Key, record: Record) -> Result<()> {
        self.revision = self.revision.max(record.revision);
        let before = self.get(&key)?;
        self.index(&Change { revision: record.revision, key, before, after: Some(record) }).map(drop)
    }

    fn write(&mut self, key: Key, before: Option<Record>, after: Option<Draft>) -> Result<Change> {
        let change = Change::new(self.revision + 1, key, before, after);
        let kept = self.index(&change)?;
        self.revision = change.revision;
        self.remember(kept);
        Ok(change)
    }
}
