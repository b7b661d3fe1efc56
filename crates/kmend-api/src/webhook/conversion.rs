//! Converting a custom object by its definition's webhook: `webhookConverter` in Kubernetes.

use kmend_merge::tree::{Value, json};
use kmend_schema::builtin;

use super::outlet::NO_CALLER;
use super::{Endpoint, Outlet, Review};
use crate::go::types::go_type;
use crate::object::Read;
use crate::request::{Cause, Refusal, Status, Uncalled};
use crate::validation::{At, Report, meta};

/// The object in another version, not yet pruned. As on a real server, each object gets a review of its own.
pub(crate) fn convert(outlet: Option<&Outlet>, endpoint: &Endpoint, object: Value, to: &str) -> Result<Value, Status> {
    // The blank object that a create is compared with has nothing to convert.
    if object.entries().all(|(name, _)| name == "apiVersion" || name == "kind") {
        return Ok(json!({"apiVersion": to, "kind": object["kind"]}));
    }
    let (from, kind) = (object["apiVersion"].text().to_owned(), object["kind"].text().to_owned());
    let reached =
        outlet.ok_or_else(|| NO_CALLER.to_owned()).and_then(|outlet| outlet.reaches(endpoint).map(|()| outlet));
    let outlet = reached.map_err(|reason| {
        let uncalled = Uncalled { webhook: endpoint.webhook.clone(), reason };
        Status::unexplained(format_args!("cannot convert a {kind} from {from} to {to}: {uncalled}"))
            .because(Refusal::WebhookNotCalled(uncalled))
    })?;
    let (metadata, mut request) = (object["metadata"].clone(), json!({"desiredAPIVersion": to}));
    request["objects"] = vec![object].into();
    let converted = ask(outlet, &outlet.review(endpoint, request, &[])).map_err(|cause| format!("failed: {cause}"));
    converted.and_then(|objects| checked(objects, to, &kind, metadata)).map_err(|cause| {
        Status::unexplained(format_args!("conversion webhook for {from}, Kind={kind} {cause}"))
            .because(Refusal::Webhook(endpoint.webhook.clone()))
    })
}

fn ask(outlet: &Outlet, review: &Review) -> Result<Vec<Value>, String> {
    let mut answer = Review::parse(&outlet.send(review)?)?;
    if !answer["response"].is_object() {
        return Err("no response provided".to_owned());
    }
    review.check(&answer)?;
    let response = &mut answer["response"];
    match ["status", "message"].map(|field| response["result"][field].text()) {
        ["Success", _] => Ok(response["convertedObjects"].as_array_mut().map(std::mem::take).unwrap_or_default()),
        [status, ""] => Err(format!("response.result.status was '{status}', not 'Success'")),
        [_, message] => Err(message.to_owned()),
    }
}

/// The one converted object. Of the original `metadata`, only labels and annotations may have changed.
fn checked(objects: Vec<Value>, api_version: &str, kind: &str, mut metadata: Value) -> Result<Value, String> {
    let [mut object] =
        <[Value; 1]>::try_from(objects).map_err(|objects| format!("returned {} objects, expected 1", objects.len()))?;
    for (field, name, wanted) in [("apiVersion", "groupVersion", api_version), ("kind", "kind", kind)] {
        let found = object[field].text();
        if found != wanted {
            let cause = format!("invalid {name} (expected {wanted}, received {found})");
            return Err(format!("returned invalid object at index 0: {cause}"));
        }
    }
    for (field, name) in [("name", "name"), ("namespace", "namespace"), ("uid", "UID")] {
        let (wanted, found) = (metadata[field].text(), object["metadata"][field].text());
        if found != wanted {
            return Err(format!("returned invalid object: must have the same {name}: {wanted} != {found}"));
        }
    }
    for (field, check) in [("labels", meta::labels as fn(At)), ("annotations", meta::annotations)] {
        adopt(&mut metadata, field, &object["metadata"][field], check)
            .map_err(|cause| format!("returned invalid metadata: {cause}"))?;
    }
    object["metadata"] = metadata;
    Ok(object)
}

/// Puts the converter's labels or annotations in the place of the original ones.
fn adopt(metadata: &mut Value, field: &'static str, given: &Value, check: fn(At)) -> Result<(), String> {
    if !given.is_object() && !given.is_null() {
        return Err(format!("invalid metadata.{field} of type {} in converted object", go_type(given)));
    }
    if let Some((key, value)) = given.entries().find(|(_, value)| !value.is_string()) {
        return Err(format!("metadata.{field}[{key}] must be a string, but is {} in converted object", go_type(value)));
    }
    if given.is_blank() {
        metadata.as_object_mut().map(|metadata| metadata.remove(field));
    } else if metadata[field] != *given {
        metadata[field] = given.clone();
        let report = Report::new("v1");
        check(report.root(metadata, None, builtin::object_meta()).field(field));
        let (mut faults, _) = report.finish();
        faults.iter_mut().for_each(|fault| fault.field.insert_str(0, "metadata."));
        if !faults.is_empty() {
            return Err(Cause::summary(&faults));
        }
    }
    Ok(())
}
