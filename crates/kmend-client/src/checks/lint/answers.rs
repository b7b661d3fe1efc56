//! The server's refusals and warnings, as findings with places.

use kmend_api::{Cause, Status};

use super::walk::Subject;
use crate::checks::finding::Finding;
use crate::error::is_about_the_whole;
use crate::json::text;

pub(super) const REFUSED: &str = "refused";
const CAUTION: &str = "server-warning";

/// Words of the server, each with the finding that tells the same better.
const TOLD_BETTER: [(&str, &str); 7] = [
    ("fractional byte value", "fractional-bytes"),
    ("hides previous definition", "duplicate-merge-key"),
    ("duplicate port definition", "duplicate-merge-key"),
    ("duplicate name", "duplicate-merge-key"),
    ("duplicate ip", "duplicate-merge-key"),
    ("duplicate entries for key", "duplicate-merge-key"),
    ("name or generateName is required", "missing-identity"),
];

/// Whether the server says here what one of lint's own findings about the object has said.
pub(super) fn is_told_better(finding: &Finding, own: &[Finding]) -> bool {
    let is_told = |(words, id): &(&str, &str)| finding.message.contains(words) && own.iter().any(|own| own.id == *id);
    matches!(finding.id, REFUSED | CAUTION) && TOLD_BETTER.iter().any(is_told)
}

/// An error for each cause of a refusal.
pub(super) fn refusals<'a>(subject: &Subject, status: &'a Status) -> Vec<Finding> {
    let at = |field: &str, finding: Finding| finding.at(subject.origin.map(|origin| origin.place_of(field)));
    if let Some((_, unknown)) = status.message.split_once("strict decoding error: ") {
        let fields = unknown.split("unknown field \"").skip(1).map(|field| field.trim_end_matches([',', ' ', '"']));
        let unknown = |field| Finding::error("unknown-field", format!("unknown field `{field}`"));
        return fields.map(|field| unknown(field).at(subject.place_of(field))).collect();
    }
    // The server could not make the namespace, or no URL can name it.
    if ["namespaces \"", "the namespace of the provided object"].iter().any(|start| status.message.starts_with(start))
        && status.code != 403
    {
        return vec![at("metadata.namespace", no_such_namespace("metadata.namespace"))];
    }
    if status.causes().iter().all(|cause| cause.field.is_empty()) {
        // Server-side apply names the object in brackets, and then the field.
        let (field, message) = match status.message.split_once("): .") {
            Some((_, fault)) => (fault.split(": ").next().unwrap_or(fault), fault),
            None => ("metadata.name", status.message.as_str()),
        };
        let message = if subject.masked && holds_secrets(field) { field } else { message };
        return vec![at(field, Finding::error(REFUSED, message))];
    }
    let causes = status.causes().iter().filter(|cause| !cause.message.contains("validation rules were not checked"));
    let field = |cause: &'a Cause| if is_about_the_whole(cause) { "metadata.name" } else { &cause.field };
    causes.map(|cause| at(field(cause), Finding::error(REFUSED, told(subject, cause)))).collect()
}

pub(super) fn no_such_namespace(what: &str) -> Finding {
    Finding::error(REFUSED, format!("{what}: no namespace can have this name"))
        .with_fix("write up to 63 lower-case letters, digits and `-`, with a letter or a digit at each end")
}

fn told(subject: &Subject, cause: &Cause) -> String {
    let Cause { field, message, .. } = cause;
    match message.split_once(": ") {
        // Why a value is not JSON is said by quoting from it.
        Some((fault @ "Invalid value", detail)) if subject.masked && detail.contains("<secret contents redacted>") => {
            format!("{field}: {fault}: it is not a JSON object")
        }
        _ if is_about_the_whole(cause) => format!("this {}: {message}", text(&subject.object["kind"])),
        _ => format!("{field}: {message}"),
    }
}

fn holds_secrets(field: &str) -> bool {
    ["data", "stringData", "metadata.annotations"].iter().any(|start| field.starts_with(start))
}

/// The warnings with which the server accepts an object.
pub(super) fn cautions(subject: &Subject, warnings: Vec<String>) -> Vec<Finding> {
    let caution = |warning: String| {
        let field = warning.split_once(": ").map(|(field, _)| field).filter(|field| !field.contains(' '));
        let place = subject.place_of(field.unwrap_or("apiVersion"));
        Finding::warning(CAUTION, warning).at(place)
    };
    warnings.into_iter().map(caution).collect()
}
