//! An object's changes as remarks.

use serde_json::Value;

use super::{Length, Remark, rights, schema};
use crate::fields::change::{Change, Op};
use crate::fields::path::steps;
use crate::plan::{Action, Planned};

/// A new object has none, since its fields are the file's.
pub(super) fn remarks(object: &Planned, length: Length) -> Vec<Remark> {
    if object.action == Action::Create {
        return Vec::new();
    }
    if schema::is_definition(&object.resource) {
        return schema::remarks(object.changes.clone(), length);
    }
    let field = rights::field(&object.resource);
    let gives_rights = |change: &Change| {
        field.is_some_and(|field| steps(&change.path).first() == Some(&field))
            && !matches!(change.op, Op::Keep | Op::Drift)
    };
    let is_shown = |change: &&Change| length == Length::Full || change.trap.is_some() || !gives_rights(change);
    let shown: Vec<_> = object.changes.iter().filter(is_shown).collect();
    let runs = shown.chunk_by(|a, b| list_of(a).is_some_and(|list| list_of(b) == Some(list)));
    let mut remarks: Vec<_> = runs.flat_map(joined).map(Remark::of).collect();
    if let Some(field) = field.filter(|_| object.changes.iter().any(gives_rights)) {
        let (gains, loses) = (&object.effects.gains, &object.effects.loses);
        remarks.extend(gains.iter().cloned().map(Remark::Gains).chain(loses.iter().cloned().map(Remark::Loses)));
        if gains.is_empty() && loses.is_empty() {
            remarks.push(Remark::Note(format!("no right is gained or lost; the {field} are only written differently")));
        }
    }
    remarks
}

/// The list of which an item comes or goes, if its items have nothing but their index to go by.
fn list_of(change: &Change) -> Option<&str> {
    let (list, index) = change.path.strip_suffix(']')?.rsplit_once('[')?;
    let item = match change.op {
        Op::Add => &change.after,
        Op::Remove => &change.before,
        _ => return None,
    };
    let is_plain = change.trap.is_none() && ["", "left the file"].contains(&change.reason.as_str());
    (is_plain && item.is_object() && index.parse::<usize>().is_ok()).then_some(list)
}

/// Where such a list grows or shrinks, a stretch of it goes and another comes. Those are mostly alike, so they become
/// one change, whose diff shows the little that differs.
fn joined(run: &[&Change]) -> Vec<Change> {
    let (gone, come): (Vec<&Change>, Vec<&Change>) = run.iter().partition(|change| change.op == Op::Remove);
    match (come.first(), list_of(run[0])) {
        (Some(first), Some(list)) if !gone.is_empty() => vec![Change {
            path: list.to_owned(),
            op: Op::Replace,
            before: gone.iter().map(|change| change.before.clone()).collect::<Value>(),
            after: come.iter().map(|change| change.after.clone()).collect(),
            reason: String::new(),
            place: first.place.clone(),
            trap: None,
        }],
        _ => run.iter().copied().cloned().collect(),
    }
}
