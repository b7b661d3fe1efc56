//! Server-side apply.

use kmend_merge::server_side::{Applied, Managers};
use kmend_merge::tree::Value;

use super::body::{self, Format, Read};
use super::options::Strictness;
use super::writer::{Proposal, Writer};
use super::{decode, ownership};
use crate::object::fields::Read as _;
use crate::object::normalize::Decoder;
use crate::request::{Body, Refusal, Status};

pub(super) fn applied(
    writer: &mut Writer,
    body: &Body,
    live: Option<&Value>,
    managers: Managers,
) -> Result<Proposal, Status> {
    let what = if writer.state.settings.release.minor() >= 37 { "patch" } else { "YAML" };
    let undecodable = |cause: &str| Status::bad_request(format!("error decoding {what}: {cause}"));
    let Read { value: config, duplicates } = Format::Yaml
        .read(body)
        .map_err(|unreadable| undecodable(&format!("error converting YAML to JSON: {}", unreadable.cause)))?;
    if !config.is_object() && !config.is_null() {
        let misfit = body::misfit(&config, "map[string]interface {}");
        return Err(undecodable(&format!("error unmarshaling JSON: while decoding JSON: {misfit}")));
    }
    let (carried, api_version, kind) = (writer.carried(), config["apiVersion"].text(), config["kind"].text());
    if (api_version, kind) != (carried.api_version, carried.kind) {
        return Err(Status::bad_request(format!("invalid object type: {}", kind_text(api_version, kind))));
    }

    let is_custom_scale = writer.target.served.as_custom().is_some() && carried.custom.is_none();
    if is_custom_scale && managers.is_empty() {
        return Err(unconvertible("failed to create manager for existing fields: failed to convert live object (/"));
    }
    let Applied { object, managers, changed, pruned, taken, .. } = ownership::apply(writer, live, config, managers)?;
    writer.state.tracer.applied(pruned, taken);
    let name = ["namespace", "name"].map(|part| object["metadata"][part].text()).join("/");
    if is_custom_scale && changed {
        return Err(unconvertible(&format!("failed to convert new object (/{}", writer.target.name)));
    }
    let sent = decode::object(writer, object, Decoder::Merged).map_err(|cause| {
        let kind = kind_text(carried.api_version, carried.kind);
        let problem = format!("unable to convert unstructured object to {kind}: {cause}");
        Status::unexplained(format_args!("failed to convert new object ({name}; {kind}) to proper version: {problem}"))
            .because(Refusal::Undecodable)
    })?;
    match writer.options.strictness {
        Strictness::Strict if !duplicates.is_empty() => {
            let cause = body::yaml_errors(&duplicates);
            let message = format!("error strict decoding {what}: error converting YAML to JSON: {cause}");
            return Err(Status::bad_request(message).because(Refusal::StrictDecoding { unknown_fields: Vec::new() }));
        }
        Strictness::Warn => writer.warnings.extend(duplicates),
        _ => {}
    }
    Ok(Proposal { object: sent.object, managers, erased: sent.erased, is_as_decoded: true })
}

/// The real server cannot finish an apply that changes the scale of a custom resource.
fn unconvertible(step: &str) -> Status {
    let cause = "request to convert CR to an invalid group/version: autoscaling/v1";
    Status::unexplained(format_args!("{step}; autoscaling/v1, Kind=Scale) to proper version: {cause}"))
}

/// `apps/v1, Kind=Deployment`, and for the core group `/v1, Kind=Pod`.
fn kind_text(api_version: &str, kind: &str) -> String {
    format!("{}{api_version}, Kind={kind}", if api_version.contains('/') { "" } else { "/" })
}
