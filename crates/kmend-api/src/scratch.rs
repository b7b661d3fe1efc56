//! What a store in memory can be a copy of: another store in this process, or any cluster.

use std::sync::Arc;

use kmend_merge::tree::Value;

use crate::cluster::Cluster;
use crate::object::Read;
use crate::request::{Request, Status};
use crate::resource::{RestMapper, Served};
use crate::state::State;
use crate::store::{DEFINITIONS, Draft, Handle, Key, Record, Shared, Source, StoreError};

impl Source for Arc<Shared> {
    fn get(&self, key: &Key, _: &Handle) -> Result<Option<Record>, StoreError> {
        let origin = Handle::for_copying(self);
        origin.get(key).and_then(|found| origin.finish().map(|()| found))
    }

    fn list(&self, resource: &str, namespace: &str, _: &Handle) -> Result<Vec<(Key, Record)>, StoreError> {
        let origin = Handle::for_copying(self);
        origin.list(resource, namespace, None, usize::MAX).and_then(|found| origin.finish().map(|()| found))
    }

    fn bootstraps(&self) -> bool {
        Shared::bootstraps(self)
    }
}

impl Source for Arc<dyn Cluster> {
    fn get(&self, key: &Key, copy: &Handle) -> Result<Option<Record>, StoreError> {
        fetch(&**self, key, copy).map_err(|status| StoreError::Unreadable(status.message))
    }

    fn list(&self, resource: &str, namespace: &str, copy: &Handle) -> Result<Vec<(Key, Record)>, StoreError> {
        fetch_list(&**self, resource, namespace, copy).map_err(|status| StoreError::Unreadable(status.message))
    }
}

/// What admission looks up may be closed to a user who can write the object itself. It then counts as absent.
fn fetch(cluster: &dyn Cluster, key: &Key, copy: &Handle) -> Result<Option<Record>, Status> {
    let Some(served) = RestMapper::default().stored_as(copy, &key.resource)? else { return Ok(None) };
    let object = match ask(cluster, Request::get(served.path(key.namespace(), key.name()))) {
        Err(status) if status.code == 403 && &*key.resource == "namespaces" => {
            kmend_merge::tree::json!({"metadata": {"name": key.name()}})
        }
        Err(status) if status.code == 403 && key.namespace().is_empty() && &*key.resource != DEFINITIONS => {
            return Ok(None);
        }
        Err(status) if status.code == 404 => return Ok(None),
        answer => answer?,
    };
    Ok(Some(as_stored(&served, object)?.1))
}

fn fetch_list(
    cluster: &dyn Cluster,
    resource: &str,
    namespace: &str,
    copy: &Handle,
) -> Result<Vec<(Key, Record)>, Status> {
    let Some(served) = RestMapper::default().stored_as(copy, resource)? else { return Ok(Vec::new()) };
    let (mut found, mut next) = (Vec::new(), String::new());
    loop {
        let request = Request::get(served.path(namespace, "")).with_param("limit", "500").with_param("continue", next);
        let mut page = match ask(cluster, request) {
            Err(status) if matches!(status.code, 403 | 404) => return Ok(found),
            answer => answer?,
        };
        for object in page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default() {
            found.push(as_stored(&served, object)?);
        }
        next = page["metadata"]["continue"].text().to_owned();
        if next.is_empty() {
            return Ok(found);
        }
    }
}

fn ask(cluster: &dyn Cluster, request: Request) -> Result<Value, Status> {
    cluster.call(request).map_err(Status::unexplained)?.into_result().map(Value::from)
}

/// The record of an object that was saved from some cluster.
pub(crate) fn record_of(state: &State, object: Value) -> Result<(Key, Record), Status> {
    let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
    let served = state.mapper.of_kind(&state.store, api_version, kind)?;
    let unknown = || Status::bad_request(format!("no resource has the kind {kind:?} in version {api_version:?}"));
    as_stored(&served.ok_or_else(unknown)?, object)
}

fn as_stored(served: &Served, mut object: Value) -> Result<(Key, Record), Status> {
    let metadata = object.get_mut("metadata").filter(|metadata| !metadata["name"].text().is_empty());
    let metadata = metadata.ok_or_else(|| Status::bad_request("the object has no name"))?;
    let namespace = match metadata["namespace"].text() {
        _ if !served.is_namespaced() => "",
        "" => "default",
        namespace => namespace,
    };
    let key = Key::new(served.group_resource.clone(), namespace, metadata["name"].text());
    if served.is_namespaced() {
        metadata["namespace"] = key.namespace().into();
    }
    let revision = metadata["resourceVersion"].text().parse::<i64>().map_or(1, |number| number.max(1).cast_unsigned());
    let managers = Some(&metadata["managedFields"]).filter(|list| !list.is_blank()).map(kmend_merge::tree::to_json);
    object["apiVersion"] = served.api_version().into();
    object["kind"] = served.kind().name.into();
    Ok((key, Draft::new(&served.to_internal(object), managers.unwrap_or_default().into()).at(revision)))
}
