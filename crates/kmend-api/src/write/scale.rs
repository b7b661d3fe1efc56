//! The scale subresource: one more view of an object.

use kmend_merge::server_side::Managers;
use kmend_merge::tree::{Value, json};
use kmend_schema::{Type, builtin};

use super::metadata;
use super::writer::Proposal;
use crate::object::Read;
use crate::object::normalize::normalize;
use crate::request::{Qualified, Refusal, Status};
use crate::resource::{Served, Target};
use crate::selector::LabelSelector;
use crate::store::Record;
use crate::validation::{Report, meta, names};

/// Stands for the replicas of a custom object that has none, to tell whether a write sets them.
const UNSET: i32 = i32::MIN;

pub(crate) fn scale_of(target: &Target, record: &Record) -> Result<Value, Status> {
    let scale = view(&target.served, &target.served.load(record)?)?;
    if scale["spec"]["replicas"] == UNSET {
        return Err(Status::internal(format_args!(
            "the spec replicas field \".{}\" does not exist",
            replicas_path(&target.served)
        )));
    }
    Ok(scale)
}

/// The Scale that a write starts from, and who owns its replicas.
pub(super) fn show(served: &Served, object: &Value, managers: &Managers) -> Result<(Value, Managers), Status> {
    Ok((view(served, object)?, managers.to_scale(replicas_path(served))))
}

/// The object that a changed Scale stands for.
pub(super) fn absorb(target: &Target, scale: Proposal, old: &Value, managers: Managers) -> Result<Proposal, Status> {
    let (served, sent) = (&target.served, &scale.object["metadata"]);
    let (path, replicas) = (replicas_path(served), scale.object["spec"]["replicas"].int());
    if served.as_builtin().is_some() {
        validate(target, &scale.object)?;
    } else if replicas == i64::from(UNSET) {
        return Err(Status::bad_request(format!("the spec replicas field \".{path}\" cannot be empty")));
    }
    if let Some(uid) = sent["uid"].as_str().filter(|uid| old["metadata"]["uid"] != *uid) {
        let cause = format!(
            "Precondition failed: UID in precondition: {uid}, UID in object meta: {}",
            old["metadata"]["uid"].text()
        );
        let resource = format!("{}/scale", served.resource().name);
        return Err(Status::conflict(Qualified { name: &resource, ..served.resource() }, &target.name, cause));
    }
    let mut object = old.clone();
    let slot =
        path.split('.').try_fold(&mut object, |at, name| (at.is_object() || at.is_null()).then(|| &mut at[name]));
    *slot.ok_or_else(|| {
        Status::unexplained(format_args!("value cannot be set because .{path} is not in an object"))
    })? = replicas.into();
    if let Some(version) = sent["resourceVersion"].as_str() {
        metadata::of(&mut object).set("resourceVersion", version);
    }
    Ok(Proposal {
        managers: managers.with_scale(&scale.managers, path, served.api_version()),
        ..Proposal::bare(object)
    })
}

fn ty() -> &'static Type {
    builtin::kind("autoscaling/v1", "Scale").unwrap_or(Type::any())
}

fn replicas_path(served: &Served) -> &str {
    served
        .as_custom()
        .and_then(|(_, version)| version.scale.as_ref())
        .map_or("spec.replicas", |scale| &scale.spec_replicas)
}

pub(super) fn view(served: &Served, object: &Value) -> Result<Value, Status> {
    let paths = served.as_custom().and_then(|(_, version)| version.scale.as_ref());
    let selector = match (paths, &object["spec"]["selector"]) {
        (Some(paths), _) => paths.label_selector.as_ref().map_or("", |path| object.at(path).text()).to_owned(),
        (None, labels) if served.kind().name == "ReplicationController" => {
            LabelSelector::of(&json!({"matchLabels": labels})).to_string()
        }
        (None, selector) => LabelSelector::of(selector).to_string(),
    };
    let mut scale = json!({
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "spec": {"replicas": object.at(replicas_path(served)).as_i64().unwrap_or(UNSET.into())},
        "status": {"replicas": object.at(paths.map_or("status.replicas", |paths| &paths.status_replicas)).int(), "selector": selector},
    });
    for name in ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"] {
        scale["metadata"][name] = object["metadata"][name].clone();
    }
    normalize(&mut scale, ty()).map_err(Status::internal)?;
    Ok(scale)
}

fn validate(target: &Target, scale: &Value) -> Result<(), Status> {
    let report = Report::new("autoscaling/v1").under(target.served.release);
    let root = report.root(scale, None, ty());
    meta::object_meta(root.field("metadata"), names::dns_subdomain, true);
    root.field("spec").field("replicas").at_least(0);
    match report.finish() {
        (faults, _) if faults.is_empty() => Ok(()),
        (faults, _) => {
            let status =
                Status::invalid(Qualified { name: "Scale", group: "autoscaling" }, &target.name, faults.clone());
            Err(status.because(Refusal::Invalid { faults }))
        }
    }
}
