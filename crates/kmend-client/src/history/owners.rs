//! Taking a write back in `managedFields`.

use kmend_merge::fields::{Comparison, FieldSet};
use kmend_merge::server_side::{Entry, Managers, Operation};
use serde_json::{Value, json};

/// The entries in which the server gathers fields that it cannot credit. They stand for no write.
const NOBODY: [&str; 2] = ["ancient-changes", "before-first-apply"];

/// An object's entries, as a server takes them. Those that cannot be read count as none, and of two for one manager,
/// which a write of the scale can leave, only the later counts.
pub(super) fn of(object: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    for entry in Managers::from_value(&object["metadata"]["managedFields"]).unwrap_or_default().iter().rev() {
        if twin(entry, &entries).is_none() {
            entries.insert(0, entry.clone());
        }
    }
    entries
}

/// The `managedFields` by which a write asks for these entries.
pub(super) fn to_value(entries: &[Entry]) -> Value {
    if entries.is_empty() { json!([{}]) } else { json!(entries) }
}

/// Whether the two differ in nothing but their times and their order.
pub(super) fn are_same(a: &[Entry], b: &[Entry]) -> bool {
    a.len() == b.len() && a.iter().all(|one| b.iter().any(|it| it.manager == one.manager && it.fields == one.fields))
}

/// Every field that is added, modified or removed.
pub(super) fn all_of(change: &Comparison) -> FieldSet {
    change.added.union(&change.modified).union(&change.removed)
}

/// The entry of the same manager. An applier stays itself when it moves to another version.
fn twin<'e>(entry: &Entry, entries: &'e [Entry]) -> Option<&'e Entry> {
    let own = &entry.manager;
    entries.iter().find(|Entry { manager, .. }| {
        (&manager.name, manager.operation, &manager.subresource) == (&own.name, own.operation, &own.subresource)
            && (own.operation == Operation::Apply || manager.api_version == own.api_version)
    })
}

fn fields(entry: Option<&Entry>) -> FieldSet {
    entry.map(|entry| entry.fields.clone()).unwrap_or_default()
}

/// The part of a `change` that is not `manager`'s, since somebody else wrote between its read and its write.
pub(super) fn of_others(before: &[Entry], after: &[Entry], change: &Comparison, manager: &str) -> FieldSet {
    let (mut own, mut theirs) = (FieldSet::default(), FieldSet::default());
    for entry in after {
        let has_written = twin(entry, before)
            .is_none_or(|old| old.time != entry.time || !entry.fields.difference(&old.fields).is_empty());
        if entry.manager.name == manager {
            own = own.union(&entry.fields);
        } else if has_written && !NOBODY.contains(&entry.manager.name.as_str()) {
            theirs = theirs.union(&entry.fields);
        }
    }
    change.added.union(&change.modified).intersection(&theirs).difference(&own)
}

/// Each manager that has come to own some of these fields `since`, with those fields.
pub(super) fn claims<'e>(since: &[Entry], live: &'e [Entry], wanted: &FieldSet) -> Vec<(&'e str, FieldSet)> {
    let claim = |entry: &'e Entry| {
        (entry.manager.name.as_str(), entry.fields.difference(&fields(twin(entry, since))).intersection(wanted))
    };
    live.iter().map(claim).filter(|(name, claimed)| !claimed.is_empty() && !NOBODY.contains(name)).collect()
}

/// The live entries without what each gained from `before` to `after`, and with what it lost. The fields in `settled`
/// keep their owners, and those in `removed` have no new ones.
pub(super) fn revert([before, after, live]: [&[Entry]; 3], settled: &FieldSet, removed: &FieldSet) -> Vec<Entry> {
    let dropped = before.iter().filter(|entry| twin(entry, live).is_none());
    let reverted = live.iter().chain(dropped).map(|entry| {
        let [old, new, now] = [before, after, live].map(|entries| twin(entry, entries));
        let gained = fields(new).difference(&fields(old)).difference(settled);
        let lost = fields(old).difference(&fields(new)).difference(settled);
        let has_not_written_since = new.is_some_and(|new| new.time == entry.time);
        let mut entry = old.filter(|_| has_not_written_since).unwrap_or(entry).clone();
        // An applier owns an empty list that it has sent, although none is stored.
        let gone = gained.union(&removed.difference(&fields(old)));
        entry.fields = fields(now).difference(&gone).union(&lost);
        entry
    });
    reverted.filter(|entry| !entry.fields.is_empty()).collect()
}
