//! MutatingAdmissionWebhook. Its webhooks are called one after another, each with the work of those before it.

use kmend_merge::json_patch::{self, Dialect};
use kmend_merge::server_side::Managers;
use kmend_schema::builtin;
use serde_json::{Value, json};

use super::verdict::Patch;
use super::{Configurations, Hook, request};
use crate::admission::matching::Review;
use crate::admission::{Attributes, Operation, Plugin};
use crate::go::Quoted;
use crate::kinds;
use crate::object::normalize::normalize;
use crate::object::{Read, equality};
use crate::request::{Status, Webhook};
use crate::resource::{Carried, Served, Target};

pub(in crate::admission) struct MutatingAdmissionWebhook(Configurations);

/// Which webhooks are called when the row of plug-ins runs for the second time.
#[derive(Default)]
pub(super) struct Reinvocation {
    has_run: bool,
    /// The `IfNeeded` webhooks that have been called since the last change.
    invoked: Vec<Webhook>,
    /// Those that were called before it.
    due: Vec<Webhook>,
    /// The object as the first run left it.
    output: Option<Value>,
}

impl Default for MutatingAdmissionWebhook {
    fn default() -> MutatingAdmissionWebhook {
        MutatingAdmissionWebhook(Configurations::new("mutatingwebhookconfigurations.admissionregistration.k8s.io"))
    }
}

impl Plugin for MutatingAdmissionWebhook {
    fn name(&self) -> &str {
        "MutatingAdmissionWebhook"
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        let mut round = std::mem::take(&mut attributes.calls.reinvocation);
        if round.output.take().is_some_and(|output| output != *attributes.new) {
            round.due.append(&mut round.invoked);
        }
        // Between two webhooks on one version, the object is not converted back and forth.
        let mut patched: Option<Value> = None;
        for hook in self.0.for_request(attributes)?.iter().flat_map(|hooks| hooks.iter()) {
            let Some((matched, versioned)) = hook.invocation(&Review::new(attributes))? else { continue };
            if round.has_run && !round.due.contains(&hook.endpoint.webhook) {
                continue;
            }
            let is_first_patch = patched.is_none() && !round.has_run;
            let kept = patched.as_ref().filter(|object| object["apiVersion"] == matched.api_version());
            let shown = kept.unwrap_or(&versioned.object);
            let review = attributes.calls.outlet.review(&hook.endpoint, request(&versioned, shown));
            let patch = hook.verdict(attributes, &review, attributes.calls.outlet.send(&review))?;
            if let Some(operations) = hook.operations(patch, shown)? {
                let loses_time = is_first_patch && has_fresh_time(attributes);
                let (object, is_changed) =
                    apply(attributes, matched, shown, &operations).map_err(|status| hook.blamed(status))?;
                patched = Some(object);
                if is_changed || loses_time {
                    attributes.was_replaced = true;
                    round.due.append(&mut round.invoked);
                }
            }
            round.invoked.extend(hook.is_reinvocable.then(|| hook.endpoint.webhook.clone()));
        }
        let output = (!round.invoked.is_empty()).then(|| attributes.new.clone());
        attributes.calls.reinvocation = Reinvocation { has_run: true, output, ..round };
        Ok(())
    }
}

impl Hook {
    /// The operations of a patch to `object`, if it has any. One that cannot be read is a failed call.
    fn operations(&self, patch: Option<Patch>, object: &Value) -> Result<Option<Value>, Status> {
        let Some(Patch { text, patch_type }) = patch else { return Ok(None) };
        let undecodable = |cause: &dyn std::fmt::Display| {
            self.failed(&format!("received undecodable patch in webhook response: {cause}")).map(|()| None)
        };
        let operations = match kmend_manifest::parse_json(&text) {
            Ok(parsed) => parsed.value,
            Err(cause) => return undecodable(&cause),
        };
        match json_patch::apply(&mut json!({}), &operations, Dialect::Kubernetes) {
            Err(cause) if cause.index().is_none() && cause.status() == 400 => undecodable(&cause),
            _ if operations.items().is_empty() => Ok(None),
            _ if object.is_null() => Err(self.blamed(Status::internal(format_args!(
                "admission webhook {} attempted to modify the object, which is not supported for this operation",
                Quoted(&self.endpoint.webhook.name)
            )))),
            _ if patch_type == "JSONPatch" => Ok(Some(operations)),
            _ => self.failed(&format!("unsupported patch type {}", Quoted(&patch_type))).map(|()| None),
        }
    }
}

/// Patches the object that a webhook was shown, and makes that the request's. Gives it in the webhook's version, and
/// tells whether it differed before it got its defaults again.
fn apply(attributes: &mut Attributes, matched: Served, shown: &Value, patch: &Value) -> Result<(Value, bool), Status> {
    let mut object = shown.clone();
    json_patch::apply(&mut object, patch, Dialect::Kubernetes).map_err(|error| misfit(shown, patch, &error))?;
    if attributes.operation == Operation::Connect {
        let is_changed = object != *shown;
        attributes.new.clone_from(&object);
        return Ok((object, is_changed));
    }
    let seen = Target { served: matched, ..attributes.target.clone() };
    let carried = seen.carried();
    let is_changed = match carried.custom {
        Some(version) => {
            let is_changed = object != *shown;
            decode_custom(&mut object, carried)?;
            version.default(&mut object);
            is_changed
        }
        None => {
            decode_builtin(&mut object, carried)?;
            let is_changed = !equality::same(&object, shown, carried.ty);
            kinds::default(&mut object, carried.ty);
            is_changed
        }
    };
    if let Some(Err(cause)) = object["metadata"].get("managedFields").map(Managers::from_value) {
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
    attributes.set_object(match seen.carries_its_own_kind() {
        true => own.adopt(&seen.served, object.clone())?,
        false => object.clone(),
    })?;
    Ok((object, is_changed))
}

/// The refusal for a patch that does not apply. The usual mistakes get the real server's well-known words.
fn misfit(shown: &Value, patch: &Value, error: &json_patch::Error) -> Status {
    let (Some(index), Some(path)) = (error.index(), error.path()) else { return Status::internal(error) };
    let mut reached = shown.clone();
    let _ = json_patch::apply(&mut reached, &patch.items()[..index].into(), Dialect::Kubernetes);
    let lacks_parent = path.rsplit_once('/').is_some_and(|(parent, _)| reached.pointer(parent).is_none());
    let missing = |op, path: &str| format!("{op} operation does not apply: doc is missing path: {path}: missing value");
    Status::internal(match patch[index]["op"].text() {
        op @ ("add" | "remove") if lacks_parent => missing(op, &format!("\"{path}\"")),
        op @ "replace" if lacks_parent => missing(op, path),
        "test" if !lacks_parent => format!("testing value {path} failed: test failed"),
        _ => error.to_string(),
    })
}

/// See `webhooks/a-patch-may-spoil-a-built-in-header`.
fn decode_builtin(object: &mut Value, carried: Carried) -> Result<(), Status> {
    let claimed = |field, usual| Some(object[field].text()).filter(|text| !text.is_empty()).unwrap_or(usual);
    let (api_version, kind) = (claimed("apiVersion", carried.api_version), claimed("kind", carried.kind));
    if builtin::kind(api_version, kind).is_none() {
        let (kind, version) = (Quoted(kind), Quoted(api_version));
        return Err(Status::internal(format_args!("no kind {kind} is registered for version {version}")));
    }
    if (api_version, kind) != (carried.api_version, carried.kind) {
        return Err(Status::unexplained(format_args!("converting {kind} to {}: unknown conversion", carried.kind)));
    }
    normalize(object, carried.ty).map_err(Status::internal)?;
    (object["apiVersion"], object["kind"]) = (carried.api_version.into(), carried.kind.into());
    Ok(())
}

/// See `webhooks/a-patch-may-spoil-a-custom-header`. A field of the metadata that cannot be read is dropped.
fn decode_custom(object: &mut Value, carried: Carried) -> Result<(), Status> {
    let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
    if kind.is_empty() {
        let text = kmend_manifest::to_json(object);
        return Err(Status::internal(format_args!("Object 'Kind' is missing in '{text}'")));
    }
    if api_version != carried.api_version {
        return Err(Status::unexplained(format_args!(
            "{}, Kind={kind} is unstructured and is not suitable for converting to {}",
            if api_version.is_empty() { "/" } else { api_version },
            Quoted(carried.api_version)
        )));
    }
    let is_readable =
        |name: &String, value: &mut Value| normalize(&mut json!({name: value}), builtin::object_meta()).is_ok();
    match &mut object["metadata"] {
        Value::Object(metadata) => metadata.retain(is_readable),
        Value::Null => {}
        _ => return Err(Status::internal("system metadata was not initialized")),
    }
    Ok(())
}

/// Whether this request has just given a manager of a built-in object its time. A real server holds that to the
/// nanosecond until the first patch, which so counts as a change: `webhooks/what-counts-as-a-change-for-reinvocation`.
fn has_fresh_time(attributes: &Attributes) -> bool {
    let before = attributes.old_record.and_then(|record| record.owners().ok()).unwrap_or_default();
    let is_written = attributes.old != Some(&*attributes.new) || *attributes.managers != before;
    let now = attributes.calls.outlet.now().as_second();
    let is_now = |time: &str| time.parse::<jiff::Timestamp>().is_ok_and(|time| now - time.as_second() <= 1);
    let is_stamped = attributes.managers.iter().any(|entry| {
        entry.time.as_deref().is_some_and(|time| is_now(time) || before.iter().all(|old| old.time != entry.time))
    });
    attributes.target.carried().custom.is_none() && is_written && is_stamped
}
