//! What mutating policies and webhooks share: a JSON Patch in the server's words, and the reading of its result.

use kmend_merge::tree::{Name, Value};
use kmend_schema::builtin;

use super::{Attributes, Operation};
use crate::go::Quoted;
use crate::kinds;
use crate::object::Read;
use crate::object::normalize::normalize;
use crate::request::Status;
use crate::resource::{Carried, Target};

/// Why a JSON Patch does not apply.
pub(super) enum Misfit {
    /// A `test` has found another value.
    Test(String),
    /// A real server panics on it.
    Fatal(String),
    Other(String),
}

/// A copy of the object, with the patch applied.
pub(super) fn patched(object: &Value, patch: &Value) -> Result<Value, Misfit> {
    let mut object = object.clone();
    let Err(error) = object.apply_json_patch(patch) else { return Ok(object) };
    let Some(index) = error.index().filter(|_| !error.panics_a_server()) else {
        return Err(if error.panics_a_server() { Misfit::Fatal } else { Misfit::Other }(error.to_string()));
    };
    // Those before it have applied once already.
    _ = object.apply_json_patch(&patch.items()[..index].into());
    let (operation, path) = (&patch[index], patch[index]["path"].text());
    let is_unset = || serde_json::Value::from(&object).pointer(path).is_none_or(serde_json::Value::is_null);
    Err(match in_go_words(&object, operation) {
        Some(words) => Misfit::Other(words),
        None if operation["op"] != "test" => Misfit::Other(error.to_string()),
        None if operation.get("value").is_none() && is_unset() => {
            Misfit::Fatal(format!("the test of {path} has no value"))
        }
        None => Misfit::Test(format!("testing value {path} failed: test failed")),
    })
}

/// What the server's library says of an operation whose `path` or `from` leads nowhere.
fn in_go_words(object: &Value, operation: &Value) -> Option<String> {
    let (op, path) = (operation["op"].as_str()?, operation["path"].as_str()?);
    let lacks = |what: String| Some(format!("{op} operation does not apply: {what}: missing value"));
    let of_source = |from: &str| match (slot(object, from), op) {
        (None, _) => lacks(format!("doc is missing from path: {from}")),
        (Some((holder, key)), "move") => {
            absence(holder, &key, op).map(|why| format!("error in move for path: '{key}': {why}"))
        }
        (Some((holder, key)), _) => {
            absence(holder, &key, op).map(|why| format!("error in copy for from: '{from}': {why}"))
        }
    };
    match (op, slot(object, path)) {
        ("move" | "copy", target) => {
            let Some(from) = operation["from"].as_str() else {
                return Some(format!(
                    "{op} operation failed to decode from: operation, missing from field: missing value"
                ));
            };
            of_source(from).or_else(|| {
                let Some((holder, key)) = target else {
                    return lacks(format!("doc is missing destination path: {path}"));
                };
                let why = absence(holder, &key, "add")?;
                Some(match op {
                    "move" => format!("error in move for path: '{path}': {why}"),
                    _ => format!("error while adding value during copy: {why}"),
                })
            })
        }
        ("test" | "replace", _) if path.is_empty() => None,
        ("add" | "remove", None) => lacks(format!("doc is missing path: \"{path}\"")),
        ("replace", None) => lacks(format!("doc is missing path: {path}")),
        ("test", None) => lacks(format!("is missing path: {path}")),
        ("replace", Some((holder, key))) => {
            absence(holder, &key, op).and_then(|_| lacks(format!("doc is missing key: {path}")))
        }
        ("add" | "remove" | "test", Some((holder, key))) => {
            absence(holder, &key, op).map(|why| format!("error in {op} for path: '{path}': {why}"))
        }
        _ => Some(format!("Unexpected kind: {op}")),
    }
}

/// The map or list in which a pointer ends, and its last key.
fn slot<'v>(object: &'v Value, pointer: &str) -> Option<(&'v Value, String)> {
    let mut keys = pointer.split('/').skip(1).map(|token| token.replace("~1", "/").replace("~0", "~"));
    let (mut holder, mut key) = (object, keys.next()?);
    for next in keys {
        holder = match holder {
            Value::Array(items) => items.get(position(key.parse().ok()?, items.len())?),
            _ => holder.get(&key),
        }?;
        key = next;
    }
    (holder.is_object() || holder.is_array()).then_some((holder, key))
}

/// A negative index counts from the end.
fn position(index: isize, length: usize) -> Option<usize> {
    if index < 0 { length } else { 0 }.checked_add_signed(index).filter(|at| *at < length)
}

/// Why an operation finds no place for this key in a map or a list.
fn absence(holder: &Value, key: &str, op: &str) -> Option<String> {
    let Value::Array(items) = holder else {
        let is_missed = matches!(op, "remove" | "move") && holder.get(key).is_none();
        return is_missed.then(|| format!("Unable to remove nonexistent key: {key}: missing value"));
    };
    let no_number = format!("strconv.Atoi: parsing {}: invalid syntax", Quoted(key));
    match key.parse() {
        Ok(index) if position(index, items.len() + usize::from(op == "add")).is_some() => None,
        Ok(index) => Some(format!("Unable to access invalid index: {index}: invalid index referenced")),
        Err(_) if op == "add" => {
            (key != "-").then(|| format!("value was not a proper array index: '{key}': {no_number}"))
        }
        Err(_) => Some(no_number),
    }
}

/// Reads a patched object as its kind. Gives the paths of a built-in kind's unknown fields, which it drops.
pub(super) fn decode(object: &mut Value, carried: Carried) -> Result<Vec<String>, Status> {
    if carried.custom.is_some() {
        decode_custom(object, carried).map(|()| Vec::new())
    } else {
        decode_builtin(object, carried)
    }
}

pub(super) fn default(object: &mut Value, carried: Carried) {
    match carried.custom {
        Some(version) => version.default(object),
        None => kinds::default(object, carried.ty, carried.release),
    }
}

/// Makes a changed object the request's. It is in the version of `seen`. Its `managedFields` are read unless it
/// `keeps_owners`.
pub(super) fn adopt(
    attributes: &mut Attributes,
    seen: &Target,
    object: Value,
    keeps_owners: bool,
) -> Result<(), Status> {
    if attributes.operation == Operation::Connect {
        *attributes.new = object;
        return Ok(());
    }
    let managers =
        if keeps_owners { Ok(attributes.managers.clone()) } else { object["metadata"]["managedFields"].to_managers() };
    if let Err(cause) = &managers {
        let is_known = |entry: &Value| entry["operation"] == "Apply" || entry["operation"] == "Update";
        let cause = match object["metadata"]["managedFields"].items().iter().all(is_known) {
            true => cause.to_string(),
            false => "operation must be `Apply` or `Update`".to_owned(),
        };
        attributes.warn(format!(
            ".metadata.managedFields was in an invalid state after admission; this could be caused by an outdated \
             mutating admission controller; please fix your requests: {cause}"
        ));
    }
    let own = &attributes.target.served;
    let object = if seen.carries_its_own_kind() { own.adopt(&seen.served, object)? } else { object };
    attributes.replace(object, managers.ok())
}

/// See `webhooks/a-patch-may-spoil-a-built-in-header`.
fn decode_builtin(object: &mut Value, carried: Carried) -> Result<Vec<String>, Status> {
    let claimed = |field, usual| Some(object[field].text()).filter(|text| !text.is_empty()).unwrap_or(usual);
    let (api_version, kind) = (claimed("apiVersion", carried.api_version), claimed("kind", carried.kind));
    if carried.release.kind(api_version, kind).is_none() {
        let (kind, version) = (Quoted(kind), Quoted(api_version));
        return Err(Status::internal(format_args!("no kind {kind} is registered for version {version}")));
    }
    if (api_version, kind) != (carried.api_version, carried.kind) {
        return Err(Status::unexplained(format_args!("converting {kind} to {}: unknown conversion", carried.kind)));
    }
    let erased = normalize(object, carried.ty).map_err(Status::internal)?;
    (object["apiVersion"], object["kind"]) = (carried.api_version.into(), carried.kind.into());
    Ok(erased.unknown)
}

/// See `webhooks/a-patch-may-spoil-a-custom-header`. A field of the metadata that cannot be read is dropped.
fn decode_custom(object: &mut Value, carried: Carried) -> Result<(), Status> {
    let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
    if kind.is_empty() {
        let text = kmend_merge::tree::to_json(object);
        return Err(Status::internal(format_args!("Object 'Kind' is missing in '{text}'")));
    }
    if api_version != carried.api_version {
        return Err(Status::unexplained(format_args!(
            "{}, Kind={kind} is unstructured and is not suitable for converting to {}",
            if api_version.is_empty() { "/" } else { api_version },
            Quoted(carried.api_version)
        )));
    }
    let is_readable = |name: &Name, value: &mut Value| {
        normalize(&mut Value::from_iter([(name, value.clone())]), builtin::object_meta()).is_ok()
    };
    match &mut object["metadata"] {
        Value::Object(metadata) => metadata.retain(is_readable),
        Value::Null => {}
        _ => return Err(Status::internal("system metadata was not initialized")),
    }
    Ok(())
}
