//! One page of a list. It is read in parts while others write, and shows the objects as they were at one revision by
//! undoing the changes since. Later pages keep the revision of the first.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::Options;
use super::token::Token;
use crate::request::{Cause, Status};
use crate::resource::Target;
use crate::state::State;
use crate::store::{Key, Record};

/// The most objects that are read from the store at a time. Other requests wait for that long.
const CHUNK: usize = 128;

pub(crate) struct Page {
    pub(crate) revision: u64,
    pub(crate) items: Vec<(Key, Record)>,
    /// The token of the next page; empty on the last.
    pub(super) resume: String,
    pub(super) remaining: Option<usize>,
}

/// For each object that has changed since some revision, what it was then.
struct Undo<'a> {
    state: &'a State<'a>,
    target: &'a Target,
    /// The revision up to which changes have been taken in.
    position: u64,
    then: BTreeMap<Key, Option<Record>>,
    is_resumed: bool,
}

pub(crate) fn page(state: &State, target: &Target, options: &Options) -> Result<Page, Status> {
    loop {
        match read(state, target, options) {
            // So much was written while it was read that history no longer reaches back to its start.
            Err(status) if status.code == 410 && options.resume.is_none() && !options.exact => {}
            page => return page,
        }
    }
}

fn read(state: &State, target: &Target, options: &Options) -> Result<Page, Status> {
    let (store, group_resource, filter) = (&state.store, &target.served.group_resource, &options.filter);
    let latest = store.revision()?;
    let token = options.resume.as_deref().map(Token::read).transpose()?;
    let wanted = token.as_ref().map_or(options.revision, |token| token.rv);
    if wanted > latest {
        return Err(too_new(wanted, latest));
    }
    let revision = if token.is_some() || options.exact { wanted } else { latest };
    let mut undo = Undo { state, target, position: revision, then: BTreeMap::new(), is_resumed: token.is_some() };
    let mut page = Page { revision, items: Vec::new(), resume: String::new(), remaining: None };
    if let Some(key) = filter.only_key() {
        let now = store.get(&key)?;
        let record = undo.up_to_now()?.get(&key).cloned().unwrap_or(now);
        if let Some(record) = record
            && filter.passes(&key, &record)?
        {
            page.items.push((key, record));
        }
        return Ok(page);
    }

    let size = if filter.is_empty() { options.limit.saturating_add(1).min(CHUNK) } else { CHUNK };
    let mut after =
        token.as_ref().map(|token| Key { resource: group_resource.clone(), path: token.after.as_str().into() });
    loop {
        let chunk = store.list(group_resource, &target.namespace, after.as_ref(), size)?;
        let end = chunk.last().filter(|_| chunk.len() == size).map(|(key, _)| key.clone());
        let range = (
            after.as_ref().map_or(Bound::Unbounded, Bound::Excluded),
            end.as_ref().map_or(Bound::Unbounded, Bound::Included),
        );
        let mut then: BTreeMap<_, _> = chunk.into_iter().map(|(key, record)| (key, Some(record))).collect();
        then.extend(undo.up_to_now()?.range(range).map(|(key, record)| (key.clone(), record.clone())));
        for (key, record) in then.into_iter().filter_map(|(key, record)| Some((key, record?))) {
            if let Some((last, _)) = page.items.get(options.limit - 1) {
                page.remaining = match token.and_then(|token| token.left) {
                    _ if !filter.is_empty() => None,
                    Some(left) => Some(left.saturating_sub(options.limit)),
                    None => Some(undo.count_after(last)?),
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

impl Undo<'_> {
    /// Called after a read, it covers every change that the read may have seen.
    fn up_to_now(&mut self) -> Result<&BTreeMap<Key, Option<Record>>, Status> {
        let Target { served, namespace, .. } = self.target;
        let changes = self.state.store.changes(&served.group_resource, self.position, usize::MAX)?;
        for change in changes.ok_or_else(|| expired(self.is_resumed))? {
            self.position = change.revision;
            if namespace.is_empty() || change.key.namespace() == namespace {
                self.then.entry(change.key).or_insert(change.before);
            }
        }
        Ok(&self.then)
    }

    fn count_after(&mut self, last: &Key) -> Result<usize, Status> {
        let now = self.state.store.keys(&self.target.served.group_resource, &self.target.namespace, Some(last))?;
        let then = self.up_to_now()?;
        let unchanged = now.iter().filter(|key| !then.contains_key(key)).count();
        Ok(unchanged + then.iter().filter(|(key, record)| *key > last && record.is_some()).count())
    }
}

fn expired(is_resumed: bool) -> Status {
    let message = match is_resumed {
        true => {
            "The provided continue parameter is too old to display a consistent list result. You can start a new list \
             without the continue parameter."
        }
        false => "The resourceVersion for the provided list is too old.",
    };
    Status::new(410, "Expired", message)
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
