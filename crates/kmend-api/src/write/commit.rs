//! The last stage: storing or removing an object, with the side effects of its hooks. A dry run stops short of that.

use std::cmp::Ordering;

use kmend_merge::server_side::Managers;

use super::writer::{Live, Proposal, Writer};
use super::{metadata, size, spelling};
use crate::request::Status;
use crate::store::{Draft, Key, Record};

pub(super) const MODIFIED: &str =
    "the object has been modified; please apply your changes to the latest version and try again";

/// Whether it is a change that an entry of `managedFields` gets its first time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FirstTime {
    /// The write has changed nothing.
    Ignored,
    /// It has changed something that the strategy may undo.
    CountsIfMoved,
    /// It has set `selfLink`, which a real server drops only after it has looked for a change.
    Counts,
}

/// An internal object as it will be stored.
pub(super) fn draft(writer: &Writer, new: &mut Proposal) -> Result<Draft, Status> {
    writer.state.outlet.notice(&new.object);
    let spelling = spelling::settle(writer, new)?.into();
    Ok(Draft { spelling, ..Draft::owned_by(&new.object, &new.managers) })
}

/// Stores a new object.
pub(super) fn create(writer: &mut Writer, key: Key, mut new: Proposal) -> Result<Record, Status> {
    let draft = fitting(writer, &mut new)?;
    store(writer, key, draft)
}

/// Stores a changed object, unless that would change nothing but the times in its `managedFields`.
pub(super) fn update(
    writer: &mut Writer,
    before: Record,
    mut new: Proposal,
    first_time: FirstTime,
) -> Result<Record, Status> {
    let (draft, stored) = (fitting(writer, &mut new)?, &before.content);
    let is_same = (&stored.object, &stored.spelling) == (&draft.object, &draft.spelling)
        && (stored.managers == draft.managers || only_times_moved(&before.owners()?, &new.managers, first_time));
    if is_same {
        writer.state.tracer.unchanged();
        return Ok(before);
    }
    store(writer, writer.target.key(), draft)
}

fn fitting(writer: &Writer, new: &mut Proposal) -> Result<Draft, Status> {
    let mut draft = draft(writer, new)?;
    size::fit(&writer.target.served, &mut draft, writer.options.is_apply())?;
    Ok(draft)
}

/// A real server compares the entries in their order, which a time that comes or goes may change (cases
/// random/a-lost-time-moves-its-entry and random/a-first-time-counts-only-if-it-moves-its-entry).
fn only_times_moved(before: &Managers, after: &Managers, first_time: FirstTime) -> bool {
    let timed = |managers: &Managers| managers.iter().filter(|entry| entry.time.is_some()).count();
    let has_moved = || before.iter().zip(after).any(|(a, b)| a.manager != b.manager);
    let counts = match timed(after).cmp(&timed(before)) {
        Ordering::Greater => first_time == FirstTime::Counts || first_time == FirstTime::CountsIfMoved && has_moved(),
        Ordering::Less => has_moved(),
        Ordering::Equal => false,
    };
    !counts && before.same_owners(after)
}

/// Commits an object, with all that has been staged before it.
pub(super) fn store(writer: &mut Writer, key: Key, draft: Draft) -> Result<Record, Status> {
    let staged = stage(writer, key.clone(), draft)?;
    if writer.options.dry_run {
        return Ok(staged);
    }
    Ok(staged.content.at(commit(writer, &key)?))
}

/// Leaves an object for the next commit. Until then it has the revision of the one that it replaces.
pub(super) fn stage(writer: &mut Writer, key: Key, draft: Draft) -> Result<Record, Status> {
    let revision = writer.transaction.get(&key)?.map_or(0, |before| before.revision);
    stage_side_effects(writer)?;
    writer.transaction.stage(key, Some(draft.clone()))?;
    Ok(draft.at(revision))
}

/// Removes an object, and gives its last state at the revision of its removal.
pub(super) fn remove(writer: &mut Writer, Live { record, object }: Live) -> Result<Record, Status> {
    if writer.options.dry_run {
        return Ok(record);
    }
    let key = writer.target.key();
    writer.hook(writer.target.served.strategy.release, &mut Proposal::bare(object), None)?;
    writer.transaction.stage(key.clone(), None)?;
    stage_side_effects(writer)?;
    Ok(record.content.at(commit(writer, &key)?))
}

/// Commits what is staged, if anything is.
pub(super) fn staged(writer: &mut Writer) -> Result<(), Status> {
    if writer.transaction.has_staged() && !writer.options.dry_run {
        commit(writer, &writer.target.key())?;
    }
    Ok(())
}

/// Commits what is staged, and gives the revision of the last write of `key`.
fn commit(writer: &mut Writer, key: &Key) -> Result<u64, Status> {
    let overtaken = || Status { is_overtaken: true, ..writer.target.conflict(MODIFIED) };
    let changes = writer.transaction.commit()?.ok_or_else(overtaken)?;
    let revision = changes.iter().rfind(|change| change.key == *key).map_or(0, |change| change.revision);
    writer.state.unswept.borrow_mut().extend(changes);
    Ok(revision)
}

fn stage_side_effects(writer: &mut Writer) -> Result<(), Status> {
    for (key, object) in std::mem::take(&mut writer.side_effects) {
        let before = writer.transaction.get(&key)?;
        let after = object.map(|mut object| {
            let mut metadata = metadata::of(&mut object);
            metadata.default("uid", writer.state.sources.uid());
            metadata.default("creationTimestamp", writer.state.sources.now_text());
            Draft::new(&object, before.as_ref().map(|before| before.content.managers.clone()).unwrap_or_default())
        });
        if before.as_ref().map(|before| &before.content) != after.as_ref() {
            writer.transaction.stage(key, after)?;
        }
    }
    Ok(())
}
