//! What the open transaction of a store on disk has just read. One write asks several times for its object and its
//! namespace, and for policies, webhooks and quotas, of which most stores have none.

use std::collections::VecDeque;

use super::{Key, Record};

/// So many of each sort are remembered.
const MOST_OBJECTS: usize = 8;
const MOST_EMPTY: usize = 32;

#[derive(Default)]
pub(super) struct Recent {
    /// The revisions of objects, or `None` for those that are absent.
    revisions: VecDeque<(Key, Option<u64>)>,
    versions: VecDeque<Record>,
    /// The resources that have no object in a namespace, or with `""` in any.
    empty: VecDeque<(String, String)>,
}

impl Recent {
    pub(super) fn revision_of(&self, key: &Key) -> Option<Option<u64>> {
        self.revisions.iter().find(|(known, _)| known == key).map(|(_, revision)| *revision)
    }

    pub(super) fn note_revision(&mut self, key: &Key, revision: Option<u64>) {
        note(&mut self.revisions, MOST_OBJECTS, (key.clone(), revision));
    }

    pub(super) fn version(&self, revision: u64) -> Option<Record> {
        self.versions.iter().find(|record| record.revision == revision).cloned()
    }

    pub(super) fn note_version(&mut self, record: &Record) {
        note(&mut self.versions, MOST_OBJECTS, record.clone());
    }

    pub(super) fn is_empty(&self, resource: &str, namespace: &str) -> bool {
        self.empty.iter().any(|(known, within)| known == resource && within == namespace)
    }

    pub(super) fn note_empty(&mut self, resource: &str, namespace: &str) {
        note(&mut self.empty, MOST_EMPTY, (resource.to_owned(), namespace.to_owned()));
    }

    /// Forgets what a write of this object makes untrue.
    pub(super) fn forget(&mut self, key: &Key) {
        self.revisions.retain(|(known, _)| known != key);
        self.empty.retain(|(known, _)| **known != *key.resource);
    }
}

fn note<T>(newest_first: &mut VecDeque<T>, most: usize, new: T) {
    newest_first.truncate(most - 1);
    newest_first.push_front(new);
}
