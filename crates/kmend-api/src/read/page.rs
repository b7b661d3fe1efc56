//! One page of a list. Later pages show the objects as they were at the first, by undoing the changes since.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::Options;
use super::token::Token;
use crate::request::{Cause, Status};
use crate::resource::Target;
use crate::state::State;
use crate::store::{Key, Record};

/// The fewest objects that are read from the store at a time, where a selector may pass over many.
const CHUNK: usize = 500;

pub(crate) struct Page {
    pub(crate) revision: u64,
    pub(crate) items: Vec<(Key, Record)>,
    /// The token of the next page; empty on the last.
    pub(super) resume: String,
    pub(super) remaining: Option<usize>,
}

/// For each object that has changed since some revision, what it was then.
type Undo = BTreeMap<Key, Option<Record>>;

pub(crate) fn page(state: &State, target: &Target, options: &Options) -> Result<Page, Status> {
    let (store, group_resource, filter) = (&*state.store, &target.served.group_resource, &options.filter);
    let latest = store.revision()?;
    let token = options.resume.as_deref().map(Token::read).transpose()?;
    let wanted = token.as_ref().map_or(options.revision, |token| token.rv);
    if wanted > latest {
        return Err(too_new(wanted, latest));
    }
    let revision = if token.is_some() || options.exact { wanted } else { latest };
    let undo = if revision < latest { undo(state, target, revision, token.is_some())? } else { Undo::new() };
    let mut page = Page { revision, items: Vec::new(), resume: String::new(), remaining: None };
    if let Some(key) = filter.only_key() {
        let record = undo.get(&key).cloned().map_or_else(|| store.get(&key), Ok)?;
        if let Some(record) = record
            && filter.passes(&key, &record)?
        {
            page.items.push((key, record));
        }
        return Ok(page);
    }

    let size = if filter.is_empty() { options.limit.saturating_add(1) } else { options.limit.max(CHUNK) };
    let mut after =
        token.as_ref().map(|token| Key { resource: group_resource.clone(), path: token.after.as_str().into() });
    loop {
        let chunk = store.list(group_resource, &target.namespace, after.as_ref(), size)?;
        let end = chunk.last().filter(|_| chunk.len() == size).map(|(key, _)| key.clone());
        let range = (
            after.as_ref().map_or(Bound::Unbounded, Bound::Excluded),
            end.as_ref().map_or(Bound::Unbounded, Bound::Included),
        );
        let mut then: Undo = chunk.into_iter().map(|(key, record)| (key, Some(record))).collect();
        then.extend(undo.range(range).map(|(key, record)| (key.clone(), record.clone())));
        for (key, record) in then.into_iter().filter_map(|(key, record)| Some((key, record?))) {
            if let Some((last, _)) = page.items.get(options.limit - 1) {
                page.remaining = match token.and_then(|token| token.left) {
                    _ if !filter.is_empty() => None,
                    Some(left) => Some(left.saturating_sub(options.limit)),
                    None => Some(count_after(state, target, last, &undo)?),
                };
                page.resume = Token { rv: revision, after: last.path.to_string(), left: page.remaining }.write();
                return Ok(page);
            }
            if filter.passes(&key, &record)? {
                page.items.push((key, record));
            }
        }
        if end.is_none() {
            return Ok(page);
        }
        after = end;
    }
}

fn undo(state: &State, target: &Target, revision: u64, is_resumed: bool) -> Result<Undo, Status> {
    let expired = || {
        let message = match is_resumed {
            true => {
                "The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter."
            }
            false => "The resourceVersion for the provided list is too old.",
        };
        Status::new(410, "Expired", message)
    };
    let changes = state.store.changes(&target.served.group_resource, revision, usize::MAX)?.ok_or_else(expired)?;
    let within =
        changes.into_iter().filter(|change| target.namespace.is_empty() || change.key.namespace() == target.namespace);
    let mut undo = Undo::new();
    within.for_each(|change| _ = undo.entry(change.key).or_insert(change.before));
    Ok(undo)
}

fn count_after(state: &State, target: &Target, last: &Key, undo: &Undo) -> Result<usize, Status> {
    let now = state.store.keys(&target.served.group_resource, &target.namespace, Some(last))?;
    let unchanged = now.iter().filter(|key| !undo.contains_key(key)).count();
    Ok(unchanged + undo.iter().filter(|(key, record)| *key > last && record.is_some()).count())
}

fn too_new(wanted: u64, latest: u64) -> Status {
    let cause = Cause {
        reason: "ResourceVersionTooLarge".into(),
        message: "Too large resource version".into(),
        ..Cause::default()
    };
    let message = format!("Timeout: Too large resource version: {wanted}, current: {latest}");
    Status::new(504, "Timeout", message).with_causes(vec![cause])
}
