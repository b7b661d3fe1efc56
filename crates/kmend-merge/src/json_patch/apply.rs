//! The six operations, and taking them back when a later one fails.

use std::mem;

use kmend_manifest::MAX_DEPTH;
use serde_json::Value;

use super::error::{Cause, Error, MOST_COPIED_BYTES, MOST_OPERATIONS};
use super::nulls;
use super::pointer::{Dialect, Slot};
use crate::json::{Entries, Json, View};
use crate::value::equal;

/// Applies every operation, or none: after an error the document is as it was.
///
/// In either dialect a patch may copy 3 MiB in all, and may not nest the document more than 512 levels deep.
pub fn apply(document: &mut Value, patch: &Value, dialect: Dialect) -> Result<(), Error> {
    apply_to(document, patch, dialect)
}

pub(crate) fn apply_to<V: Json>(document: &mut V, patch: &V, dialect: Dialect) -> Result<(), Error> {
    let operations = operations(patch, dialect).map_err(|cause| Error { index: None, path: None, cause })?;
    let mut run = Run { document, dialect, done: Vec::with_capacity(operations.len()), copied: 0 };
    for (index, operation) in operations.iter().enumerate() {
        if let Err(cause) = run.perform(Operation::read(operation)) {
            let cause = run.sharpen(cause, &operations[..index]);
            run.take_back();
            return Err(Error { index: Some(index), path: operation["path"].as_str().map(Into::into), cause });
        }
    }
    Ok(())
}

fn operations<V: Json>(patch: &V, dialect: Dialect) -> Result<&[V], Cause> {
    let kind = |value: &V| match value.view() {
        View::Object(_) => "object",
        View::Array(_) => "array",
        View::String(_) => "string",
        View::Number(_) => "number",
        _ => "bool",
    };
    match (dialect, patch.view()) {
        (Dialect::Rfc6902, _) => patch.as_array().ok_or(Cause::Malformed),
        (_, View::Null) => Ok(&[]),
        (_, View::Array(all)) => {
            match all.iter().find(|operation| operation.as_object().is_none() && !operation.is_null()) {
                Some(stray) => Err(Cause::NoOperation(kind(stray))),
                None if all.len() > MOST_OPERATIONS => Err(Cause::TooMany(all.len())),
                None => Ok(all),
            }
        }
        _ => Err(Cause::NoList(kind(patch))),
    }
}

struct Operation<'p, V> {
    op: Option<&'p str>,
    path: Option<&'p str>,
    from: Option<&'p str>,
    value: Option<&'p V>,
}

impl<'p, V: Json> Operation<'p, V> {
    fn read(written: &'p V) -> Self {
        let mut operation = Operation { op: None, path: None, from: None, value: None };
        for (key, value) in written.as_object().map(Entries::iter).into_iter().flatten() {
            match &**key {
                "op" => operation.op = value.as_str(),
                "path" => operation.path = value.as_str(),
                "from" => operation.from = value.as_str(),
                "value" => operation.value = Some(value),
                _ => {}
            }
        }
        operation
    }
}

/// One change to the document. `at` is the index, where the place is in a list.
enum Done<'p, V> {
    Inserted {
        pointer: &'p str,
        at: usize,
    },
    Overwrote {
        pointer: &'p str,
        old: V,
    },
    /// `old` is `None` if the value was moved, and so comes back with the next change that is taken back.
    Removed {
        pointer: &'p str,
        at: usize,
        old: Option<V>,
    },
}

struct Run<'d, 'p, V> {
    document: &'d mut V,
    dialect: Dialect,
    done: Vec<Done<'p, V>>,
    copied: usize,
}

impl<'p, V: Json> Run<'_, 'p, V> {
    fn perform(&mut self, Operation { op, path, from, value }: Operation<'p, V>) -> Result<(), Cause> {
        let is_lax = self.dialect == Dialect::Kubernetes;
        let (path, from) = (path.ok_or(Cause::Lacks("path"))?, || from.ok_or(Cause::Lacks("from")));
        let has_value = value.is_some();
        let value = || value.or(is_lax.then_some(V::null())).ok_or(Cause::Lacks("value"));
        match op.unwrap_or_default() {
            "add" => self.add(path, &mut fitting(value()?, path)?.clone()),
            // A server ignores this (case patch/json-patch-corners).
            "replace" if is_lax && path.is_empty() && value()?.is_flat() => Ok(()),
            "replace" => self.replace(path, fitting(value()?, path)?.clone()),
            "remove" => {
                let (at, old) = self.remove(path)?;
                self.done.push(Done::Removed { pointer: path, at, old: Some(old) });
                Ok(())
            }
            "move" => self.relocate(from()?, path),
            "copy" => self.copy(from()?, path),
            "test" => {
                let (wanted, found) = (value()?, self.read(path)?);
                if is_lax && nulls::meets_one_in_a_list(found, wanted) {
                    return Err(Cause::NullTest);
                }
                // A server compares numbers as they are written.
                let passes = if is_lax { has_value && found == wanted } else { equal(found, wanted) };
                if passes { Ok(()) } else { Err(Cause::Test) }
            }
            _ => Err(Cause::UnknownOp),
        }
    }

    /// A server tells a null that `earlier` operations wrote from any other value that holds nothing.
    fn sharpen(&mut self, cause: Cause, earlier: &[V]) -> Cause {
        let Cause::Flat(place) = cause else { return cause };
        let is_null = self.dialect == Dialect::Kubernetes && self.read(&place).is_ok_and(V::is_null);
        if is_null && nulls::was_written(&place, earlier) { Cause::Nulled(place) } else { Cause::Flat(place) }
    }

    fn read(&mut self, pointer: &str) -> Result<&V, Cause> {
        match self.dialect.value(self.dialect.slot(self.document, pointer)?)? {
            Some(value) => Ok(value),
            None if self.dialect == Dialect::Kubernetes => Ok(V::null()),
            None => Err(Cause::Missing(pointer.into())),
        }
    }

    /// Takes `value` only if it succeeds.
    fn add(&mut self, pointer: &'p str, value: &mut V) -> Result<(), Cause> {
        let (at, old) = match self.dialect.slot(self.document, pointer)? {
            Slot::Root(_) if self.dialect == Dialect::Kubernetes => return Err(Cause::Root),
            Slot::Root(document) => (0, Some(mem::replace(document, mem::take(value)))),
            Slot::Key(map, key) => (0, map.insert(V::Key::from(&key), mem::take(value))),
            Slot::Item(items, token) => {
                let at = self.dialect.index(token, items.len(), 1)?;
                items.insert(at, mem::take(value));
                (at, None)
            }
        };
        self.done.push(old.map_or(Done::Inserted { pointer, at }, |old| Done::Overwrote { pointer, old }));
        Ok(())
    }

    fn replace(&mut self, pointer: &'p str, mut value: V) -> Result<(), Cause> {
        match self.dialect.value(self.dialect.slot(self.document, pointer)?)? {
            Some(place) => self.done.push(Done::Overwrote { pointer, old: mem::replace(place, value) }),
            None if self.dialect == Dialect::Kubernetes => self.add(pointer, &mut value)?,
            None => return Err(Cause::Missing(pointer.into())),
        }
        Ok(())
    }

    fn remove(&mut self, pointer: &str) -> Result<(usize, V), Cause> {
        match self.dialect.slot(self.document, pointer)? {
            Slot::Root(_) => Err(Cause::Root),
            Slot::Key(map, key) => Ok((0, map.remove(&key).ok_or_else(|| Cause::Missing(pointer.into()))?)),
            Slot::Item(items, token) => self.dialect.index(token, items.len(), 0).map(|at| (at, items.remove(at))),
        }
    }

    fn relocate(&mut self, from: &'p str, to: &'p str) -> Result<(), Cause> {
        match to.strip_prefix(from).filter(|_| self.dialect == Dialect::Rfc6902) {
            Some("") => return self.read(from).map(drop),
            Some(below) if below.starts_with('/') => return Err(Cause::IntoItself),
            _ => {}
        }
        if depth_of(to) > depth_of(from) {
            fitting(self.read(from)?, to)?;
        }
        let (at, mut value) = self.remove(from)?;
        let before = self.done.len();
        let added = self.add(to, &mut value);
        self.done.insert(before, Done::Removed { pointer: from, at, old: added.is_err().then_some(value) });
        added
    }

    fn copy(&mut self, from: &str, to: &'p str) -> Result<(), Cause> {
        if from.is_empty() && self.dialect == Dialect::Kubernetes {
            return Err(Cause::Root);
        }
        let copied = self.copied;
        let value = fitting(self.read(from)?, to)?;
        let copied = copied + value.to_json().len();
        if copied > MOST_COPIED_BYTES {
            return Err(Cause::CopiesTooMuch);
        }
        let mut value = value.clone();
        self.copied = copied;
        self.add(to, &mut value)
    }

    fn take_back(self) {
        let Run { document, dialect, done, .. } = self;
        let mut taken = None;
        for change in done.into_iter().rev() {
            let (Done::Inserted { pointer, .. } | Done::Overwrote { pointer, .. } | Done::Removed { pointer, .. }) =
                change;
            taken = match (change, dialect.slot(document, pointer)) {
                (Done::Inserted { .. }, Ok(Slot::Key(map, key))) => map.remove(&key),
                (Done::Inserted { at, .. }, Ok(Slot::Item(items, _))) => Some(items.remove(at)),
                (Done::Overwrote { old, .. }, Ok(slot)) => {
                    dialect.value(slot).ok().flatten().map(|place| mem::replace(place, old))
                }
                (Done::Removed { old, .. }, Ok(Slot::Key(map, key))) => {
                    map.insert(V::Key::from(&key), old.or(taken).unwrap_or_default())
                }
                (Done::Removed { at, old, .. }, Ok(Slot::Item(items, _))) => {
                    items.insert(at, old.or(taken).unwrap_or_default());
                    None
                }
                _ => None,
            };
        }
    }
}

fn depth_of(pointer: &str) -> usize {
    pointer.bytes().filter(|&byte| byte == b'/').count()
}

/// The value, if it may stand as deep as `pointer`.
fn fitting<'v, V: Json>(value: &'v V, pointer: &str) -> Result<&'v V, Cause> {
    fn fits<V: Json>(value: &V, depth: usize) -> bool {
        match value.view() {
            View::Array(items) => depth < MAX_DEPTH && items.iter().all(|item| fits(item, depth + 1)),
            View::Object(map) => depth < MAX_DEPTH && map.iter().all(|(_, value)| fits(value, depth + 1)),
            _ => true,
        }
    }
    if value.is_flat() || fits(value, depth_of(pointer)) { Ok(value) } else { Err(Cause::TooDeep) }
}
