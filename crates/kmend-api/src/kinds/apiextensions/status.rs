//! A definition's status. A real server's controllers write it a moment after the definition; kmend writes both at
//! once.

use std::collections::HashSet;

use kmend_merge::tree::{Value, json};

use crate::crd::definition::{Stored, holds};
use crate::go::Quoted;
use crate::go::x509::Certificate;
use crate::kinds::common::pem_blocks;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::store::{Key, Record};
use crate::strategy::Context;

const RESOURCE: &str = "customresourcedefinitions.apiextensions.k8s.io";
pub(super) const APPROVAL: &str = "api-approved.kubernetes.io";

/// Whether a group belongs to the Kubernetes project, and so needs the [`APPROVAL`] annotation.
pub(super) fn is_protected(group: &str) -> bool {
    let domain = |domain| group.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    domain("k8s.io") || domain("kubernetes.io")
}

/// Why a conversion webhook's `caBundle` cannot be used, if it is set. One sound certificate is enough.
pub(super) fn bundle_problem(bundle: &Value) -> Option<String> {
    let blocks = pem_blocks::decode(bundle);
    let certificates = blocks.iter().filter(|block| block.tag == "CERTIFICATE" && !block.has_headers);
    let problems: Vec<_> = certificates.map(|block| Certificate::parse(&block.bytes).err()).collect::<Option<_>>()?;
    match problems.first() {
        _ if bundle.is_blank() => None,
        Some(problem) => Some(format!("failed to parse certificate: {problem}")),
        None if blocks.is_empty() => Some("unable to parse bytes as PEM block".to_owned()),
        None => Some("no valid certificate authority data seen".to_owned()),
    }
}

/// Gives a valid definition the names that are free, and the conditions that follow.
pub(super) fn settle(definition: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if context.dry_run {
        return Ok(());
    }
    let now = context.sources.now_text();
    let mut status = definition.remove("status");
    let (group, names) = (definition.get("spec")["group"].text(), &definition.get("spec")["names"]);
    if is_protected(group) {
        approve(&mut status, definition.get("metadata")["annotations"][APPROVAL].text(), &now);
    }
    if status["acceptedNames"] != *names || !holds(&status, "NamesAccepted") || !holds(&status, "Established") {
        let mut others = Sibling::all(group, context)?;
        accept_names(&mut status, definition.get("spec"), &Taken::by(others.iter().map(|other| &other.status)), &now);
        serve_waiting(&mut others, &status, context)?;
    }
    definition.set("status", status);
    Ok(())
}

/// Hands a deleted definition's names to those that wait for them.
pub(super) fn release_names(definition: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let mut others = Sibling::all(definition.get("spec")["group"].text(), context)?;
    serve_waiting(&mut others, &Value::Null, context)
}

pub(super) fn mark_terminating(definition: &mut Fields, now: &str) {
    let mut status = definition.remove("status");
    let message = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon";
    set_condition(&mut status, "Terminating", true, ("InstanceDeletionPending", message), now);
    definition.set("status", status);
}

/// Another definition of the same group. Its schemas are not read.
struct Sibling {
    status: Value,
    record: Record,
}

impl Sibling {
    fn all(group: &str, context: &Context) -> Result<Vec<Sibling>, Status> {
        let (own, group) = (context.name.clone(), group.to_owned());
        let is_sibling =
            move |key: &Key| key.name() != own && key.name().split_once('.').is_some_and(|name| name.1 == group);
        let siblings = context.transaction.list(RESOURCE, "", is_sibling)?.into_iter().filter_map(|(_, record)| {
            Some(Sibling { status: serde_json::from_slice::<Stored>(&record.content.object).ok()?.status, record })
        });
        Ok(siblings.collect())
    }
}

/// Lets each definition that lacks some of its names try again. `own` is the status that this write leaves.
fn serve_waiting(others: &mut [Sibling], own: &Value, context: &mut Context) -> Result<(), Status> {
    for index in 0..others.len() {
        if holds(&others[index].status, "NamesAccepted") {
            continue;
        }
        let mut waiting = others[index].record.object()?;
        let mut status = std::mem::take(&mut others[index].status);
        let taken = Taken::by(others.iter().map(|other| &other.status).chain([own]));
        accept_names(&mut status, &waiting["spec"], &taken, &context.sources.now_text());
        if status != waiting["status"] {
            waiting["status"] = status.clone();
            let name = waiting.at("metadata.name").text().to_owned();
            context.also_put(RESOURCE, "", &name, waiting);
        }
        others[index].status = status;
    }
    Ok(())
}

/// The names that the definitions of a group hold.
#[derive(Default)]
struct Taken<'a> {
    resources: HashSet<&'a str>,
    kinds: HashSet<&'a str>,
}

impl<'a> Taken<'a> {
    fn by(statuses: impl Iterator<Item = &'a Value>) -> Taken<'a> {
        let mut taken = Taken::default();
        for names in statuses.map(|status| &status["acceptedNames"]) {
            let resources = [&names["plural"], &names["singular"]].into_iter().chain(names["shortNames"].items());
            taken.resources.extend(resources.map(Read::text));
            taken.kinds.extend([names["kind"].text(), names["listKind"].text()]);
        }
        taken
    }
}

fn accept_names(status: &mut Value, spec: &Value, taken: &Taken, now: &str) {
    let wanted = &spec["names"];
    let mut accepted = status["acceptedNames"].as_object().cloned().unwrap_or_default();
    let mut conflict = None;
    for (field, reason, taken) in [
        ("plural", "PluralConflict", &taken.resources),
        ("singular", "SingularConflict", &taken.resources),
        ("shortNames", "ShortNamesConflict", &taken.resources),
        ("kind", "KindConflict", &taken.kinds),
        ("listKind", "ListKindConflict", &taken.kinds),
        ("categories", "", &HashSet::new()),
    ] {
        let held = one_or_many(&status["acceptedNames"][field]);
        let clashes = one_or_many(&wanted[field]).iter().filter(|name| !held.contains(name));
        let clashes: Vec<String> = clashes
            .filter(|name| name.as_str().is_some_and(|name| taken.contains(name)))
            .map(|name| format!("{} is already in use", Quoted(name.text())))
            .collect();
        match (clashes.as_slice(), wanted.get(field)) {
            ([], Some(name)) => _ = accepted.insert(field, name.clone()),
            ([], None) => _ = accepted.remove(field),
            ([only], _) => conflict = Some((reason, only.clone())),
            (several, _) => conflict = Some((reason, format!("[{}]", several.join(", ")))),
        }
    }
    status["acceptedNames"] = accepted.into();
    let is_free = conflict.is_none();
    let (reason, message) = conflict.unwrap_or(("NoConflicts", "no conflicts found".to_owned()));
    set_condition(status, "NamesAccepted", is_free, (reason, &message), now);
    if !holds(status, "Established") {
        let (is_established, why) =
            match (is_free, bundle_problem(spec.at("conversion.webhook.clientConfig.caBundle")).is_some()) {
                (false, _) => (false, ("NotAccepted", "not all names are accepted")),
                (true, true) => (false, ("InvalidCABundle", "The conversion webhook CABundle is invalid")),
                (true, false) => (true, ("InitialNamesAccepted", "the initial names have been accepted")),
            };
        set_condition(status, "Established", is_established, why, now);
    }
}

fn one_or_many(names: &Value) -> &[Value] {
    names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice)
}

fn approve(status: &mut Value, annotation: &str, now: &str) {
    let is_approved = !annotation.starts_with("unapproved");
    let (reason, message) = match is_approved {
        true => ("ApprovedAnnotation", format!("approved in {annotation}")),
        false => ("UnapprovedAnnotation", format!("not approved: {}", Quoted(annotation))),
    };
    set_condition(status, "KubernetesAPIApprovalPolicyConformant", is_approved, (reason, &message), now);
}

fn set_condition(status: &mut Value, name: &str, is_true: bool, (reason, message): (&str, &str), now: &str) {
    let state = if is_true { "True" } else { "False" };
    let mut new =
        json!({"type": name, "status": state, "lastTransitionTime": now, "reason": reason, "message": message});
    let mut conditions = status["conditions"].items().to_vec();
    match conditions.iter_mut().find(|condition| condition["type"] == name) {
        Some(old) => {
            if old["status"] == state {
                new["lastTransitionTime"] = old["lastTransitionTime"].take();
            }
            if let Some(generation) = old.get_mut("observedGeneration") {
                new["observedGeneration"] = generation.take();
            }
            *old = new;
        }
        None => conditions.push(new),
    }
    status["conditions"] = conditions.into();
}
