//! A server-side apply of a fragment deletes the rest of what client-side apply wrote.

use serde_json::Value;

use super::{Trap, Write, named};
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
    // A Secret's `stringData` fills `data` again.
    let comes_back =
        |spot: &Spot| matches!(spot.keys()[..], ["data", key] if write.file()["stringData"][key].is_string());
    lost.retain(|spot| spot.has(Modelled) && !comes_back(spot));
    let lost = write.without_defaults(lost);
    // A whole manifest that drops a field means to, even if that is a Namespace's only label.
    let is_one_mark = matches!(&lost[..], [only] if matches!(only.keys()[..], ["metadata", _, _]));
    let names = named(&lost).filter(|_| omits_most(write) && !is_one_mark || cannot_stand_alone(write))?;
    let message =
        format!("this apply takes over all that client-side apply set, and deletes what the file omits: {names}");
    let fix = "apply the whole manifest, or send a fragment with `kmend patch`";
    Some(Trap::new("ssa-takeover-deletes", message, fix).about(write, &lost))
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

/// Whether the file would be invalid as a new object.
fn cannot_stand_alone(write: &Write) -> bool {
    let trial = recreate::trial(write.item, write.live).ok();
    trial.and_then(|trial| write.dry_run(trial)).is_some_and(|answer| answer.is_err_and(|error| error.has_code(422)))
}
