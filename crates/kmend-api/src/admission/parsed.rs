//! The stored objects of one resource, each parsed once. It does the job of an informer's cache in Kubernetes.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use foldhash::HashMap;
use kmend_merge::tree::Value;

use crate::request::Status;
use crate::store::Handle;

/// An object is known by its text and not by its revision, since a store and its scratch copies share their plug-ins.
pub(super) struct Parsed<T> {
    resource: &'static str,
    parse: fn(Value) -> T,
    last: Mutex<Last<T>>,
}

/// The texts that were last read, and what was made of them.
type Last<T> = (Vec<Bytes>, Arc<[Arc<T>]>);

impl<T> Parsed<T> {
    /// For a cluster-wide resource, named with its group.
    pub(super) fn new(resource: &'static str, parse: fn(Value) -> T) -> Parsed<T> {
        Parsed { resource, parse, last: Mutex::default() }
    }

    /// All that are stored now, in the order of their names.
    pub(super) fn all(&self, store: &Handle) -> Result<Arc<[Arc<T>]>, Status> {
        let records = store.list(self.resource, "", None, usize::MAX)?;
        if records.is_empty() {
            return Ok(Arc::default());
        }
        let texts = || records.iter().map(|(_, record)| &record.content.object);
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if !texts().eq(&last.0) {
            let known: HashMap<&[u8], &Arc<T>> = last.0.iter().map(Bytes::as_ref).zip(&*last.1).collect();
            let parsed = records.iter().map(|(_, record)| match known.get(record.content.object.as_ref()) {
                Some(known) => Ok(Arc::clone(known)),
                None => record.object().map(|object| Arc::new((self.parse)(object))),
            });
            *last = (texts().cloned().collect(), parsed.collect::<Result<_, _>>()?);
        }
        Ok(Arc::clone(&last.1))
    }
}
