//! kmend's own answer to a write, for what a real cluster's dry run cannot see.

use kmend_api::{Api, Method, PatchType, Request, Response, Status};
use kmend_merge::server_side::{self, FieldManager, Managers};
use kmend_merge::{merge_patch, strategic};
use kmend_schema::Type;
use serde_json::{Value, json};

use super::dry_runs::dry;
use super::reasons::is_generated;
use crate::fields::merge;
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

/// The answer for a kind that kmend has no rules for: the merge, the schema's defaults and the owners, with no check.
pub(super) fn by_schema(item: &Item, ty: &Type, live: &Value, request: &Request) -> Response {
    let stored = match (request.method, live.is_object()) {
        (Method::Delete, _) => Ok(live.clone()),
        (Method::Post, true) => Err(Status::new(409, "AlreadyExists", format!("{item} already exists"))),
        _ => written(item, ty, live, request),
    };
    stored.map_or_else(Response::from, |object| Response::new(200, object))
}

fn written(item: &Item, ty: &Type, live: &Value, request: &Request) -> Result<Value, Status> {
    let (api_version, name) = (item.resource.api_version(), request.param("fieldManager").unwrap_or_default());
    let now = format!("{:.0}", jiff::Timestamp::now());
    let server = FieldManager::new(ty, &api_version).at(&now);
    let refused = |cause: server_side::Error| Status::new(cause.status(), "", cause.to_string());
    let managers = Managers::from_value(&live["metadata"]["managedFields"]).unwrap_or_default();
    let mut old = live.clone();
    remove_metadata(&mut old, &["managedFields"]);
    let old = Some(&old).filter(|old| old.is_object());
    let (mut object, managers) = if request.content_type == PatchType::Apply.media_type() {
        let (file, force) = (merge::body(request).into_owned(), request.param("force") == Some("true"));
        let mut applied = server.apply(old, file, managers, name, force).map_err(refused)?;
        fill_in(&mut applied.object, ty);
        (applied.object, applied.managers)
    } else {
        let mut object = match request.method {
            Method::Patch => merge::patched(live, request, ty).map_err(|e| Status::new(422, "Invalid", e.message()))?,
            _ => merge::body(request).into_owned(),
        };
        let managers = server.starting_from(managers, object["metadata"].get("managedFields"));
        remove_metadata(&mut object, &["managedFields"]);
        fill_in(&mut object, ty);
        let managers = server.update(old, &object, managers, name).unwrap_or_default();
        (object, managers)
    };
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.insert("managedFields".into(), managers.to_value());
        metadata.entry("uid").or_insert("00000000-0000-0000-0000-000000000000".into());
    }
    Ok(object)
}

fn fill_in(value: &mut Value, ty: &Type) {
    match value {
        Value::Object(fields) => {
            for (field, default) in ty.fields().iter().filter_map(|field| Some((field, field.default()?))) {
                fields.entry(field.name()).or_insert(default);
            }
            let typed = fields.iter_mut().filter(|(key, _)| *key != "metadata");
            typed.for_each(|(key, field)| fill_in(field, ty.child(key).unwrap_or(Type::any())));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, ty.item().unwrap_or(Type::any()))),
        _ => {}
    }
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
