//! Which field of an object decides an expression, so that a denial can point into the manifest. Kubernetes has no
//! counterpart.
//!
//! The interpreter notes each field that it reads, and forgets those that turn out not to matter: the terms of `&&`
//! before the false one, the items that `all` has passed, the items that a filter leaves out.

use std::collections::BTreeSet;

use foldhash::HashMap;
use kmend_merge::tree::Value;

use super::value::Val;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Key(String),
    Index(usize),
}

type Path = Vec<Step>;

/// The fields that a part of an expression has read.
#[derive(Clone, Default)]
pub(super) struct Reads(BTreeSet<Path>);

pub(super) struct Trail {
    /// Where each map and list of the object lies, by its address.
    places: HashMap<usize, Path>,
    reads: Vec<Path>,
}

impl Trail {
    pub(super) fn through(object: &Value) -> Trail {
        let (mut places, mut unvisited) = (HashMap::default(), vec![(object, Path::new())]);
        while let Some((value, path)) = unvisited.pop() {
            let holds_more = |value: &Value| value.is_object() || value.is_array();
            let below = |step| [path.as_slice(), &[step]].concat();
            match value {
                Value::Object(entries) => {
                    let inner = entries.iter().filter(|(_, value)| holds_more(value));
                    unvisited.extend(inner.map(|(key, value)| (value, below(Step::Key(key.to_string())))));
                }
                Value::Array(items) => {
                    let inner = items.iter().enumerate().filter(|(_, item)| holds_more(item));
                    unvisited.extend(inner.map(|(index, item)| (item, below(Step::Index(index)))));
                }
                _ => {}
            }
            places.extend(Val::json(value).address().map(|address| (address, path)));
        }
        Trail { places, reads: Vec::new() }
    }

    /// Notes that a key or an index was looked up, whether or not it was there.
    pub(super) fn read(&mut self, holder: &Val, key: &Val) {
        let Some(path) = holder.address().and_then(|address| self.places.get(&address)) else { return };
        let step = match (key.text(), key.int()) {
            // These tell one kind from another, and are never at fault.
            (Ok("apiVersion" | "kind"), _) if path.is_empty() => return,
            (Ok(key), _) => Step::Key(key.to_owned()),
            (_, Ok(index @ 0..)) => Step::Index(index as usize),
            _ => return,
        };
        self.reads.push([path.as_slice(), &[step]].concat());
    }

    /// The present place in the trail.
    pub(super) fn mark(&self) -> usize {
        self.reads.len()
    }

    /// Forgets what was read after `mark`.
    pub(super) fn forget(&mut self, mark: usize) {
        self.reads.truncate(mark);
    }

    /// Forgets what was read from `start` to `mark`, unless nothing was read after that.
    pub(super) fn prefer(&mut self, start: usize, mark: usize) {
        if mark < self.reads.len() {
            self.reads.drain(start..mark);
        }
    }

    pub(super) fn since(&self, mark: usize) -> Reads {
        Reads(self.reads[mark..].iter().cloned().collect())
    }

    pub(super) fn repeat(&mut self, reads: &Reads) {
        self.reads.extend(reads.0.iter().cloned());
    }

    /// The field that holds all that was read. A read that only led to another does not count.
    pub(super) fn field(&self) -> Option<String> {
        let all = self.since(0).0;
        let following = all.iter().skip(1).map(Some).chain([None]);
        let ends = all.iter().zip(following).filter(|(path, next)| next.is_none_or(|next| !next.starts_with(path)));
        let shared = ends.map(|(path, _)| path.as_slice()).reduce(|shared, path| {
            &shared[..shared.iter().zip(path).take_while(|(ours, theirs)| ours == theirs).count()]
        })?;
        let is_plain =
            |key: &str| !key.is_empty() && key.chars().all(|sign| sign.is_ascii_alphanumeric() || sign == '_');
        let steps = shared.iter().enumerate().map(|(at, step)| match step {
            Step::Key(key) if is_plain(key) => format!("{}{key}", if at == 0 { "" } else { "." }),
            Step::Key(key) => format!("[{key}]"),
            Step::Index(index) => format!("[{index}]"),
        });
        Some(steps.collect::<String>()).filter(|field| !field.is_empty())
    }
}
