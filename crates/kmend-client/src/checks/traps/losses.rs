//! The write succeeds, and something is lost or laid open.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kmend_api::PatchType;
use kmend_manifest::to_go_text;
use kmend_schema::Shape;
use serde_json::Value;

use super::{Loss, Trap, Write, is_controller, named, takeover};
use crate::fields::spot::Side::{After, Before, File, Last};
use crate::fields::spot::Spot;
use crate::json::entries;
use crate::object::last_applied;
use crate::secret::is_secret;
use crate::session::Verb;

pub(super) fn find(write: &Write) -> Vec<Trap> {
    let mut traps = Vec::from_iter(replicas_reset(write));
    match write.verb {
        Verb::Apply => {
            if write.sends_deletion() {
                traps.extend(duplicate_removals(write).into_iter().chain(dropped_maps(write)));
            }
            traps.extend(custom_list_replaced(write));
        }
        Verb::ServerSideApply => traps.extend(takeover::find(write)),
        Verb::Patch(PatchType::Merge) => traps.extend(merge_patch_replaces_list(write)),
        Verb::Replace { .. } => traps.extend(replace_drops_fields(write)),
        Verb::Patch(_) => {}
    }
    let loss = if matches!(write.verb, Verb::Apply | Verb::ServerSideApply) { Loss::Unasked } else { Loss::Replaced };
    traps.into_iter().map(|trap| trap.losing(loss)).collect()
}

fn replicas_reset(write: &Write) -> Option<Trap> {
    let scales =
        write.is("apps", &["Deployment", "StatefulSet", "ReplicaSet"]) || write.is("", &["ReplicationController"]);
    let count = write.live["spec"]["replicas"].as_i64().filter(|&count| scales && count != 1 && !write.is_patch())?;
    if !write.file()["spec"]["replicas"].is_null() || !write.merged()["spec"]["replicas"].is_null() {
        return None;
    }
    let spots = vec![write.spot(&["spec", "replicas"])];
    // No dry run shows what the hand-over to server-side apply removes.
    let spots = if write.verb == Verb::Apply { write.unless_kept(spots) } else { spots };
    let (fix, command) = match write.verb {
        Verb::Replace { .. } => (format!("to keep {count}, write replicas: {count}, or use apply"), None),
        _ if spots.first()?.is_null_in_file() => {
            (format!("to keep {count}, drop the line, and disown the field"), None)
        }
        _ => (format!("to keep {count}, first give up that one field"), write.disown("spec.replicas")),
    };
    let message = format!("the file no longer sets spec.replicas, so the default scales this from {count} to 1");
    Some(Trap::new("replicas-reset", message, fix).about(write, &spots).run(command))
}

/// Those of the spots that somebody else has set. What the applier alone owns and
/// never wrote, the server or a webhook has filled in.
fn set_by_others<'v>(write: &Write, mut spots: Vec<Rc<Spot<'v>>>) -> Vec<Rc<Spot<'v>>> {
    spots.retain(|spot| {
        let owners = spot.owners(write.managers());
        owners.is_empty() || owners.iter().any(|owner| owner.manager.name != write.manager())
    });
    write.without_defaults(spots)
}

fn duplicate_removals(write: &Write) -> Vec<Trap> {
    let mut traps = Vec::new();
    write.root().walk(&mut |list| {
        if let Some(name) = list.field().and_then(|field| field.merge_key()) {
            let counts = |side| {
                let mut counts = HashMap::new();
                entries(list.at(side)).iter().for_each(|item| *counts.entry(&item[name]).or_insert(0) += 1);
                counts
            };
            let (last, mut file) = (counts(Last), counts(File));
            for kept in list.items().into_iter().filter(|item| item.has(File) && item.has(Before) && !item.has(After)) {
                let key = &kept.at(File)[name];
                if file.remove(key).is_some_and(|count| last.get(key).is_some_and(|&before| before > count)) {
                    let message = format!(
                        "the file drops one of the `{}` entries with {name} {}, and client-side apply deletes them all",
                        list.key().unwrap_or_default(),
                        to_go_text(key)
                    );
                    let fix = "use replace, or apply twice with --safe=false";
                    traps.push(Trap::new("duplicate-removal-deletes-all", message, fix).about(write, &[kept]));
                }
            }
        }
        list.has(File) && list.has(Last)
    });
    traps
}

fn dropped_maps(write: &Write) -> Vec<Trap> {
    let mut traps = Vec::new();
    write.root().walk(&mut |dropped| {
        let is_dropped = dropped.has(Last) && !dropped.has(After) && !dropped.is_null_in_file();
        if let Some(key) = dropped.key().filter(|_| is_dropped && is_merged(dropped)) {
            let mut theirs = Vec::new();
            dropped.walk(&mut |spot| {
                theirs.extend((spot.has(Before) && !spot.has(Last)).then(|| Rc::clone(spot)));
                spot.has(Last) && spot.key().is_some() && is_merged(spot)
            });
            let theirs = write.unless_kept(set_by_others(write, theirs));
            traps.extend(named(&theirs).map(|names| {
                let message = format!("`{key}` has left the file, so it goes whole, with what others added: {names}");
                let empty = if dropped.at(Before).is_array() { "[]" } else { "{}" };
                let fix = format!("write `{key}: {empty}` to remove only your own");
                Trap::new("dropped-map-takes-others-keys", message, fix).about(write, &theirs)
            }));
        }
        dropped.has(After) && dropped.has(Last)
    });
    traps
}

/// Whether a strategic patch changes it part by part.
fn is_merged(spot: &Spot) -> bool {
    spot.at(Before).is_object() || spot.field().is_some_and(|field| field.patch_merges())
}

fn custom_list_replaced(write: &Write) -> Option<Trap> {
    if !write.is_custom() || write.sent.is_null() {
        return None;
    }
    let lost_in = |after| {
        let sides = [(Before, write.live), (After, after), (File, write.file()), (Last, write.last())];
        let mut lost = Spot::root(write.ty, sides).differences();
        lost.retain(|spot| match (spot.at(Before), spot.get(After)) {
            (Value::Array(before), Some(Value::Array(after))) => {
                let ours: HashSet<_> = after.iter().chain(entries(spot.at(Last))).collect();
                before.iter().any(|value| !ours.contains(value))
            }
            (_, Some(_)) => false,
            (_, None) => !spot.has(Last) && !spot.is_null_in_file() && lies_in_list(spot, |_| true),
        });
        set_by_others(write, lost)
    };
    let lost = Some(lost_in(write.merged())).filter(|lost| !lost.is_empty())?;
    // A webhook may put it back.
    let lost = write.foreseen().map_or(lost, lost_in);
    let message = format!(
        "client-side apply replaces a custom resource's lists whole, and so deletes what others put in {}",
        named(&lost)?
    );
    let fix = "use --server-side, with `x-kubernetes-list-type: map` in the definition";
    Some(Trap::new("custom-list-replaced", message, fix).about(write, &lost))
}

fn merge_patch_replaces_list(write: &Write) -> Option<Trap> {
    let mut lost = write.root().removed();
    lost.retain(|spot| lies_in_list(spot, |list| list.is_collection() && !entries(list.at(File)).is_empty()));
    // A list of plain values is written whole on purpose: that is how a finalizer is removed.
    lost.retain(|spot| spot.key().is_some() || !matches!(spot.ty.shape(), Shape::Scalar(_)));
    let lost = write.without_defaults(lost);
    let message = format!("a merge patch replaces lists whole, so this one deletes {}", named(&lost)?);
    let fix = match write.is_custom() {
        true => "use --type=json, or write every item in full",
        false => "use --type=strategic; --compare shows the difference",
    };
    Some(Trap::new("merge-patch-replaces-list", message, fix).about(write, &lost))
}

fn replace_drops_fields(write: &Write) -> Option<Trap> {
    let from_files = ["kubectl-create", "kubectl-replace", "kubectl-client-side-apply", "kubectl", write.manager()];
    let mut lost = write.root().removed();
    lost.retain(|spot| {
        let owners = spot.owners(write.managers());
        let is_ours = |name: &String| from_files.contains(&name.as_str());
        !owners.is_empty() && owners.iter().all(|owner| !is_controller(owner) && !is_ours(&owner.manager.name))
    });
    lost.retain(|spot| spot.label() != "spec.replicas" || write.is_custom());
    let lost = write.without_defaults(lost);
    let message = format!("replace deletes what others set and the file omits: {}", named(&lost)?);
    Some(Trap::new("replace-drops-fields", message, "add them to the file, or use apply").about(write, &lost))
}

fn lies_in_list(spot: &Spot, is_wanted: impl Fn(&Spot) -> bool) -> bool {
    spot.lineage().skip(1).any(|list| list.at(After).is_array() && is_wanted(list))
}

pub(super) fn secret_in_last_applied(write: &Write) -> Option<Trap> {
    let has_values = |secret: &Value| {
        ["data", "stringData"].iter().any(|part| secret[part].as_object().is_some_and(|map| !map.is_empty()))
    };
    let is_laid_open = match write.verb {
        _ if !is_secret(&write.item.object) && !is_secret(write.live) => false,
        Verb::Apply => has_values(write.file()),
        // The server keeps the annotation up for this one applier.
        Verb::ServerSideApply if write.manager() == "kubectl" => {
            last_applied::of(write.live).is_some() && has_values(write.file())
        }
        _ => has_values(write.last()) && last_applied::of(write.merged()).is_some(),
    };
    let message =
        "the last-applied annotation holds a readable copy of this Secret's values, which outlives a later patch";
    let fix = "remove the annotation, and then use apply --server-side";
    let remove =
        || last_applied::of(write.live).and_then(|_| write.command("annotate", &[&format!("{}-", last_applied::KEY)]));
    is_laid_open.then(|| Trap::new("secret-in-last-applied", message.into(), fix).run(remove()))
}
