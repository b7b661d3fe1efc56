//! Where objects are kept: in memory, or in SQLite.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;

use crate::message::Status;

/// Names an object. Keys sort by resource, then namespace, then name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    /// The plural name with its group: `pods`, `deployments.apps`.
    pub(crate) resource: Arc<str>,
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
}

impl Key {
    pub(crate) fn new(resource: &str, namespace: &str, name: &str) -> Key {
        Key { resource: resource.into(), namespace: namespace.into(), name: name.into() }
    }
}

/// One version of an object.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) revision: u64,
    pub(crate) json: Bytes,
}

impl Record {
    pub(crate) fn object(&self) -> Result<Value, StoreError> {
        serde_json::from_slice(&self.json).map_err(|_| StoreError)
    }
}

/// The store cannot be used.
#[derive(Debug)]
pub struct StoreError;

impl From<StoreError> for Status {
    fn from(_: StoreError) -> Status {
        Status::internal("the store cannot be used")
    }
}

pub(crate) trait Store: Send {
    fn get(&self, key: &Key) -> Result<Option<Record>, StoreError>;
    fn list(
        &self,
        resource: &str,
        namespace: &str,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Record)>, StoreError>;
}
