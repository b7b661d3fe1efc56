//! The server's refusals and warnings, as findings with places.

use std::borrow::Cow;

use kmend_api::trace::{Concern, Warning};
use kmend_api::{Cause, Refusal, Status};

use super::server::Accepted;
use super::unknown::Unknown;
use super::walk::Subject;
use crate::checks::finding::Finding;
use crate::error::is_about_the_whole;
use crate::json::text;

pub(super) const REFUSED: &str = "refused";
const CAUTION: &str = "server-warning";

const REPEATED_KEY: &str = "duplicate-merge-key";

/// An error for each cause of a refusal.
pub(super) fn refusals(subject: &Subject, status: &Status) -> Vec<Finding> {
    let at = |field: &str, message: &str| {
        Finding::error(REFUSED, message).at(subject.origin.map(|origin| origin.place_of(field)))
    };
    match status.refusal() {
        Some(Refusal::StrictDecoding { unknown_fields, .. }) => {
            let unknown = |field| Finding::error("unknown-field", format!("unknown field `{field}`"));
            unknown_fields.iter().map(|field| unknown(field).at(subject.place_of(field))).collect()
        }
        // The server could not make the namespace, or no URL can name it.
        Some(Refusal::NamespaceNotFound | Refusal::NamespaceMismatch) => {
            let place = subject.origin.map(|origin| origin.place_of("metadata.namespace"));
            vec![no_such_namespace("metadata.namespace").at(place)]
        }
        Some(Refusal::Misfits(misfits)) => Vec::from_iter(misfits.iter().map(|misfit| {
            let field = misfit.field.trim_start_matches('.');
            let is_hidden = subject.masked && holds_secrets(field);
            let message = if is_hidden { field.to_owned() } else { format!("{field}: {}", misfit.message) };
            Finding { told_by: misfit.is_repeated_key.then_some(REPEATED_KEY), ..at(field, &message) }
        })),
        Some(Refusal::Policy { field, .. }) if subject.is_in_doubt(field.as_deref().unwrap_or_default()) => Vec::new(),
        Some(Refusal::Admission { plugin, .. })
            if plugin == "PodSecurity" && subject.unknown.is_some_and(Unknown::bears_on_security) =>
        {
            Vec::new()
        }
        Some(Refusal::Policy { policy, message, expression, field, .. }) => {
            // A policy's message may be made of the object's values.
            let said = if subject.masked { String::new() } else { format!(": {message}") };
            let finding =
                at(field.as_deref().unwrap_or("metadata.name"), &format!("the policy {policy} denies this{said}"));
            let wanted = expression.as_ref().map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
            vec![wanted.into_iter().fold(finding, |finding, wanted| finding.with_fix(format!("make `{wanted}` hold")))]
        }
        Some(Refusal::WebhookNotCalled(uncalled)) => {
            vec![Finding::not_called(uncalled).at(subject.place_of("apiVersion"))]
        }
        Some(Refusal::Invalid { faults, .. }) => of_faults(subject, faults),
        _ if status.causes().iter().all(|cause| cause.field.is_empty()) => vec![at("metadata.name", &status.message)],
        _ => of_faults(subject, status.causes()),
    }
}

pub(super) fn of_faults(subject: &Subject, faults: &[Cause]) -> Vec<Finding> {
    let finding = |cause: &Cause| {
        let field = if is_about_the_whole(cause) { "metadata.name" } else { &cause.field };
        let is_nameless = cause.field == "metadata.name" && cause.reason == "FieldValueRequired";
        let place = subject.origin.map(|origin| origin.place_of(&as_written(subject, field)));
        let finding = Finding::error(REFUSED, told(subject, cause)).at(place);
        Finding { told_by: is_nameless.then_some("missing-identity"), ..finding }
    };
    let stands = |cause: &&Cause| !subject.is_in_doubt(if is_about_the_whole(cause) { "" } else { &cause.field });
    let is_real = |cause: &&Cause| !subject.unknown.is_some_and(|unknown| unknown.is_quoted_in(&cause.message));
    faults.iter().filter(stands).filter(is_real).map(finding).collect()
}

/// The server names a definition's fields as it holds them, with what all versions share moved up into `spec`.
fn as_written<'a>(subject: &Subject, field: &'a str) -> Cow<'a, str> {
    const MOVED: [(&str, &str); 5] = [
        ("spec.validation", "spec.versions[0].schema"),
        ("spec.subresources", "spec.versions[0].subresources"),
        ("spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns"),
        ("spec.selectableFields", "spec.versions[0].selectableFields"),
        ("spec.version.", "spec.versions[0].name"),
    ];
    if !subject.is("CustomResourceDefinition") {
        return field.into();
    }
    let field = format!("{}.", field.replace(".JSONPath", ".jsonPath"));
    let moved = MOVED.iter().find_map(|(held, written)| Some(format!("{written}{}", field.strip_prefix(held)?)));
    moved.unwrap_or(field).trim_end_matches('.').to_owned().into()
}

pub(super) fn no_such_namespace(what: &str) -> Finding {
    Finding::error(REFUSED, format!("{what}: no namespace can have this name"))
        .with_fix("write up to 63 lower-case letters, digits and `-`, with a letter or a digit at each end")
}

fn told(subject: &Subject, cause: &Cause) -> String {
    let Cause { field, message, reason, .. } = cause;
    match field.as_str() {
        // Why a value is not JSON is said by quoting from it.
        "data[.dockercfg]" | "data[.dockerconfigjson]" if subject.masked && reason == "FieldValueInvalid" => {
            format!("{field}: Invalid value: it is not a JSON object")
        }
        _ if is_about_the_whole(cause) => format!("this {}: {message}", text(&subject.object["kind"])),
        _ => format!("{field}: {message}"),
    }
}

fn holds_secrets(field: &str) -> bool {
    ["data", "stringData", "metadata.annotations"].iter().any(|start| field.starts_with(start))
}

/// The warnings with which the server accepts an object.
pub(super) fn cautions(subject: &Subject, Accepted { warnings, uncalled }: Accepted) -> Vec<Finding> {
    let caution = |Warning { text, field, concern, .. }| {
        let told_by = match concern {
            Concern::RepeatedKey => Some(REPEATED_KEY),
            Concern::FractionalBytes => Some("fractional-bytes"),
            _ => None,
        };
        let place = subject.place_of(Option::as_deref(&field).unwrap_or("apiVersion"));
        Finding { told_by, ..Finding::warning(CAUTION, text).at(place) }
    };
    let not_called = uncalled.iter().map(|uncalled| Finding::not_called(uncalled).at(subject.place_of("kind")));
    let stands = |warning: &Warning| !warning.field.as_ref().is_some_and(|field| subject.is_in_doubt(field));
    warnings.into_iter().filter(stands).map(caution).chain(not_called).collect()
}
