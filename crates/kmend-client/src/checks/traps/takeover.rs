//! A server-side apply of a fragment deletes the rest of what client-side apply wrote, or a manager that is taken over.

use kmend_api::Status;
use serde_json::Value;

use super::{Loss, Trap, Write, named};
use crate::fields::spot::Side::{After, Before, File, Last, Modelled};
use crate::fields::spot::Spot;
use crate::object::last_applied;
use crate::verbs::recreate;

pub(super) fn find(write: &Write) -> Option<Trap> {
    last_applied::of(write.live)?;
    // What is gone after the first request, before the hand-over, has left by the ordinary rules.
    let first = write.applied()?;
    let sides = [(Before, write.live), (After, write.merged()), (File, write.file()), (Modelled, first)];
    let mut lost = Spot::root(write.ty, sides).removed();
    lost.retain(|spot| spot.has(Modelled) && !write.is_string_data(spot));
    let lost = write.without_defaults(lost);
    // A whole manifest that drops a field means to, even if that is a Namespace's only label.
    let is_one_mark = matches!(&lost[..], [only] if matches!(only.keys()[..], ["metadata", _, _]));
    let names = named(&lost).filter(|_| omits_most(write) && !is_one_mark || refusal_alone(write).is_some())?;
    let message =
        format!("this apply takes over all that client-side apply set, and deletes what the file omits: {names}");
    let fix = "apply the whole manifest, or send a fragment with `kmend patch`";
    Some(Trap::new("ssa-takeover-deletes", message, fix).about(write, &lost))
}

/// `--take-over` asks for what the file omits to go, so a file that is only short is held back by `--safe` alone.
pub(super) fn by_name(write: &Write) -> Option<Trap> {
    let mut managers: Vec<_> = write.former.iter().map(|entry| entry.manager.name.as_str()).collect();
    managers.sort_unstable();
    managers.dedup();
    let mut lost = managers.first().map(|_| write.root().removed())?;
    lost.retain(|spot| spot.keys().first() != Some(&"metadata") && !write.is_string_data(spot));
    let lost = write.without_defaults(lost);
    let names = named(&lost)?;
    let content =
        write.file().as_object()?.iter().filter(|(key, _)| !["apiVersion", "kind", "metadata"].contains(&&***key));
    let kept: usize = content.map(|(_, value)| values_in(value)).sum();
    let lacks_a_field = |refusal: Status| refusal.causes().iter().any(|cause| cause.reason == "FieldValueRequired");
    let loss = if kept == 0 || refusal_alone(write).is_some_and(lacks_a_field) {
        Loss::Unasked
    } else if lost.iter().map(|spot| values_in(spot.at(Before))).sum::<usize>() > kept {
        Loss::Replaced
    } else {
        return None;
    };
    let managers = managers.join(" and ");
    let message = format!("this apply takes over all that {managers} set, and deletes what the file omits: {names}");
    let fix = "apply the whole manifest, or take single fields with --force-conflicts=PATH";
    Some(Trap::new("ssa-takeover-deletes", message, fix).about(write, &lost).losing(loss))
}

/// Whether the file lacks more than half of the values that were last applied.
fn omits_most(write: &Write) -> bool {
    let (mut kept, mut omitted) = (0, 0);
    Spot::root(write.ty, [(Last, write.last()), (File, write.file())]).walk(&mut |spot| {
        let has_parts = spot.at(Last).is_object() || spot.is_collection();
        match spot.has(File) {
            _ if !spot.has(Last) || spot.is_status() => return false,
            _ if has_parts => {}
            true => kept += values_in(spot.at(Last)),
            false => omitted += values_in(spot.at(Last)),
        }
        has_parts
    });
    omitted > kept
}

fn values_in(value: &Value) -> usize {
    match value {
        Value::Object(map) => map.values().map(values_in).sum(),
        Value::Array(items) => items.iter().map(values_in).sum(),
        _ => 1,
    }
}

/// Why the file would be invalid as a new object, if it would.
fn refusal_alone(write: &Write) -> Option<Status> {
    let error = write.dry_run(recreate::trial(write.item, write.live).ok()?)?.err()?;
    error.status().filter(|status| status.code == 422).cloned()
}
