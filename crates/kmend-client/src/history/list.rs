//! `history`: the recorded commands, and the fields that each has changed.

use serde_json::{Value, json};

use super::address::Address;
use super::decide::{Step, Subject, Version, uid};
use super::format::State;
use super::journal::{Entry, Journal};
use super::owners;
use crate::error::Error;
use crate::fields::change::Change;
use crate::input::selection::{Selection, Wanted};
use crate::object::item::Item;
use crate::object::last_applied;
use crate::session::Session;

/// Which commands to list.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// Only the writes of these objects, as in `["deployment/web"]`. All if it is empty.
    pub names: Vec<String>,
    /// Only so many of the latest commands.
    pub limit: Option<usize>,
}

/// A command that has written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Command {
    /// Its number, by which it is undone.
    pub id: u64,
    /// When it first wrote, in RFC 3339.
    pub time: String,
    /// Its words.
    pub command: String,
    /// The command that it took back, if it is an undo.
    pub undoes: Option<u64>,
    /// How much of it the journal has.
    pub state: State,
    /// What it wrote.
    pub objects: Vec<Touched>,
}

/// What a command did to one object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Touched {
    /// Its address. The object is null.
    pub item: Item,
    /// What became of it.
    pub deed: Deed,
    /// The fields that changed, if it was there before and after. A Secret's values are masked.
    pub changes: Vec<Change>,
    /// Whether its last-applied annotation changed.
    pub changes_last_applied: bool,
    /// Whether any field changed its owners.
    pub changes_owners: bool,
}

/// What a command can do to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Deed {
    /// It made it.
    Created,
    /// It changed it in place.
    Changed,
    /// It deleted it, and made another of that name.
    Recreated,
    /// It deleted it.
    Deleted,
    /// It sent a write, and it is not known whether that was stored.
    Unknown,
}

impl Deed {
    /// Its name in `-o json`.
    pub fn as_str(self) -> &'static str {
        match self {
            Deed::Created => "created",
            Deed::Changed => "changed",
            Deed::Recreated => "recreated",
            Deed::Deleted => "deleted",
            Deed::Unknown => "unknown",
        }
    }
}

/// The commands that have written to the session's cluster, oldest first.
pub fn list(session: &Session, journal: &Journal, query: &Query) -> Result<Vec<Command>, Error> {
    let mut named = Vec::new();
    if !query.names.is_empty() {
        for wanted in session.resolve(&Selection::named(query.names.iter().cloned()))? {
            named.extend(if let Wanted::One(item) = wanted? { Some(item) } else { None });
        }
    }
    let is_wanted = |at: &Address| {
        let is_at = |Item { resource, namespace, name, .. }: &Item| {
            [&resource.group, &resource.plural, namespace, name] == [at.group, at.plural, at.namespace, at.name]
        };
        named.is_empty() || named.iter().any(is_at)
    };
    let entries = journal.ids()?.into_iter().filter_map(|id| journal.entry(id, &is_wanted).transpose());
    let commands = entries.filter(|entry| !entry.as_ref().is_ok_and(Entry::is_idle)).map(|entry| {
        let Entry { id, header, state, objects } = entry?;
        let objects = objects.iter().filter_map(|written| Subject::new(session, written)).map(touched).collect();
        Ok(Command { id, time: header.time, command: header.command, undoes: header.undoes, state, objects })
    });
    let mut commands = commands.take(query.limit.unwrap_or(usize::MAX)).collect::<Result<Vec<_>, Error>>()?;
    commands.reverse();
    Ok(commands)
}

fn touched(subject: Subject) -> Touched {
    let writes = subject.writes;
    let before = writes.first().and_then(|write| write.before.as_ref());
    let after = writes.last().and_then(|write| write.after.as_ref());
    let deed = match (before, after) {
        _ if writes.iter().any(|write| !write.is_certain) => Deed::Unknown,
        (_, Some(Value::Null)) => Deed::Deleted,
        (Some(Value::Null), _) => Deed::Created,
        (Some(before), Some(after)) if uid(before) != uid(after) => Deed::Recreated,
        _ => Deed::Changed,
    };
    let (mut changes, mut changes_last_applied, mut changes_owners) = Default::default();
    if let (Some(before @ Value::Object(_)), Some(after @ Value::Object(_))) = (before, after) {
        // Taking the writes back leaves out what others wrote between the command's read and its write.
        let (old, new) = match subject.revert(writes, after, true) {
            Ok(Step::Revert(old)) if deed == Deed::Changed => (old, Version::of(after)),
            _ => (Version::of(before), Version::of(after)),
        };
        let annotation = |version: &Version| version.content["metadata"]["annotations"][last_applied::KEY].clone();
        changes_last_applied = annotation(&old) != annotation(&new);
        changes_owners = !owners::are_same(&old.owners, &new.owners);
        changes = subject.changes(&subject.without_status(old.content), &subject.without_status(new.content));
    }
    Touched { item: subject.item, deed, changes, changes_last_applied, changes_owners }
}

impl Command {
    /// Its form in `-o json`.
    pub fn to_value(&self) -> Value {
        json!({
            "id": self.id,
            "time": self.time,
            "command": self.command,
            "undoes": self.undoes,
            "state": self.state.as_str(),
            "objects": Value::from_iter(self.objects.iter().map(Touched::to_value)),
        })
    }
}

impl Touched {
    fn to_value(&self) -> Value {
        let Item { resource, namespace, name, .. } = &self.item;
        let change =
            |it: &Change| json!({"path": it.path, "op": it.op.to_string(), "before": it.before, "after": it.after});
        json!({
            "apiVersion": resource.api_version(),
            "kind": resource.kind,
            "namespace": Some(namespace).filter(|namespace| !namespace.is_empty()),
            "name": name,
            "action": self.deed.as_str(),
            "changes": Value::from_iter(self.changes.iter().map(change)),
            "lastApplied": self.changes_last_applied,
            "owners": self.changes_owners,
        })
    }
}
