//! The dry run of a take-over.
//!
//! A cluster's dry run of the apply would not see the inheritance, which is a write of its own. So the steps are taken
//! on a model that only merges, and the cluster is asked for a dry run of a patch to the merged object. That brings in
//! its defaults, its admission and its validation.

use std::sync::Mutex;
use std::time::Duration;

use kmend_api::{Cluster, ClusterError, Method, PatchType, Request, Response, Status, preview};
use kmend_merge::json_patch::{self, Dialect};
use kmend_merge::server_side::{Converter, FieldManager, Managers};
use kmend_schema::Type;
use serde_json::{Value, json};

use super::Steps;
use crate::error::Error;
use crate::json::{body, remove_metadata, to_token};
use crate::object::item::Item;
use crate::options::{DryRun, WriteOptions};
use crate::session::{Session, lock};
use crate::verbs::apply::{ServerSide, server_side};

/// What the take-over would store. The outer error is the cluster's refusal, and the inner one says why nothing is
/// known.
pub(super) fn foresee(session: &Session, steps: &Steps, live: &Value) -> Result<Result<Value, Error>, Error> {
    let Steps { item, mode, write, heritage } = *steps;
    let subresource = mode.subresource.as_deref();
    let model = Model { item, ty: &heritage.ty, subresource, object: live.clone().into(), merged: Mutex::default() };
    // The conflicts are the cluster's to find, and it has been asked.
    let forced = ServerSide { force_conflicts: true, ..mode.clone() };
    let for_real = WriteOptions { dry_run: DryRun::None, ..write.clone() };
    let mut modelled =
        match (Steps { mode: &forced, write: &for_real, ..*steps }).take(&session.on(&model), live.clone()) {
            Ok(modelled) => modelled,
            Err(cause) => return Ok(Err(cause)),
        };
    let patch =
        Request::patch(item.subresource_path(subresource)?, PatchType::Json, as_patch(live, &lock(&model.merged)));
    let patch = WriteOptions { dry_run: DryRun::Server, ..write.clone() }.on(patch, server_side::MANAGER);
    let is_dry = write.dry_run != DryRun::None;
    let mut object = match if is_dry { session.send(patch) } else { session.quiet().send(patch) } {
        Err(error) if error.has_code(400) && error.message().contains("does not support dry run") => {
            return Ok(Err(error));
        }
        answer => answer?,
    };
    object["metadata"]["managedFields"] = modelled["metadata"]["managedFields"].take();
    if let Some(version) = heritage.unlike.first().filter(|_| is_dry && item.resource.compiled_type().is_none()) {
        session.warn(&format!("{item} has other fields in {version}, and a dry run cannot tell which of those go"));
    }
    Ok(Ok(object))
}

/// The JSON Patch that gives `live` the content of `merged`, if it still has the version that was read.
pub(crate) fn as_patch(live: &Value, merged: &Value) -> Value {
    let mut merged = merged.clone();
    remove_metadata(&mut merged, &["managedFields"]);
    merged["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
    let gone = live.as_object().into_iter().flatten().filter(|(key, _)| merged.get(key).is_none());
    let gone = gone.map(|(key, _)| json!({"op": "remove", "path": format!("/{}", to_token(key))}));
    let changed = merged.as_object().into_iter().flatten().filter(|(key, value)| live.get(key) != Some(value));
    let changed =
        changed.map(|(key, value)| json!({"op": "add", "path": format!("/{}", to_token(key)), "value": value}));
    gone.chain(changed).collect()
}

/// A cluster of one object, which takes applies and new owners, and checks nothing.
struct Model<'a> {
    item: &'a Item,
    ty: &'a Type,
    subresource: Option<&'a str>,
    object: Mutex<Value>,
    /// The object after the last apply's merge, before any default.
    merged: Mutex<Value>,
}

impl Model<'_> {
    /// The object as it is stored after an apply, and as it was merged.
    fn apply(&self, live: &Value, request: Request) -> Result<(Value, Value), Status> {
        let resource = &self.item.resource;
        if resource.compiled_type().is_some() && self.subresource.is_none() {
            let mut answer = preview(resource.release.unwrap_or_default(), live, self.ty, &request.with_trace());
            let merged = answer.trace.take().and_then(|trace| trace.requested().cloned());
            return answer.into_result().map(|stored| (stored.clone(), merged.unwrap_or(stored)));
        }
        let (version, now) = (resource.api_version(), format!("{:.0}", jiff::Timestamp::now()));
        let unowned: &[&str] = match self.subresource {
            Some("status") => &["spec"],
            None if resource.subresources.iter().any(|name| name == "status") => &["status"],
            _ => &[],
        };
        let server = FieldManager::new(self.ty, &version).at(&now).converter(self).never_owning(unowned);
        let server = server.subresource(self.subresource.unwrap_or_default());
        let mut bare = live.clone();
        remove_metadata(&mut bare, &["managedFields"]);
        let name = request.param("fieldManager").unwrap_or_default();
        let applied = Managers::from_value(&live["metadata"]["managedFields"])
            .and_then(|managers| server.apply(Some(&bare), body(&request).into_owned(), managers, name, true))
            .map_err(|cause| Status::new(cause.status(), "", cause.to_string()))?;
        let mut stored = applied.object.clone();
        stored["metadata"]["managedFields"] = applied.managers.to_value();
        Ok((stored, applied.object))
    }
}

/// Versions are taken to differ in their names alone, as they do unless a webhook converts them.
impl Converter for Model<'_> {
    fn schema(&self, _: &str) -> Option<&Type> {
        Some(self.ty)
    }

    fn convert(&self, object: &Value, api_version: &str) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let mut object = object.clone();
        object["apiVersion"] = api_version.into();
        Ok(object)
    }
}

impl Cluster for Model<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        let mut object = lock(&self.object);
        if request.content_type == PatchType::Apply.media_type() {
            match self.apply(&object, request) {
                Ok(applied) => (*object, *lock(&self.merged)) = applied,
                Err(refusal) => return Ok(refusal.into()),
            }
        } else if request.method == Method::Patch {
            json_patch::apply(&mut object, &body(&request), Dialect::Kubernetes).map_err(ClusterError::new)?;
        }
        Ok(Response::new(200, object.clone()))
    }

    fn pause(&self, _: Duration) {}
}
