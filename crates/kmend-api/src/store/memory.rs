//! A store that lasts as long as its process.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Change, Draft, Key, Record, Result, Store};

/// History ends at whichever of these it reaches first. The bytes are those of versions that only history holds.
const HISTORY_CHANGES: usize = 10_000;
const HISTORY_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct Memory {
    revision: u64,
    resources: HashMap<Arc<str>, Objects>,
    dependents: HashMap<String, BTreeSet<Key>>,
    /// The resource of each remembered change, oldest first.
    history: VecDeque<Arc<str>>,
    history_bytes: usize,
}

/// One resource's objects and changes.
#[derive(Default)]
struct Objects {
    objects: BTreeMap<Arc<str>, Record>,
    changes: VecDeque<Change>,
    /// The revision of the last change that was dropped.
    forgotten: u64,
}

impl Memory {
    fn index(&mut self, change: &Change) -> Result<()> {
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
        match &change.after {
            Some(record) => objects.insert(change.key.path.clone(), record.clone()),
            None => objects.remove(&change.key.path),
        };
        Ok(())
    }

    fn remember(&mut self, change: Change) {
        let weight = |change: &Change| change.before.as_ref().map_or(0, |record| record.content.len());
        self.history_bytes += weight(&change);
        self.history.push_back(change.key.resource.clone());
        self.resources.entry(change.key.resource.clone()).or_default().changes.push_back(change);
        while (self.history.len() > HISTORY_CHANGES || self.history_bytes > HISTORY_BYTES)
            && let Some(kept) = self.history.pop_front().and_then(|resource| self.resources.get_mut(&resource))
            && let Some(oldest) = kept.changes.pop_front()
        {
            kept.forgotten = oldest.revision;
            self.history_bytes -= weight(&oldest);
        }
    }

    fn range(&self, resource: &str, namespace: &str, after: Option<&Key>) -> impl Iterator<Item = (Key, &Record)> {
        let (low, high) = Key::bounds(namespace, after);
        let kept = self.resources.get_key_value(resource).filter(|_| low < high);
        kept.into_iter().flat_map(move |(resource, kept)| {
            let found = kept.objects.range::<str, _>((Bound::Excluded(&*low), Bound::Excluded(&*high)));
            found.map(|(path, record)| (Key { resource: resource.clone(), path: path.clone() }, record))
        })
    }
}

impl Store for Memory {
    fn revision(&self) -> Result<u64> {
        Ok(self.revision)
    }

    fn get(&self, key: &Key) -> Result<Option<Record>> {
        Ok(self.resources.get(&key.resource).and_then(|kept| kept.objects.get(&key.path)).cloned())
    }

    fn list(&self, resource: &str, namespace: &str, after: Option<&Key>, limit: usize) -> Result<Vec<(Key, Record)>> {
        Ok(self.range(resource, namespace, after).take(limit).map(|(key, record)| (key, record.clone())).collect())
    }

    fn keys(&self, resource: &str, namespace: &str, after: Option<&Key>) -> Result<Vec<Key>> {
        Ok(self.range(resource, namespace, after).map(|(key, _)| key).collect())
    }

    fn dependents(&self, uid: &str) -> Result<Vec<Key>> {
        Ok(self.dependents.get(uid).into_iter().flatten().cloned().collect())
    }

    fn changes(&self, resource: &str, after: u64, limit: usize) -> Result<Option<Vec<Change>>> {
        let Some(kept) = self.resources.get(resource) else { return Ok(Some(Vec::new())) };
        let first = kept.changes.partition_point(|change| change.revision <= after);
        Ok((after >= kept.forgotten).then(|| kept.changes.range(first..).take(limit).cloned().collect()))
    }

    fn adopt(&mut self, key: Key, record: Record) -> Result<()> {
        self.revision = self.revision.max(record.revision);
        let before = self.get(&key)?;
        self.index(&Change { revision: record.revision, key, before, after: Some(record) })
    }

    fn write(&mut self, key: Key, before: Option<Record>, after: Option<Draft>) -> Result<Change> {
        let change = Change::new(self.revision + 1, key, before, after);
        self.index(&change)?;
        self.revision = change.revision;
        self.remember(change.clone());
        Ok(change)
    }
}
