//! An update is refused because a field cannot change, and the server does not say which.
//!
//! No list of such fields is kept. A fault that the same object does not have when it is new comes of a change, and
//! dry runs of one change at a time show of which.

use std::collections::HashSet;
use std::rc::Rc;

use kmend_api::{Cause, PatchType, Request, Status};
use kmend_merge::merge_patch;
use serde_json::Value;

use super::{Trap, Write, listed};
use crate::checks::refusal::shown;
use crate::error::is_about_the_whole;
use crate::fields::change::short_path;
use crate::fields::spot::Side::{After, Before, File};
use crate::fields::spot::Spot;
use crate::json::remove_metadata;
use crate::object::item::Item;
use crate::secret::is_secret;
use crate::verbs::recreate;

/// No more dry runs than this are spent on one object.
const MOST_PROBES: usize = 48;

pub(super) fn find(write: &Write, refusal: &Status) -> Option<Trap> {
    let wanted = write.defaulted(write.merged())?;
    let faults = of_the_change(write, refusal, &wanted).filter(|faults| !faults.is_empty())?;
    let mut search = Search { write, faults, probes: 0, blamed: Vec::new() };
    let root = Spot::root(write.ty, [(Before, write.live), (After, &wanted), (File, write.file())]);
    changed_parts(&root).iter().for_each(|part| search.blame(part));
    let mut blamed = search.blamed;
    blamed.retain(|spot| !(write.has_immutable_selector() && spot.keys().starts_with(&["spec", "selector"])));
    let told = blamed.iter().map(|spot| {
        let label = spot.label();
        let (name, [old, new]) = (short_path(&label), [Before, After].map(|side| shown(spot.get(side), false)));
        match (spot.has(Before), spot.has(After)) {
            _ if is_secret(write.live) && label != "type" => format!("{name} cannot change"),
            (true, true) => format!("{name} cannot change from {old} to {new}"),
            (true, false) => format!("{name} cannot be removed"),
            (false, _) => format!("{name} cannot be added"),
        }
    });
    let (fix, command) = way_out(write);
    Some(Trap::new("immutable-field", listed(told)?, fix).about(write, &blamed).run(command))
}

/// The fields and the reasons of those faults that `wanted` would not have as a new object.
fn of_the_change<'s>(write: &Write, refusal: &'s Status, wanted: &Value) -> Option<HashSet<(&'s str, &'s str)>> {
    // A policy's denial says what it means, and the rest are no fields of the user's.
    let is_plain = |cause: &&Cause| {
        !matches!(cause.field.as_str(), "patch" | "metadata.resourceVersion") && !cause.field.starts_with("status")
    };
    let causes: Vec<&Cause> = refusal.causes().iter().filter(is_plain).collect();
    if causes.is_empty() || refusal.message.contains(" is forbidden: ") && causes.iter().all(|one| one.field.is_empty())
    {
        return None;
    }
    let mut object = wanted.clone();
    remove_metadata(&mut object, &["managedFields", "resourceVersion", "uid"]);
    let new = Item { object, origin: None, resource: write.item.resource.clone(), ..write.item.clone() };
    let answer = write.dry_run(recreate::trial(&new, write.live).ok()?)?;
    let is_due_to_it: Box<dyn Fn(&Cause) -> bool> = match answer.as_ref().err().and_then(|error| error.status()) {
        None => Box::new(|_| true),
        Some(status) if status.code == 409 => Box::new(|_| true),
        // A custom resource's rules are not checked once it has other faults.
        Some(status)
            if status.code == 422 && !(write.is_custom() && status.causes().iter().any(is_about_the_whole)) =>
        {
            Box::new(|cause| !status.causes().contains(cause))
        }
        // Whoever may not create such an object has only the words to go by.
        Some(_) => Box::new(|cause| says_immutable(&cause.message)),
    };
    Some(causes.into_iter().filter(|cause| is_due_to_it(cause)).map(|cause| (&*cause.field, &*cause.reason)).collect())
}

pub(crate) fn says_immutable(message: &str) -> bool {
    let words = ["immutable", "may not change", "may not be changed", "cannot change", "Forbidden: updates to "];
    words.iter().any(|words| message.contains(words))
}

struct Search<'w, 'v> {
    write: &'w Write<'w>,
    faults: HashSet<(&'w str, &'w str)>,
    probes: usize,
    blamed: Vec<Rc<Spot<'v>>>,
}

impl<'v> Search<'_, 'v> {
    /// Finds the smallest changes within a spot that are refused by themselves.
    fn blame(&mut self, spot: &Rc<Spot<'v>>) {
        match &changed_parts(spot)[..] {
            [only] => self.blame(only),
            parts if self.is_refused(spot) => {
                let known = self.blamed.len();
                parts.iter().for_each(|part| self.blame(part));
                self.blamed.extend((self.blamed.len() == known).then(|| Rc::clone(spot)));
            }
            _ => {}
        }
    }

    fn is_refused(&mut self, spot: &Spot) -> bool {
        self.probes += 1;
        let ask = || {
            let patch = merge_patch::two_way(self.write.live, &with_change(self.write.live, spot)?);
            self.write.dry_run(Request::patch(self.write.item.path().ok()?, PatchType::Merge, patch))?.err()
        };
        let refusal = (self.probes <= MOST_PROBES).then(ask).flatten();
        let causes = refusal.as_ref().and_then(|error| error.status()).map_or(&[][..], Status::causes);
        causes.iter().any(|cause| self.faults.contains(&(&*cause.field, &*cause.reason)))
    }
}

fn changed_parts<'v>(spot: &Rc<Spot<'v>>) -> Vec<Rc<Spot<'v>>> {
    let mut parts =
        if spot.has(Before) && spot.has(After) && spot.is_divisible() { spot.children() } else { Vec::new() };
    parts.retain(|part| part.get(Before) != part.get(After) && !part.is_bookkeeping() && !part.is_status());
    parts
}

/// The live object with the change at this spot, and no other.
fn with_change(live: &Value, spot: &Spot) -> Option<Value> {
    let (mut object, new) = (live.clone(), spot.get(After).cloned());
    match (object.pointer_mut(&spot.parent.as_ref()?.pointer(Before)?)?, spot.index(Before), new) {
        (Value::Object(fields), _, Some(new)) => _ = fields.insert(spot.key()?.to_owned(), new),
        (Value::Object(fields), _, None) => _ = fields.remove(spot.key()?),
        (Value::Array(items), Some(at), new) => _ = items.splice(at..=at, new),
        (Value::Array(items), None, new) => items.extend(new),
        _ => return None,
    }
    Some(object)
}

/// How to make the change all the same, and lose the least.
fn way_out(write: &Write) -> (&'static str, Option<String>) {
    let resource = &write.item.resource;
    let fix = match (resource.group.as_str(), resource.kind.as_str()) {
        ("apps", "StatefulSet") => {
            let fix = "delete it without its Pods and claims, and then apply; existing claims stay as they are";
            return (fix, write.command("delete", &["--cascade=orphan"]));
        }
        ("", "PersistentVolumeClaim") => {
            "copy the data to a claim with another name; deleting this one may delete its volume"
        }
        ("", "PersistentVolume") => "set its reclaim policy to Retain before you delete it and create it again",
        ("", "ConfigMap" | "Secret") => "give the new one another name, and move its readers to that",
        ("", "Service") => "delete it and create it again, which gives it a new address",
        ("batch", "Job") => "give it a new name, or delete it once it has finished and then apply",
        ("apiextensions.k8s.io", _) => {
            "save its objects first: only a new definition can differ so, and they go with the old one"
        }
        _ => "delete it and create it again, as --force does",
    };
    (fix, None)
}
