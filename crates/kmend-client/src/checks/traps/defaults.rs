//! A default was worked out from a field that now changes, and stays as it was.

use super::{Trap, Write, listed};
use crate::checks::refusal::shown;
use crate::fields::change::short_path;
use crate::fields::defaults::{self, Asked};
use crate::fields::spot::Side::{After, Before, File, Modelled};
use crate::fields::spot::Spot;

/// Compares the write's result with what the file gives afresh.
pub(super) fn stale(write: &Write) -> Option<Trap> {
    // A custom resource's defaults are constants.
    let after = write.foreseen().filter(|_| !write.is_custom())?;
    let afresh = write.defaulted(write.file())?;
    let mut stale = Vec::new();
    let sides = [(Before, write.live), (After, after), (File, write.file()), (Modelled, &afresh)];
    Spot::root(write.ty, sides).walk(&mut |spot| {
        let differs = spot.has(After) && spot.has(Modelled) && spot.at(After) != spot.at(Modelled) && !spot.is_status();
        let is_whole = !spot.is_divisible();
        if differs && is_whole && !spot.has(File) && spot.get(Before) == spot.get(After) {
            stale.push(spot.clone());
        }
        differs && !is_whole
    });
    // It was a default and is none any more. Anything else, somebody has chosen.
    let stale = defaults::split(write.item, Before, stale, Asked::Apart).0;
    let stale = defaults::split(write.item, After, stale, Asked::Apart).1;
    let told = stale.iter().map(|spot| {
        let [old, new] = [After, Modelled].map(|side| shown(spot.get(side), false));
        format!("{} keeps its old default {old}, where a new object would get {new}", short_path(&spot.label()))
    });
    let first = stale.first()?;
    let effect = match (first.key(), first.at(After).as_array().map(Vec::len)) {
        (Some("policyTypes"), Some(1)) => ", so the egress rules do nothing",
        (Some("policyTypes"), _) => ", so all egress is denied",
        _ => "",
    };
    let (key, value) = (first.key()?, shown(first.get(Modelled), false));
    let fix = format!("write the field, as `{key}: {value}`, or remove it after this apply to get the new default");
    Some(Trap::new("stale-default", listed(told)? + effect, fix).about(write, &stale).run(write.unset(&stale)))
}
