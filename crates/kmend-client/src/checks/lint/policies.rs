//! The admission that a set of files brings along: its policies with their parameters, and its webhooks.

use serde_json::Value;

use super::kinds::Kinds;
use super::server::Server;
use crate::checks::finding::Finding;
use crate::input::manifest::Manifest;
use crate::json::text;

/// Has the server enforce what the files configure. Gives a finding for each binding that cannot be enforced.
pub(super) fn enforce(server: &mut Server, kinds: &Kinds, manifests: &[&Manifest]) -> Vec<Finding> {
    let is_admission = |one: &&Manifest| text(&one.object["apiVersion"]).starts_with("admissionregistration.k8s.io/");
    let configuration: Vec<&Manifest> = manifests.iter().copied().filter(is_admission).collect();
    let (mut kept, mut findings) = (Vec::new(), Vec::new());
    for Manifest { object, origin } in &configuration {
        let is_binding = text(&object["kind"]).ends_with("AdmissionPolicyBinding");
        let needed = if is_binding { needs(object, &configuration, manifests, kinds) } else { Ok(vec![]) };
        match needed {
            Ok(parameters) => kept.extend(parameters.into_iter().chain([object])),
            Err((field, absent)) => {
                let message = format!("{absent} is not among the files, so no object was checked under this binding");
                let finding = Finding::warning("policy-not-checked", message).with_fix("lint it with them");
                findings.push(finding.at(origin.place_of(field)));
            }
        }
    }
    let stored = kept.into_iter().filter_map(|object| server.as_stored(&kinds.of(object)?.resource, object)).collect();
    server.guard(stored);
    findings
}

/// A binding's parameters, or else the field that names something absent, and what that is.
fn needs<'m>(
    binding: &Value,
    configuration: &[&Manifest],
    manifests: &[&'m Manifest],
    kinds: &Kinds,
) -> Result<Vec<&'m Value>, (&'static str, String)> {
    let (name, wanted) = (&binding["spec"]["policyName"], &binding["spec"]["paramRef"]);
    let policy_kind = text(&binding["kind"]).trim_end_matches("Binding");
    let is_bound = |object: &&Value| object["kind"] == policy_kind && object["metadata"]["name"] == *name;
    let policy = configuration.iter().map(|one| &one.object).rfind(is_bound);
    let kind = &policy.ok_or_else(|| ("spec.policyName", format!("the policy `{}`", text(name))))?["spec"]["paramKind"];
    if kind.is_null() || wanted.is_null() {
        return Ok(Vec::new());
    }
    let is_parameter = |object: &&Value| {
        let is_named = wanted["name"].is_null() || object["metadata"]["name"] == wanted["name"];
        object["apiVersion"] == kind["apiVersion"] && object["kind"] == kind["kind"] && is_named
    };
    let parameters: Vec<_> = manifests.iter().map(|one| &one.object).filter(is_parameter).collect();
    match parameters.first().map(|parameter| kinds.of(parameter)) {
        Some(Some(_)) => Ok(parameters),
        Some(None) => Err(("spec.paramRef", format!("the definition of {}", text(&kind["kind"])))),
        None => Err(("spec.paramRef", format!("the {} with the parameters", text(&kind["kind"])))),
    }
}
