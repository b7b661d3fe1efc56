//! A policy can show its parameters to whoever makes a request, so its writer must be allowed to read them.
//!
//! A real server checks this as the last step of validation. It stands here because it needs the authorizer.

use kmend_merge::tree::Value;

use super::policies::{MUTATING, Resources};
use crate::access;
use crate::admission::{Attributes, Operation};
use crate::object::Read;
use crate::request::{Refusal, Status, User};
use crate::validation::Fault;

/// Checks a write of a policy or a binding that names new parameters.
pub(in crate::admission) fn check_parameter_rights(
    attributes: &Attributes,
    [policies, bindings]: Resources,
) -> Result<(), Status> {
    let is_write_of = |resource| attributes.is(&[Operation::Create, Operation::Update], resource);
    let is_binding = is_write_of(bindings);
    if !is_binding && !is_write_of(policies) || attributes.authorizer.allows_everything(attributes.user()) {
        return Ok(());
    }
    let (spec, field) = (&attributes.new["spec"], if is_binding { "paramRef" } else { "paramKind" });
    // The server compares a paramRef by the pointers in it, and so checks it in every write.
    if spec[field].is_null() || !is_binding && attributes.old.is_some_and(|old| old["spec"][field] == spec[field]) {
        return Ok(());
    }
    let problem =
        if is_binding { of_binding(attributes, spec, policies)? } else { of_policy(attributes, &spec[field])? };
    let Some(problem) = problem else { return Ok(()) };
    let faults = vec![Fault::Forbidden.at(format!("spec.{field}"), None, problem)];
    let name = attributes.new.at("metadata.name").text();
    Err(Status::invalid(attributes.target.served.kind(), name, faults.clone()).because(Refusal::Invalid { faults }))
}

fn of_policy(attributes: &Attributes, kind: &Value) -> Result<Option<String>, Status> {
    Ok((!may_read(attributes, "get", kind, "*", "*")?).then(|| {
        format!(
            "user {} must have \"get\" permission on all objects of the referenced paramKind (kind={}, apiVersion={})",
            as_go_prints(attributes.user()),
            kind["kind"].text(),
            kind["apiVersion"].text()
        )
    }))
}

fn of_binding(attributes: &Attributes, spec: &Value, policies: &str) -> Result<Option<String>, Status> {
    let (reference, policy_name) = (&spec["paramRef"], spec["policyName"].text());
    let (name, policy) = (reference["name"].text(), attributes.stored(policies, "", policy_name)?.unwrap_or_default());
    let (verb, user) = (if name.is_empty() { "list" } else { "get" }, as_go_prints(attributes.user()));
    let is_allowed = may_read(attributes, verb, policy.at("spec.paramKind"), reference["namespace"].text(), name)?;
    Ok((!is_allowed).then(|| match () {
        () if policy.is_null() => format!(
            "unable to get policy {policy_name} to determine minimum required permissions and user {user} does not have \
            \"{verb}\" permission for all groups, versions and resources"
        ),
        // The server has the two in each other's places here.
        () if policies == MUTATING[0] => {
            format!("user {verb} does not have \"{user}\" permission on the object referenced by paramRef")
        }
        () => format!("user {user} does not have \"{verb}\" permission on the object referenced by paramRef"),
    }))
}

/// Whatever is not known of the `paramKind` is asked for as `*`.
fn may_read(attributes: &Attributes, verb: &str, kind: &Value, namespace: &str, name: &str) -> Result<bool, Status> {
    let api_version = kind["apiVersion"].text();
    let group = if kind.is_null() { "*" } else { api_version.split_once('/').map_or("", |(group, _)| group) };
    let served = attributes.mapper.of_kind(attributes.store, api_version, kind["kind"].text())?;
    let resource = served.as_ref().map_or("*", |served| served.resource().name);
    let resource = access::Resource { group, resource, subresource: "", namespace, name: name.into() };
    Ok(attributes.authorizer.authorize(&access::Attributes::resource(attributes.user(), verb, resource))?.allowed)
}

fn as_go_prints(User { name, uid, groups, extra, .. }: &User) -> String {
    let extra: Vec<String> = extra.iter().map(|(key, values)| format!("{key}:[{}]", values.join(" "))).collect();
    format!("&{{{name} {uid} [{}] map[{}]}}", groups.join(" "), extra.join(" "))
}
