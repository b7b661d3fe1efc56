//! From one object's replay to its part of the plan.

use std::collections::HashMap;

use serde_json::Value;

use super::reasons::Reasons;
use super::replay::Replay;
use super::summary::Effects;
use super::{Action, Planned};
use crate::checks::finding::Finding;
use crate::checks::traps::Trap;
use crate::error::Error;
use crate::fields::change::{Change, Op};
use crate::fields::options::{Options, Results};
use crate::json::Packed;
use crate::object::item::Item;
use crate::secret;
use crate::verbs::apply;

pub(super) fn explain(replay: Replay, applying: &apply::Options, options: &Options) -> Planned {
    let Replay { item, before, traps, .. } = &replay;
    let action = match action(before, &replay.after) {
        Action::Unchanged if replay.is_stored_anew => Action::Update,
        action => action,
    };
    let masked = options.hides(&item.object);
    let (mut changes, mut notes, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    match &replay.after {
        Err(refusal) => {
            let refusal = if options.show_secrets { refusal.clone().unmasked() } else { refusal.clone() };
            findings.extend(refused(&refusal, item, applying.recreates() && before.is_object()));
        }
        Ok(Value::Null) if item.origin.is_some() => {
            notes.push("it is being deleted, and this drops its last finalizer".to_owned());
        }
        Ok(Value::Null) => {}
        Ok(after) => {
            let reasons = Reasons::new(&replay, after, action, applying);
            let overruled = reasons.overruled_at_birth();
            notes.extend((!overruled.is_empty()).then(|| format!("changed by the server: {}", overruled.join(", "))));
            notes.extend(reasons.mutated_at_birth());
            changes = reasons.changes(masked);
            mark(&mut changes, traps);
            if action == Action::Update && changes.iter().all(|change| matches!(change.op, Op::Keep | Op::Drift)) {
                notes.push("no field changes; only the record of who applied what does".to_owned());
            }
        }
    }
    let effects = Effects::of(&replay, action);
    notes.extend(effects.told.map(str::to_owned));
    findings.extend(replay.traps.into_iter().map(|trap| trap.finding));
    let place = || replay.item.origin.as_ref().map(|origin| origin.place_of("kind"));
    findings.extend(replay.causes.uncalled.iter().map(|uncalled| Finding::not_called(uncalled).at(place())));
    notes.extend(replay.notes);
    let mut result = replay.after.ok().filter(Value::is_object);
    result.iter_mut().filter(|_| masked).for_each(secret::mask);
    let (result, packed_result) = match options.results {
        Results::Kept => (result, Packed::default()),
        Results::ForJson => (None, Packed::of(&result.unwrap_or_default())),
        Results::Dropped => (None, Packed::default()),
    };
    changes.shrink_to_fit();
    notes.shrink_to_fit();
    let Item { resource, namespace, name, .. } = replay.item;
    let (held_back, unconfirmed) = (replay.held_back, replay.doubt);
    Planned {
        resource,
        namespace,
        name,
        action,
        result,
        packed_result,
        changes,
        findings,
        notes,
        held_back,
        unconfirmed,
        effects,
    }
}

fn action(before: &Value, after: &Result<Value, Error>) -> Action {
    let differs = |a: &Value, b: &Value, but: &str| {
        let has_more = |a: &Value, b: &Value| {
            a.as_object().into_iter().flatten().any(|(key, value)| key != but && b[key] != *value)
        };
        has_more(a, b) || has_more(b, a)
    };
    match after {
        Err(_) => Action::Refused,
        Ok(Value::Null) => Action::Delete,
        Ok(_) if before.is_null() => Action::Create,
        Ok(after) if after["metadata"]["uid"] != before["metadata"]["uid"] => Action::Recreate,
        Ok(after) if differs(before, after, "metadata") => Action::Update,
        Ok(after) if differs(&before["metadata"], &after["metadata"], "resourceVersion") => Action::Update,
        Ok(_) => Action::Unchanged,
    }
}

fn refused(refusal: &Error, item: &Item, is_forced: bool) -> Vec<Finding> {
    let mut finding = Finding::of("refused", refusal);
    let place = finding.place.take().or_else(|| Some(item.origin.as_ref()?.place_of("metadata.name")));
    let finding = finding.at(place.clone());
    let would_delete = is_forced && refusal.has_code(422);
    let message = "kubectl would delete the object before it learns that the new one is refused; kmend deletes nothing";
    let trap =
        || Finding::warning("force-deletes-first", message).with_fix("correct the file before forcing").at(place);
    [finding].into_iter().chain(would_delete.then(trap)).collect()
}

/// Links each change to the trap that is about it, or about something that it lies in.
fn mark(changes: &mut [Change], traps: &[Trap]) {
    let about = traps.iter().flat_map(|trap| trap.fields.iter().map(|field| (field.as_str(), trap.finding.id)));
    let about: HashMap<_, _> = about.collect();
    for change in changes.iter_mut().filter(|_| !about.is_empty()) {
        let path = change.path.as_str();
        let outer = path.match_indices(['.', '[']).map(|(at, _)| &path[..at]);
        change.trap = outer.chain([path]).find_map(|path| about.get(path).copied());
    }
}
