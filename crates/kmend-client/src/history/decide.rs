//! What it takes to undo a command's writes of one object, or why that cannot be done. Nothing is written here.

use std::sync::Arc;

use kmend_merge::fields::{Comparison, FieldSet, Path, Step as PathStep};
use kmend_merge::server_side::Entry;
use kmend_schema::Type;
use serde_json::{Value, json};

use super::address::Address;
use super::format::{Write, Written};
use super::{merge, owners};
use crate::checks::finding::listed;
use crate::checks::traps::is_controller;
use crate::error::Error;
use crate::fields::change::{Change, short_path};
use crate::fields::spot::Side::{After, Before};
use crate::fields::spot::{Spot, type_of};
use crate::json::remove_metadata;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::secret::{self, is_secret};
use crate::session::Session;

/// What the server keeps by itself.
const BOOKKEEPING: [&str; 7] =
    ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "deletionTimestamp", GRACE];
const GRACE: &str = "deletionGracePeriodSeconds";

/// An object's content, and who owns it.
#[derive(Clone)]
pub(super) struct Version {
    pub(super) content: Value,
    pub(super) owners: Vec<Entry>,
}

impl Version {
    pub(super) fn of(object: &Value) -> Version {
        let mut content = object.clone();
        remove_metadata(&mut content, &BOOKKEEPING);
        Version { content, owners: owners::of(object) }
    }
}

pub(super) enum Step {
    /// The object is as it was.
    Nothing,
    /// It would take a Secret's values.
    Withheld(Error),
    Revert(Version),
    /// The live object goes, with the fields that others have `added`. Then the `old` one comes back, if there is one.
    Delete {
        added: Vec<String>,
        old: Option<Value>,
    },
    Restore(Value),
}

/// An object that a command has written.
pub(super) struct Subject<'w> {
    /// Its address. The object is left null.
    pub(super) item: Item,
    pub(super) ty: Type,
    pub(super) writes: &'w [Write],
}

impl<'w> Subject<'w> {
    pub(super) fn new(session: &Session, Written { path, kind, writes }: &'w Written) -> Option<Subject<'w>> {
        let address = Address::of(path)?;
        // Its definition may be gone.
        let guessed = address.resource(if kind.is_empty() { address.plural } else { kind });
        let served = session.served_kind(&guessed.api_version(), kind).ok().flatten();
        let (resource, namespace) = (served.unwrap_or_else(|| Arc::new(guessed)), address.namespace.to_owned());
        let item = Item { resource, namespace, name: address.name.to_owned(), object: Value::Null, origin: None };
        Some(Subject { ty: type_of(Some(session), &item), item, writes })
    }

    /// `live` is null if there is no object.
    pub(super) fn decide(&self, live: &Value) -> Result<Step, Error> {
        let writes = self.stored(live)?;
        let (Some(first), Some(last)) = (writes.first(), writes.last()) else { return Ok(Step::Nothing) };
        let (Some(before), Some(after)) = (&first.before, &last.after) else { return Err(self.unread()) };
        let is_deleted = writes.iter().any(|write| write.method == "DELETE");
        let is_same = |other: &Value| uid(other) == uid(live);
        match (before.is_null(), after.is_null() || is_deleted && uid(before) == uid(after)) {
            (true, true) => Ok(Step::Nothing),
            (true, false) if live.is_null() || is_same(after) && is_going(live) => Ok(Step::Nothing),
            (false, true) if live.is_null() => Ok(self.whole(before, Step::Restore(before.clone()))),
            (false, true) if is_same(before) => Err(self
                .refusal("it is still being deleted, which cannot be called off")
                .with_hint("undo again once it is gone")),
            (false, true) => Err(self.refusal("an object of that name has been created since")),
            _ if live.is_null() => Err(self.refusal("it has been deleted since")),
            _ if !is_same(after) => Err(self.refusal("it has been deleted and created again since")),
            _ if uid(before) != uid(after) => {
                let old = Some(before.clone()).filter(Value::is_object);
                Ok(self.whole(before, Step::Delete { added: self.added_since(after, live)?, old }))
            }
            _ => self.revert(writes, live, version(after) == version(live)),
        }
    }

    /// The writes without those that were never stored, as far as the live object tells.
    fn stored(&self, live: &Value) -> Result<&'w [Write], Error> {
        let certain = self.writes.iter().rposition(|write| write.is_certain).map_or(0, |at| at + 1);
        let Some(last) = self.writes[certain..].last() else { return Ok(self.writes) };
        let is_live = |object: &Value| {
            let [recorded, now] = [object, live].map(|object| self.without_status(Version::of(object).content));
            let is_alike = if is_secret(live) { version(object) == version(live) } else { recorded == now };
            uid(object) == uid(live)
                && is_going(object) == is_going(live)
                && is_alike
                && owners::are_same(&self.writers(object), &self.writers(live))
        };
        if let Some(at) = (certain..self.writes.len()).find(|&at| self.writes[at].before.as_ref().is_some_and(is_live))
        {
            return Ok(&self.writes[..at]);
        }
        if last.after.as_ref().is_some_and(is_live) || last.method == "DELETE" && is_going(live) {
            return Ok(self.writes);
        }
        let error = self.refusal("the command got no answer, so it is not known what it changed");
        let before = self.writes[certain].before.as_ref().filter(|before| before.is_object() && live.is_object());
        let changes = before.map(|before| self.changes(before, &self.as_recorded(live))).unwrap_or_default();
        Err(match listed(changes.iter().map(|change| short_path(&change.path).to_owned())) {
            Some(fields) => error.with_note(format!("the command or somebody else has changed {fields}")),
            None => error,
        })
    }

    /// `is_untouched` says that nobody has written since the last of the writes.
    pub(super) fn revert(&self, writes: &[Write], live: &Value, is_untouched: bool) -> Result<Step, Error> {
        let start = Version::of(live);
        let mut now = start.clone();
        for write in writes.iter().rev() {
            let (Some(before @ Value::Object(_)), Some(after @ Value::Object(_))) = (&write.before, &write.after)
            else {
                return Err(self.unread());
            };
            let (before, mut after) = (Version::of(before), Version::of(after));
            if is_secret(live) {
                let lost = fill_in(&before.content, &mut after.content, &now.content, is_untouched);
                if let Some(fields) = lost.map_err(|()| self.secret_written_since())? {
                    return Ok(self.withheld(&fields));
                }
            }
            now = self.revert_one(write, before, after, now)?;
        }
        let is_as_it_was = now.content == start.content && owners::are_same(&now.owners, &start.owners);
        Ok(if is_as_it_was { Step::Nothing } else { Step::Revert(now) })
    }

    fn revert_one(&self, write: &Write, mut before: Version, after: Version, live: Version) -> Result<Version, Error> {
        let change = Comparison::of(&before.content, &after.content, &self.ty);
        let theirs = owners::of_others(&before.owners, &after.owners, &change, &write.manager);
        let mut settled = theirs.clone();
        // Only a write of the status can have changed it.
        if write.subresource.is_empty() && self.guards_status() || write.subresource == "scale" {
            let [old, new] = [&before, &after].map(|version| json!({"status": version.content["status"]}));
            settled = settled.union(&owners::all_of(&Comparison::of(&old, &new, &self.ty)));
            before.content = self.without_status(before.content);
            if let Some(status) = after.content.get("status") {
                before.content["status"] = status.clone();
            }
        }
        let content = merge::revert([&before.content, &after.content, &live.content], &self.ty, &theirs);
        let content = content.map_err(|clashes| {
            self.changed_since(clashes.iter().map(|clash| with_owners(&clash.label, &clash.path, &live.owners)))
        })?;
        let undone = Comparison::of(&live.content, &content, &self.ty);
        let annotation = Path::dotted("metadata.annotations").join(PathStep::field(last_applied::KEY));
        let touched = undone.modified.difference(&FieldSet::from_iter([annotation])).union(&undone.removed);
        if let Some((name, fields)) = owners::claims(&after.owners, &live.owners, &touched).first() {
            let fields = listed(fields.paths().iter().map(Path::to_string)).unwrap_or_default();
            return Err(self.refusal(&format!("{name} has since set {fields} to the same value, and relies on it")));
        }
        let mut written = after.content;
        if is_secret(&written) {
            secret_as_live(&mut written, &live.content);
        }
        let settled = settled.union(&owners::all_of(&Comparison::of(&written, &live.content, &self.ty)));
        let owners = owners::revert([&before.owners, &after.owners, &live.owners], &settled, &undone.removed);
        Ok(Version { content, owners })
    }

    /// The fields that others have added to a new object. It is an error if they have changed one that it had.
    fn added_since(&self, created: &Value, live: &Value) -> Result<Vec<String>, Error> {
        if is_secret(live) && version(created) != version(live) {
            return Err(self.secret_written_since());
        }
        let (now, entries) = (self.as_recorded(live), owners::of(live));
        let (mut added, mut changed) = (Vec::new(), Vec::new());
        for spot in Spot::root(&self.ty, [(Before, created), (After, &now)]).differences() {
            let path = spot.path();
            let writers: Vec<_> = entries.iter().filter(|entry| entry.fields.reaches(&path)).collect();
            // An autoscaler's count is of no use without the object, and a finalizer has its say in any deletion.
            let is_machinery = |entry: &&Entry| is_controller(entry) || entry.manager.name == "kube-controller-manager";
            let is_spared = !writers.is_empty() && writers.iter().all(is_machinery)
                || matches!(spot.keys()[..], ["status", ..] | ["metadata", "finalizers", ..]);
            if spot.has(After) && !is_spared && !is_secret(live) {
                let list = if spot.has(Before) { &mut changed } else { &mut added };
                list.push(with_owners(&spot.label(), &path, &entries));
            }
        }
        match changed.is_empty() {
            true => Ok(added),
            false => Err(self.changed_since(changed.into_iter()).with_hint("`kmend delete` deletes it all the same")),
        }
    }

    /// The differences between two versions, of which a Secret's must be as the journal has them.
    pub(super) fn changes(&self, before: &Value, after: &Value) -> Vec<Change> {
        let [before, after] = [before, after].map(|object| {
            let mut shown = object.clone();
            if is_secret(&shown) {
                secret::show_withheld(&mut shown);
            }
            shown
        });
        let spots = Spot::root(&self.ty, [(Before, &before), (After, &after)]).differences();
        spots.iter().map(|spot| Change::at(spot, false)).collect()
    }

    /// The differences between two versions that have all of their values. A Secret's are masked.
    pub(super) fn changes_to(&self, before: &Value, after: &Value) -> Vec<Change> {
        match is_secret(before) {
            true => self.changes(&self.as_recorded(before), &secret::withhold(after, before)),
            false => self.changes(before, after),
        }
    }

    /// The object as the journal would have it.
    fn as_recorded(&self, object: &Value) -> Value {
        if is_secret(object) { secret::withhold(object, &Value::Null) } else { object.clone() }
    }

    fn guards_status(&self) -> bool {
        self.item.resource.subresources.iter().any(|name| name == "status")
    }

    /// Whether the status is others' business: it has a subresource, which the command has not written.
    fn leaves_status(&self) -> bool {
        self.guards_status() && self.writes.iter().all(|write| matches!(write.subresource.as_str(), "" | "scale"))
    }

    pub(super) fn without_status(&self, mut content: Value) -> Value {
        if let Some(fields) = content.as_object_mut().filter(|_| self.leaves_status()) {
            fields.remove("status");
        }
        content
    }

    fn writers(&self, object: &Value) -> Vec<Entry> {
        let mut entries = owners::of(object);
        entries.retain(|entry| entry.manager.subresource != "status" || !self.leaves_status());
        entries
    }

    /// The step that makes `old` anew, unless that is a Secret with values.
    fn whole(&self, old: &Value, step: Step) -> Step {
        let lost = is_secret(old).then(|| fill_in(old, &mut json!({}), &Value::Null, true).ok().flatten());
        lost.flatten().map_or(step, |fields| self.withheld(&fields))
    }

    fn withheld(&self, fields: &str) -> Step {
        let error = format!("{} cannot be restored: the history holds no Secret's values", self.item);
        let error = Error::new(error).with_note(format!("it would take {fields}; the Secret is left as it is"));
        Step::Withheld(error.with_hint("apply it again from where its values came"))
    }

    fn secret_written_since(&self) -> Error {
        self.refusal("it has been written since, and the history holds no Secret's values to tell what changed")
    }

    fn changed_since(&self, fields: impl Iterator<Item = String>) -> Error {
        self.refusal(&format!("a later write has changed {}", listed(fields).unwrap_or_default()))
    }

    fn unread(&self) -> Error {
        self.refusal("it could not be read when it was written")
    }

    pub(super) fn refusal(&self, reason: &str) -> Error {
        Error::new(format!("the change to {} cannot be undone: {reason}", self.item))
    }
}

pub(super) fn uid(object: &Value) -> &Value {
    &object["metadata"]["uid"]
}

pub(super) fn version(object: &Value) -> &Value {
    &object["metadata"]["resourceVersion"]
}

fn is_going(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// `spec.replicas (by autoscaler)`.
fn with_owners(label: &str, path: &Path, entries: &[Entry]) -> String {
    let owners = entries.iter().filter(|entry| entry.fields.reaches(path)).map(|entry| entry.manager.name.clone());
    short_path(label).to_owned() + &listed(owners).map(|names| format!(" (owned by {names})")).unwrap_or_default()
}

fn field_label(map: &str, key: &str) -> String {
    if key.contains(['.', '/']) { format!("{map}[{key}]") } else { format!("{map}.{key}") }
}

/// Puts the live value in place of each that a write of a Secret set. It fails if those may have changed since, and
/// names the fields whose earlier values would be needed, if there are any.
fn fill_in(before: &Value, after: &mut Value, live: &Value, is_untouched: bool) -> Result<Option<String>, ()> {
    let (mut lost, mut is_in_doubt) = (Vec::new(), false);
    for map in secret::WITHHOLDING {
        let [old, now] = [before, live].map(|secret| secret.pointer(map).unwrap_or(&Value::Null));
        let new = after.pointer(map).unwrap_or(&Value::Null);
        let withheld = old.as_object().into_iter().flatten().filter(|(_, value)| secret::is_withheld(value));
        let name = |key| field_label(&map[1..].replace('/', "."), key);
        lost.extend(withheld.filter(|(key, value)| new[key] != **value).map(|(key, _)| name(key)));
        for (key, value) in after.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flatten() {
            if secret::is_withheld(value) && old[key] != *value {
                is_in_doubt |= !is_untouched && !now[key].is_null();
                *value = now[key].clone();
            }
        }
    }
    if lost.is_empty() && is_in_doubt { Err(()) } else { Ok(listed(lost.into_iter())) }
}

/// Takes each value that is still withheld to be the live one, so that it does not count as changed since.
fn secret_as_live(secret: &mut Value, live: &Value) {
    for map in secret::WITHHOLDING {
        for (key, value) in secret.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flatten() {
            if secret::is_withheld(value) {
                *value = live.pointer(map).map_or(Value::Null, |now| now[key].clone());
            }
        }
    }
}
