//! A store that lasts as long as its process.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use foldhash::HashMap;

use super::packed::{Kept, Names};
use super::{Change, Draft, Key, Record, Result, Store};

/// History ends at whichever of these it reaches first. The bytes are those of versions that only history holds.
const HISTORY_CHANGES: usize = 10_000;
const HISTORY_BYTES: usize = 32 << 20;

/// A resource's objects are packed once it has this many. So those that every request reads, such as namespaces,
/// roles and policies, are mostly text.
const PACKED_FROM: usize = 256;
/// This many of a resource's last changes are kept as text too, since each watcher is about to read them.
const RECENT: usize = 16;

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
    objects: BTreeMap<Arc<str>, Arc<Kept>>,
    changes: VecDeque<KeptChange>,
    /// The last of `changes` once more, unpacked.
    recent: VecDeque<Change>,
    /// The revision of the last change that was dropped.
    forgotten: u64,
    names: Names,
}

struct KeptChange {
    revision: u64,
    key: Key,
    before: Option<Arc<Kept>>,
    after: Option<Arc<Kept>>,
}

impl KeptChange {
    fn weight(&self) -> usize {
        self.before.as_ref().map_or(0, |kept| kept.len())
    }
}

impl Objects {
    fn change(&self, at: usize) -> Result<Change> {
        if let Some(recent) = (at + self.recent.len()).checked_sub(self.changes.len()) {
            return Ok(self.recent[recent].clone());
        }
        let KeptChange { revision, key, before, after } = &self.changes[at];
        let unpack = |kept: &Option<Arc<Kept>>| kept.as_ref().map(|kept| self.names.unpack(kept)).transpose();
        Ok(Change { revision: *revision, key: key.clone(), before: unpack(before)?, after: unpack(after)? })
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
        let Objects { objects, names, .. } = self.resources.entry(change.key.resource.clone()).or_default();
        let keep = |record: &Record| match objects.len() < PACKED_FROM {
            true => Kept::Text(record.clone()),
            false => names.pack(record),
        };
        let after = change.after.as_ref().map(keep).map(Arc::new);
        let replaced = match &after {
            Some(kept) => objects.insert(change.key.path.clone(), Arc::clone(kept)),
            None => objects.remove(&change.key.path),
        };
        let before = change.before.as_ref().map(|record| replaced.unwrap_or_else(|| Kept::Text(record.clone()).into()));
        Ok(KeptChange { revision: change.revision, key: change.key.clone(), before, after })
    }

    fn remember(&mut self, change: KeptChange, as_text: Change) {
        self.history_bytes += change.weight();
        self.history.push_back(change.key.resource.clone());
        let own = self.resources.entry(change.key.resource.clone()).or_default();
        own.changes.push_back(change);
        if own.recent.len() == RECENT {
            own.recent.pop_front();
        }
        own.recent.push_back(as_text);
        while (self.history.len() > HISTORY_CHANGES || self.history_bytes > HISTORY_BYTES)
            && let Some(kept) = self.history.pop_front().and_then(|resource| self.resources.get_mut(&resource))
            && let Some(oldest) = kept.changes.pop_front()
        {
            kept.recent.pop_front_if(|recent| recent.revision == oldest.revision);
            kept.forgotten = oldest.revision;
            self.history_bytes -= oldest.weight();
        }
    }

    fn range(
        &self,
        resource: &str,
        namespace: &str,
        after: Option<&Key>,
    ) -> impl Iterator<Item = (Key, &Names, &Arc<Kept>)> {
        let (low, high) = Key::bounds(namespace, after);
        let own = self.resources.get_key_value(resource).filter(|_| low < high);
        own.into_iter().flat_map(move |(resource, own)| {
            let found = own.objects.range::<str, _>((Bound::Excluded(&*low), Bound::Excluded(&*high)));
            found.map(|(path, kept)| (Key { resource: resource.clone(), path: path.clone() }, &own.names, kept))
        })
    }
}

impl Store for Memory {
    fn revision(&self) -> Result<u64> {
        Ok(self.revision)
    }

    fn get(&self, key: &Key) -> Result<Option<Record>> {
        let own = self.resources.get(&key.resource);
        own.and_then(|own| Some(own.names.unpack(own.objects.get(&key.path)?))).transpose()
    }

    fn revision_of(&self, key: &Key) -> Result<Option<u64>> {
        Ok(self.resources.get(&key.resource).and_then(|own| own.objects.get(&key.path)).map(|kept| kept.revision()))
    }

    fn list(&self, resource: &str, namespace: &str, after: Option<&Key>, limit: usize) -> Result<Vec<(Key, Record)>> {
        let found = self.range(resource, namespace, after).take(limit);
        found.map(|(key, names, kept)| Ok((key, names.unpack(kept)?))).collect()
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
        self.remember(kept, change.clone());
        Ok(change)
    }
}
