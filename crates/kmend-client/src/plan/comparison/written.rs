//! Comparing two manifests as they are written, where the server refuses one that a cluster may well have: Flux, for
//! one, decrypts an object and fills in its variables on the way.

use std::collections::HashMap;

use kmend_api::Cause;
use kmend_schema::Type;
use serde_json::Value;

use super::past::Past;
use crate::checks::finding::Finding;
use crate::checks::lint;
use crate::error::{Error, is_about_the_whole};
use crate::fields::spot::type_of;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::plan::explain::explain;
use crate::plan::replay::{Replay, Run};
use crate::plan::{Action, Planned};
use crate::verbs::apply;

/// Why the server refuses an object's old manifest, and its new one.
pub(super) struct Refusals<'a> {
    pub(super) then: Option<&'a Error>,
    pub(super) now: Option<&'a Error>,
}

impl Run<'_> {
    /// The plan that was `replayed`, unless a refusal would hide the change from `old` to the item.
    pub(super) fn despite(
        &self,
        Refusals { then, now }: Refusals,
        past: &Past,
        old: Option<&Value>,
        item: &Item,
        replayed: Planned,
    ) -> Planned {
        if then.is_none() && now.is_none() {
            return replayed;
        }
        let ty = type_of(Some(self.session), item);
        let awaited = now.and_then(|refusal| awaited(item, &ty, refusal));
        if then.is_none() && (awaited.is_none() || old == Some(&item.object)) {
            return replayed;
        }
        let as_applied = |object: &Value| {
            let (mut object, namespace) = (object.clone(), past.identity(object).1);
            if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
                metadata.retain(|key, _| key != "uid" && key != "namespace");
                metadata.extend((!namespace.is_empty()).then(|| ("namespace".to_owned(), namespace.into())));
            }
            last_applied::record(&mut object);
            object
        };
        let (before, after) = (old.map(as_applied).unwrap_or_default(), Ok(as_applied(&item.object)));
        let replay = Replay::new(item.clone(), ty, before, after);
        let mut plan = explain(replay, &apply::Options::default(), self.advice);
        plan.findings = replayed.findings;
        match (then, now, awaited) {
            (_, _, Some(awaited)) => {
                plan.findings.retain(|finding| finding.id != "refused");
                let why = format!("it {awaited}, so it is compared as written, and not checked");
                plan.unconfirmed = (plan.action != Action::Unchanged).then_some(why);
            }
            (Some(then), None, _) => {
                plan.notes.push(format!("the old one is refused, so the two are compared as written: {}", gist(then)));
            }
            (_, Some(now), _) if plan.action == Action::Unchanged => {
                plan.notes.push(format!("it is refused, as it was before: {}", gist(now)));
            }
            (Some(then), Some(now), _) if adds_no_fault(now, then) => {
                for finding in plan.findings.iter_mut().filter(|finding| finding.id == "refused") {
                    let message =
                        format!("it is refused as the old one is, so they are compared as written: {}", gist(now));
                    *finding = Finding::warning("refused-before", message).at(finding.place.take());
                }
            }
            _ => {
                (plan.action, plan.notes) = (Action::Refused, Vec::new());
                (plan.result, plan.packed_result) = Default::default();
            }
        }
        plan
    }
}

/// What is yet to be done to an object, if it is refused only for that.
fn awaited(item: &Item, ty: &Type, refusal: &Error) -> Option<&'static str> {
    if item.object["sops"]["mac"].is_string() {
        return Some("is encrypted by SOPS");
    }
    let root = item.origin.as_ref()?.written.root();
    let status = refusal.status().filter(|status| status.code != 403 && root.text().contains("${"))?;
    let is_variable = |field: &str| root.locate(field).scalar().is_some_and(|value| value.contains("${"));
    let is_due_to_one = |cause: &Cause| {
        // A label's value is quoted, where its field is all the labels.
        let quoted = cause.message.strip_prefix("Invalid value: \"").and_then(|rest| rest.split('"').next());
        quoted.is_some_and(|value| value.contains("${")) || is_variable(&cause.field)
    };
    let named = status.causes().iter().filter(|cause| !is_about_the_whole(cause) && cause.field != "patch");
    let mut verdicts: Vec<_> = named.map(is_due_to_one).collect();
    if verdicts.is_empty() {
        // The server names no field for a value that it cannot decode. A misfit begins with its path.
        let misfits = lint::misfits(item, ty);
        verdicts.extend(misfits.iter().map(|misfit| misfit.message.split([' ', ':']).next().is_some_and(is_variable)));
    }
    (!verdicts.is_empty() && !verdicts.contains(&false)).then_some("has a ${VARIABLE} that is filled in later")
}

/// A refusal on one line.
pub(super) fn gist(refusal: &Error) -> &str {
    let label = refusal.places().iter().map(|place| place.label.as_str()).find(|label| !label.is_empty());
    label.unwrap_or(refusal.message()).lines().next().unwrap_or_default()
}

/// Whether a new manifest is refused for nothing but what the old one was. A fault may have moved within its list.
fn adds_no_fault(now: &Error, then: &Error) -> bool {
    let faults = |error: &Error| {
        let causes = error.status().into_iter().flat_map(|status| status.causes());
        let mut all: Vec<_> = causes.map(|cause| format!("{} {}", cause.field, cause.reason)).collect();
        if all.is_empty() {
            let labels = error.places().iter().map(|place| place.label.clone());
            all.extend(labels.chain([error.message().to_owned()]));
        }
        let mut counts: HashMap<String, usize> = HashMap::new();
        all.iter().for_each(|fault| *counts.entry(fault.replace(|c: char| c.is_ascii_digit(), "")).or_default() += 1);
        counts
    };
    let known = faults(then);
    faults(now).iter().all(|(fault, count)| known.get(fault) >= Some(count))
}
