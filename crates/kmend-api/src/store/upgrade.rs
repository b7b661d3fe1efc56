//! Moving a store to a newer Kubernetes release.

use kmend_merge::tree::Value;
use kmend_schema::{Release, Resource};

use super::{Draft, Handle, Record, Result, StoreError};
use crate::object::Read;

/// Brings an object to a resource's version, and fills in its defaults.
pub(crate) type Convert<'a> = &'a dyn Fn(&mut Value, &Resource);

impl Handle<'_> {
    /// The release that the store has on record.
    pub(crate) fn recorded_release(&self) -> Result<Option<Release>> {
        self.write(Vec::new(), |store| store.release())
    }

    pub(crate) fn record_release(&self) -> Result<()> {
        self.write(Vec::new(), |store| store.set_release(self.release()))?;
        self.forget_bootstrap()
    }

    /// Writes again those objects of a resource that `convert` changes, and counts them. A real server changes them as
    /// it reads them; kmend answers with the stored text.
    pub(crate) fn rewrite(&self, name: &str, resource: &Resource, convert: Convert) -> Result<usize> {
        let mut count = 0;
        for key in self.write(Vec::new(), |store| store.keys(name, "", None))? {
            count += self.write(vec![key.clone()], |store| {
                let Some(record) = store.get(&key)? else { return Ok(0) };
                let draft = converted(&record, resource, self.release(), convert)?;
                if draft == record.content {
                    return Ok(0);
                }
                store.write(key, Some(record), Some(draft)).map(|_| 1)
            })?;
        }
        Ok(count)
    }
}

fn converted(record: &Record, resource: &Resource, release: Release, convert: Convert) -> Result<Draft> {
    let mut object = record.object()?;
    let mut managers = record.content.managers.clone();
    convert(&mut object, resource);
    // A version that has graduated has the same fields, so its managers own what they did.
    let is_gone = |entry: &Value| release.resource(entry["apiVersion"].text(), resource.kind).is_none();
    if let Some(Value::Array(mut entries)) = record.managers()?.filter(|entries| entries.items().iter().any(is_gone)) {
        let gone = entries.iter_mut().filter(|entry| is_gone(entry));
        gone.for_each(|entry| entry["apiVersion"] = resource.api_version.into());
        managers = serde_json::to_vec(&entries).map_err(|error| StoreError::Unreadable(error.to_string()))?.into();
    }
    Ok(Draft { spelling: record.content.spelling.clone(), ..Draft::new(&object, managers) })
}
