//! Where objects are kept: in memory, in SQLite, or in memory over another cluster.
//!
//! Every write takes the next revision, which is the object's resource version, and leaves a [`Change`] behind.
//! Watches replay changes, and a paged list undoes them.

mod bootstrap;
mod error;
mod handle;
mod key;
mod later_roles;
mod memory;
mod packed;
mod record;
mod shared;
mod sleepers;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(feature = "sqlite")]
mod sqlite_erase;
#[cfg(feature = "sqlite")]
mod sqlite_file;
#[cfg(feature = "sqlite")]
mod sqlite_history;
#[cfg(feature = "sqlite")]
mod sqlite_recent;
mod transaction;
#[cfg(feature = "sqlite")]
mod upgrade;

pub use error::StoreError;
pub(crate) use handle::{Handle, Source};
pub(crate) use key::{DEFINITIONS, Key};
#[cfg(feature = "sqlite")]
pub(crate) use later_roles::update_role;
pub(crate) use memory::Memory;
pub(crate) use record::{Draft, Header, Record};
pub(crate) use shared::Shared;
pub(crate) use sleepers::{Interest, Version};
#[cfg(feature = "sqlite")]
pub(crate) use sqlite::Sqlite;
pub(crate) use transaction::Transaction;

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// One write.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) revision: u64,
    pub(crate) key: Key,
    /// `None` for a create.
    pub(crate) before: Option<Record>,
    /// `None` for a removal.
    pub(crate) after: Option<Record>,
}

/// What holds the objects: the counterpart of etcd. Requests reach it through a [`Handle`].
pub(crate) trait Store: Send {
    /// The revision of the last write.
    fn revision(&self) -> Result<u64>;

    fn get(&self, key: &Key) -> Result<Option<Record>>;

    /// The revision of an object, without reading it.
    fn revision_of(&self, key: &Key) -> Result<Option<u64>> {
        Ok(self.get(key)?.map(|record| record.revision))
    }

    /// A resource's objects in key order, in one namespace or, if that is empty, in all.
    fn list(&self, resource: &str, namespace: &str, after: Option<&Key>, limit: usize) -> Result<Vec<(Key, Record)>>;

    /// The keys that [`list`](Store::list) would give without a limit.
    fn keys(&self, resource: &str, namespace: &str, after: Option<&Key>) -> Result<Vec<Key>>;

    /// The objects that name this UID as an owner, in key order.
    fn dependents(&self, uid: &str, after: Option<&Key>, limit: usize) -> Result<Vec<Key>>;

    /// A resource's first `limit` changes after a revision, or `None` if some of them have been forgotten.
    fn changes(&self, resource: &str, after: u64, limit: usize) -> Result<Option<Vec<Change>>>;

    /// Stores an object, or with `None` removes it. `before` is what the key holds now.
    fn write(&mut self, key: Key, before: Option<Record>, after: Option<Draft>) -> Result<Change>;

    /// Takes in an object from elsewhere. A store whose revisions need not rise keeps the one that it has there.
    fn adopt(&mut self, key: Key, record: Record) -> Result<()> {
        let before = self.get(&key)?;
        self.write(key, before, Some(record.content)).map(drop)
    }

    /// The release that it has on record, if it keeps one.
    #[cfg(feature = "sqlite")]
    fn release(&self) -> Result<Option<kmend_schema::Release>> {
        Ok(None)
    }

    #[cfg(feature = "sqlite")]
    fn set_release(&mut self, _: kmend_schema::Release) -> Result<()> {
        Ok(())
    }

    /// Whether a commit goes to disk, and so is worth sharing.
    fn is_durable(&self) -> bool {
        false
    }

    /// Starts a transaction. One that may write shuts other writers out.
    fn begin(&mut self, _writes: bool) -> Result<()> {
        Ok(())
    }

    /// Ends the transaction. After an error in it, or here, none of its writes is kept.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Change {
    fn new(revision: u64, key: Key, before: Option<Record>, after: Option<Draft>) -> Change {
        Change { revision, key, before, after: after.map(|draft| draft.at(revision)) }
    }

    /// The UIDs of the owners that the object lost, and of those that it has now.
    fn owners(&self) -> Result<(Vec<String>, Vec<String>)> {
        let of = |record: &Option<Record>| record.as_ref().map_or(Ok(Vec::new()), Record::owner_uids);
        let (mut lost, present) = (of(&self.before)?, of(&self.after)?);
        let kept: std::collections::HashSet<&String> = present.iter().collect();
        lost.retain(|uid| !kept.contains(uid));
        Ok((lost, present))
    }
}
