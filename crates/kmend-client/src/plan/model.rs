//! kmend's own answer to a write, for what a real cluster's dry run cannot see.

use kmend_api::{Api, Body, Method, Request, Response, Status, preview};
use kmend_merge::{merge_patch, strategic};
use kmend_schema::Type;
use serde_json::{Value, json};

use super::dry_runs::dry;
use super::reasons::is_generated;
use crate::fields::spot::{Side, Spot};
use crate::json::{entries, remove_metadata};
use crate::object::item::Item;
use crate::object::resource::Resource;

/// Makes a copy hold this object at the item's address, or none if it is null. Fails if it does not serve the kind.
pub(super) fn put(copy: &Api, item: &Item, object: &Value) -> Result<(), Status> {
    if object.is_object() {
        return copy.load(object.clone());
    }
    let metadata = json!({"name": item.name, "namespace": item.namespace});
    copy.unload(json!({"apiVersion": item.resource.api_version(), "kind": item.resource.kind, "metadata": metadata}))
}

/// Whether a webhook converts the objects of this version, which no copy can do.
pub(super) fn is_converted(copy: &Api, resource: &Resource) -> bool {
    let Resource { plural, group, version, .. } = resource;
    let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}");
    let spec = &copy.call(Request::get(path)).into_result().unwrap_or_default()["spec"];
    let is_stored = entries(&spec["versions"]).iter().any(|one| one["name"] == **version && one["storage"] == true);
    spec["conversion"]["strategy"] == "Webhook" && !is_stored
}

/// A copy's dry run. What the copy cannot hold of the live object, such as a field of a later release, stays.
pub(super) fn by_copy(copy: &Api, item: &Item, ty: &Type, live: &Value, request: &Request) -> Response {
    let mut answer = copy.call(dry(request.clone()));
    let is_patched = request.method == Method::Patch && live.is_object() && answer.is_success();
    let held = item.path().ok().filter(|path| is_patched && *path == request.path).map(Request::get);
    if let Some(Ok(held)) = held.map(|read| copy.call(read).into_result())
        && content(&held) != content(live)
        && let Ok(mut object) = answer.clone().into_result()
    {
        carry_over(&mut object, &held, live, ty);
        answer.body = object.into();
    }
    answer
}

/// The answer for a kind that the copy cannot judge: the merge, the defaults and the owners, with no check.
pub(super) fn by_schema(item: &Item, ty: &Type, live: &Value, request: &Request) -> Response {
    let mut answer = match (request.method, live.is_object()) {
        (Method::Delete, _) => return Response::new(200, live.clone()),
        (Method::Post, true) => return Status::new(409, "AlreadyExists", format!("{item} already exists")).into(),
        _ => preview(item.resource.release.unwrap_or_default(), live, ty, request),
    };
    if let Body::Json(object) = &mut answer.body
        && let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut)
        && answer.code == 200
    {
        metadata.entry("uid").or_insert("00000000-0000-0000-0000-000000000000".into());
    }
    answer
}

/// Whether two servers refuse alike, or store the same but for what each draws anew.
pub(super) fn agree(a: &Result<Value, Status>, b: &Result<Value, Status>, ty: &Type) -> bool {
    match (a, b) {
        (Ok(a), Ok(b)) if content(a) == content(b) => true,
        (Ok(a), Ok(b)) => {
            let differences = Spot::root(ty, [(Side::Before, a), (Side::After, b)]).differences();
            differences.iter().all(|spot| is_generated(spot) || spot.lineage().any(Spot::is_status))
        }
        (Err(a), Err(b)) => a.code == b.code,
        _ => false,
    }
}

/// Changes `object` as `to` differs from `from`.
pub(super) fn carry_over(object: &mut Value, from: &Value, to: &Value, ty: &Type) {
    let (from, to, mut patched) = (content(from), content(to), object.clone());
    match strategic::two_way(&from, &to, ty).map(|patch| strategic::apply(&mut patched, &patch, ty)) {
        Ok(Ok(())) => *object = patched,
        _ => merge_patch::apply(object, &merge_patch::two_way(&from, &to)),
    }
}

/// An object without the server's records of it.
pub(super) fn content(object: &Value) -> Value {
    let mut content = object.clone();
    remove_metadata(&mut content, &["managedFields", "resourceVersion", "uid", "creationTimestamp"]);
    content
}
