//! The first half of the write path, on an object that no store holds. Kubernetes has no counterpart.

use kmend_merge::server_side::{FieldManager, Managers};
use kmend_merge::tree::Value;
use kmend_schema::Type;

use super::body::Format;
use super::options::Options;
use super::update::{self, Edit};
use super::writer::{Proposal, Writer};
use super::{decode, patch};
use crate::object::{Read, take_managers};
use crate::request::{Method, PatchType, Request, Status};
use crate::resource::Target;
use crate::state::State;
use crate::trace::Stage;

/// What a write makes of `live`, with its `managedFields`.
pub(crate) fn preview(state: &State, live: Value, ty: &Type, request: &Request) -> Result<Value, Status> {
    let mut old = live;
    let owners = take_managers(&mut old);
    let managers = owners.unwrap_or_default().to_managers().unwrap_or_default();
    let old = Some(old).filter(Value::is_object).inspect(|old| state.tracer.before(|| old.clone()));
    let (mut object, managers) = match (state.target(request), old) {
        (Ok(target), Some(old)) if target.subresource.is_empty() && request.method != Method::Post => {
            by_strategy(state, &target, old, managers, request)?
        }
        (_, old) => by_type(state, ty, old.as_ref(), managers, request)?,
    };
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.insert("managedFields", Value::from(&managers));
    }
    Ok(object)
}

fn by_strategy(
    state: &State,
    target: &Target,
    old: Value,
    managers: Managers,
    request: &Request,
) -> Result<(Value, Managers), Status> {
    let patch_type = (request.method == Method::Patch).then(|| patch::type_of(target, request)).transpose()?;
    let (options, mut warnings) = (Options { dry_run: true, ..Options::parse(request, patch_type)? }, Vec::new());
    let mut writer = Writer::new(state, target, request.user(), options, &mut warnings);
    let edit = match patch_type {
        Some(patch_type) => Edit::Patch(patch_type, &request.body),
        None => Edit::Replace(decode::request(&mut writer, &request.body, &request.content_type)?),
    };
    let proposal = update::propose(&mut writer, edit, Some(&old), managers)?;
    let mut new = Proposal { object: target.served.to_internal(proposal.object), ..proposal };
    // A strategy that objects, as to an IP family that only the user's cluster has, has got as far as it can.
    _ = update::prepare(&mut writer, &mut new, &target.served.to_internal(old));
    Ok((target.external(&new.object), new.managers))
}

/// For a kind that is known by its schema alone: the merge, the schema's defaults and the owners.
fn by_type(
    state: &State,
    ty: &Type,
    old: Option<&Value>,
    managers: Managers,
    request: &Request,
) -> Result<(Value, Managers), Status> {
    let sent = Format::Json.read(&request.body).map_err(|fault| Status::bad_request(fault.cause))?.value;
    let (api_version, now) = (old.unwrap_or(&sent)["apiVersion"].text().to_owned(), state.sources.now_text());
    let (server, name) = (FieldManager::over(ty, &api_version).at(&now), request.param("fieldManager").unwrap_or(""));
    let defaulted = |mut object: Value| {
        state.tracer.record(Stage::Request, || object.clone());
        fill_in(&mut object, ty);
        state.tracer.record(Stage::Defaults, || object.clone());
        object
    };
    if request.content_type == PatchType::Apply.media_type() {
        let applied = server.apply(old, sent, managers, name, request.param("force") == Some("true"));
        let applied = applied.map_err(super::ownership::refusal)?;
        state.tracer.applied(applied.pruned, applied.taken);
        return Ok((defaulted(applied.object), applied.managers));
    }
    let mut object = match old.filter(|_| request.method == Method::Patch) {
        Some(old) => patched(old, &sent, &request.content_type, ty).map_err(|why| Status::new(422, "Invalid", why))?,
        None => sent,
    };
    let managers = server.starting_from(managers, take_managers(&mut object).as_ref());
    let object = defaulted(object);
    let managers = server.update(old, &object, managers, name).unwrap_or_default();
    Ok((object, managers))
}

fn patched(old: &Value, patch: &Value, media_type: &str, ty: &Type) -> Result<Value, String> {
    let mut object = old.clone();
    if media_type == PatchType::Strategic.media_type() {
        object.apply_strategic_patch(patch, ty).map_err(|fault| fault.to_string())?;
    } else if media_type == PatchType::Json.media_type() {
        object.apply_json_patch(patch).map_err(|fault| fault.to_string())?;
    } else {
        object.apply_merge_patch(patch);
    }
    Some(object).filter(Value::is_object).ok_or_else(|| "the patch leaves no object".to_owned())
}

fn fill_in(value: &mut Value, ty: &Type) {
    match value {
        Value::Object(fields) => {
            for (field, default) in ty.fields().iter().filter_map(|field| Some((field, field.default()?))) {
                fields.get_or_insert_with(field.key(), || default.into());
            }
            let typed = fields.iter_mut().filter(|(key, _)| *key != "metadata");
            typed.for_each(|(key, field)| fill_in(field, ty.child(key).unwrap_or(Type::any())));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, ty.item().unwrap_or(Type::any()))),
        _ => {}
    }
}
