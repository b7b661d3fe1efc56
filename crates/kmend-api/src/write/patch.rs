//! The three patches that edit the live object: JSON Patch, merge patch and strategic merge patch.

use kmend_merge::server_side::Managers;
use kmend_merge::tree::Value;

use super::body::{self, Format, Read};
use super::decode::{self, Decoded};
use super::options::Strictness;
use super::writer::Writer;
use super::{patched_text, size};
use crate::go::Quoted;
use crate::object::fields::{Read as _, touches_managers};
use crate::object::normalize::Decoder;
use crate::request::{Body, PatchType, Qualified, Refusal, Request, Status};
use crate::resource::Target;
use crate::validation::Fault;

const MOST_OPERATIONS: usize = 10_000;

pub(super) fn type_of(target: &Target, request: &Request) -> Result<PatchType, Status> {
    let types: &[PatchType] = match target.served.as_custom() {
        Some(_) => &[PatchType::Json, PatchType::Merge, PatchType::Apply],
        None => &PatchType::ALL,
    };
    let found = types.iter().find(|known| known.media_type() == body::media_type(&request.content_type));
    found.copied().ok_or_else(|| body::unsupported(&types.iter().map(|known| known.media_type()).collect::<Vec<_>>()))
}

/// From 1.37, a patch that is no JSON is refused before its object is looked for.
pub(super) fn check_syntax(writer: &Writer, patch_type: PatchType, body: &Body) -> Result<(), Status> {
    let is_broken = || match body {
        Body::Json(_) => false,
        Body::Bytes(bytes) => serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_err(),
        Body::Empty => true,
    };
    if patch_type != PatchType::Apply && writer.state.settings.release.minor() >= 37 && is_broken() {
        return Err(Status::bad_request("invalid JSON patch"));
    }
    Ok(())
}

/// The live object with a patch applied to it.
pub(super) fn patched(
    writer: &mut Writer,
    patch_type: PatchType,
    body: &Body,
    live: &Value,
    managers: &Managers,
) -> Result<Decoded, Status> {
    let (patch, complaints) = read(writer, patch_type, body)?;
    let ty = writer.carried().ty;
    let apply = |with_managers: bool| {
        let mut object = live.clone();
        if with_managers && !managers.is_empty() {
            object["metadata"]["managedFields"] = managers.into();
        }
        match patch_type {
            PatchType::Json => object
                .apply_json_patch(&patch)
                .map_err(|error| failure(error.status(), error.panics_a_server(), &error))?,
            PatchType::Merge => object.apply_merge_patch(&patch),
            _ => object
                .apply_strategic_patch(&patch, ty)
                .map_err(|error| failure(error.status(), error.panics_a_server(), &error))?,
        }
        // No patch makes an object deeper than it may be, but `managedFields` lie deeper than what they name.
        if with_managers { size::check_depth(&object).map(|()| object) } else { Ok(object) }
    };
    // Few patches look at `managedFields`, and an object that comes without them keeps those that it has.
    let object = apply(touches_managers(&patch))?;
    let decoder = if patch_type == PatchType::Strategic { Decoder::Merged } else { Decoder::Text };
    let decoded = decode::object(writer, object, decoder)
        .map_err(|cause| (cause, Box::new(Refusal::Undecodable)))
        .and_then(|sent| decode::complain(writer, complaints, &sent.erased).map(|()| sent));
    decoded.or_else(|(cause, refusal)| {
        let shown = match patch_type {
            PatchType::Strategic => kmend_merge::tree::to_go_text(&patched_text::left_of(&patch, live)),
            _ => patched_text::write(&apply(true)?, &patch, writer.carried().custom.is_none().then_some(ty)),
        };
        let fault = Fault::Invalid.at("patch", Some(&shown.into()), cause);
        Err(Status::invalid(Qualified { name: "", group: "" }, "", vec![fault]).because(*refusal))
    })
}

/// The patch, and the server's words for what it has that a strict reader would refuse.
fn read(writer: &Writer, patch_type: PatchType, body: &Body) -> Result<(Value, Vec<String>), Status> {
    let is_checked = writer.options.strictness != Strictness::Ignore;
    let refuse = |cause: String| match patch_type {
        PatchType::Json | PatchType::Merge if is_checked => {
            Status::bad_request(format!("error decoding patch: {cause}"))
        }
        PatchType::Merge => Status::bad_request("Invalid JSON Patch"),
        _ => Status::bad_request(cause.replace("[]handlers.jsonPatchOp", "jsonpatch.Patch")),
    };
    let Read { value: patch, duplicates } = Format::Json.read(body).map_err(|unreadable| refuse(unreadable.cause))?;
    match (patch_type, patch) {
        (PatchType::Json, Value::Array(operations)) if operations.len() > MOST_OPERATIONS => {
            Err(Status::too_large(format_args!(
                "The allowed maximum operations in a JSON patch is {MOST_OPERATIONS}, got {}",
                operations.len()
            )))
        }
        (PatchType::Json, Value::Array(operations)) => {
            if let Some(stray) = operations.iter().find(|operation| !operation.is_object() && !operation.is_null()) {
                return Err(refuse(body::misfit(stray, "handlers.jsonPatchOp")));
            }
            if let Some(cause) = operations.iter().filter(|_| is_checked).find_map(misfit_member) {
                return Err(refuse(cause));
            }
            let unknown = operations.iter().enumerate().flat_map(|(index, operation)| {
                let names =
                    operation.entries().filter(|(name, _)| !["op", "path", "from", "value"].contains(&name.as_str()));
                names.map(move |(name, _)| format!("unknown field {}", Quoted(&format!("[{index}].{name}"))))
            });
            let complaints =
                duplicates.into_iter().chain(unknown).map(|complaint| format!("json patch {complaint}")).collect();
            Ok((operations.into(), complaints))
        }
        (PatchType::Json, Value::Null) => Ok((Value::Array(Vec::new()), duplicates)),
        (PatchType::Json, other) => Err(refuse(body::misfit(&other, "[]handlers.jsonPatchOp"))),
        (PatchType::Strategic, Value::Null) => Ok((kmend_merge::tree::json!({}), duplicates)),
        (_, patch @ Value::Object(_)) => Ok((patch, duplicates)),
        (PatchType::Merge, patch @ Value::Array(_)) if !is_checked => Ok((patch, duplicates)),
        (_, Value::Null) => Err(Status::bad_request("Invalid JSON Patch")),
        (_, other) => Err(refuse(body::misfit(&other, "map[string]interface {}"))),
    }
}

fn misfit_member(operation: &Value) -> Option<String> {
    let name =
        ["op", "path", "from"].into_iter().find(|name| !operation[name].is_string() && !operation[name].is_null())?;
    Some(body::misfit(&operation[name], "string").replace("value of", &format!("struct field jsonPatchOp.{name} of")))
}

/// The answer to a patch that could not be applied.
fn failure(code: u16, is_fatal: bool, cause: &dyn std::error::Error) -> Status {
    match code {
        _ if is_fatal => Status::fatal(cause),
        400 => Status::bad_request(cause.to_string()),
        422 => Status::new(422, "Invalid", "the server rejected our request due to an error in our request")
            .with_causes(Vec::new()),
        413 => Status::too_large(cause),
        _ => Status::unexplained(cause),
    }
}
