//! `Api::upgrade_store`.

use std::path::Path;
use std::sync::Arc;

use kmend_merge::tree::Value;
use kmend_schema::{Release, Resource};

use crate::resource::stored_builtins;
use crate::store::{Handle, Shared, Sqlite, StoreError, update_role};
use crate::{Api, kinds};

/// What [`Api::upgrade_store`] has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upgrade {
    /// The release that the store had.
    pub from: Release,
    /// How many objects have gained a default, or moved to another API version.
    pub changed: usize,
}

impl Api {
    /// Moves the store in this folder to a newer release, as an upgrade does a cluster: its objects get that release's
    /// defaults. The store moves whole or not at all, and cannot move back.
    pub fn upgrade_store(folder: &Path, to: Release) -> Result<Upgrade, StoreError> {
        let store = Arc::new(Shared::new(Box::new(Sqlite::open_existing(folder, true)?), None, to));
        let mut outcome = None;
        // An error of the store dooms the whole batch.
        store.batch(&mut || outcome = Some(upgrade(&Handle::new(&store, true), folder)))?;
        outcome.unwrap_or_else(|| Err(StoreError::Io { path: folder.into(), cause: "it is busy".to_owned() }))
    }
}

fn upgrade(store: &Handle, folder: &Path) -> Result<Upgrade, StoreError> {
    let to = store.release();
    let from = store.recorded_release()?.unwrap_or(to);
    if from.minor() > to.minor() {
        return Err(StoreError::OtherRelease { path: folder.into(), found: from, wanted: to });
    }
    if from.version() == to.version() {
        return Ok(Upgrade { from, changed: 0 });
    }
    let convert = |object: &mut Value, resource: &Resource| {
        let view = kinds::strategy(resource.api_version, resource.kind, to).view.as_ref();
        object["apiVersion"] = view.map_or(resource.api_version, |view| view.stored_as).into();
        kinds::default(object, resource.ty, &to);
        update_role(object, to);
    };
    let mut changed = 0;
    for served in stored_builtins(to) {
        let Some(resource) = served.as_builtin() else { continue };
        changed += store.rewrite(&served.group_resource, resource, &convert)?;
    }
    store.record_release()?;
    Ok(Upgrade { from, changed })
}
