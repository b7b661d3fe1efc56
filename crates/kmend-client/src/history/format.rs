//! The file of one command: a line of JSON for its header, and then one for each write, answer and commit.
//! `docs/history.md` describes it. Every later release must read it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::address::Address;
use crate::json::text;

pub(super) const FORMAT: u32 = 1;

/// The first line.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Header {
    pub(super) format: u32,
    pub(super) time: String,
    pub(super) command: String,
    pub(super) cluster: Identity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) undoes: Option<u64>,
}

/// What tells a cluster from another that has had its address.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Identity {
    /// That of the namespace `kube-system`. Empty if the user may not read it.
    pub(super) uid: String,
    /// The SHA-256 of its certificate authority. Empty if none is named.
    pub(super) authority: String,
}

impl Identity {
    pub(super) fn is(&self, other: &Identity) -> bool {
        match self.uid.is_empty() || other.uid.is_empty() {
            true => self.authority == other.authority,
            false => self.uid == other.uid,
        }
    }
}

/// Any later line.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    write: Option<usize>,
    method: String,
    path: String,
    subresource: String,
    manager: String,
    kind: String,
    unread: bool,
    #[serde(borrow)]
    before: Option<&'a RawValue>,

    answer: Option<usize>,
    code: u16,
    pending: bool,
    #[serde(borrow)]
    after: Option<&'a RawValue>,

    void: Option<usize>,
    committed: Option<bool>,
    end: Option<String>,
}

/// How much of a command the journal has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It has ended, and all of its writes are there.
    Finished,
    /// It has not ended yet.
    Running,
    /// It was killed. All writes that it sent are there, but not all answers.
    Interrupted,
    /// Its writes had no room in the journal or on the disk, and none is there.
    Abandoned,
    /// Its file is damaged.
    Damaged,
    /// A newer kmend has recorded it, in a format that this one does not know.
    Newer,
}

impl State {
    /// Its name in `-o json`.
    pub fn as_str(self) -> &'static str {
        match self {
            State::Finished => "finished",
            State::Running => "running",
            State::Interrupted => "interrupted",
            State::Abandoned => "abandoned",
            State::Damaged => "damaged",
            State::Newer => "newer",
        }
    }
}

/// One request that changed an object, or may have.
pub(super) struct Write {
    pub(super) method: String,
    pub(super) subresource: String,
    pub(super) manager: String,
    /// Null if there was no object, and `None` if that is not known.
    pub(super) before: Option<Value>,
    /// The same.
    pub(super) after: Option<Value>,
    /// Whether it is known to have been stored.
    pub(super) is_certain: bool,
}

/// One object, and a command's writes of it in order. There is at least one.
pub(super) struct Written {
    pub(super) path: String,
    pub(super) kind: String,
    pub(super) writes: Vec<Write>,
}

/// Reads the lines after the header, and gives the objects that are `wanted` in the order of their first writes.
pub(super) fn read(lines: &[u8], wanted: &dyn Fn(&Address) -> bool) -> (State, Vec<Written>) {
    match requests(lines).and_then(|(state, requests)| Some((state, by_object(requests, wanted)?))) {
        Some(read) => read,
        None => (State::Damaged, Vec::new()),
    }
}

/// Each write's line, with that of its answer.
type Requests<'a> = Vec<(Line<'a>, Option<Line<'a>>)>;

fn requests(lines: &[u8]) -> Option<(State, Requests<'_>)> {
    let (mut state, mut slots) = (State::Interrupted, Vec::<Option<(Line, Option<Line>)>>::new());
    // A last line without its end was torn by a kill, so its write was never sent.
    for line in lines.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        let line: Line = serde_json::from_slice(line).ok()?;
        match line {
            Line { write: Some(number), .. } if number == slots.len() => slots.push(Some((line, None))),
            Line { answer: Some(number), .. } => slots.get_mut(number)?.as_mut()?.1 = Some(line),
            Line { void: Some(number), .. } => *slots.get_mut(number)? = None,
            Line { committed: Some(is_stored), .. } => {
                for slot in &mut slots {
                    match slot {
                        Some((_, Some(answer))) if is_stored => answer.pending = false,
                        Some((_, Some(answer))) if answer.pending => *slot = None,
                        _ => {}
                    }
                }
            }
            Line { end: Some(end), .. } => state = if end == "finished" { State::Finished } else { State::Abandoned },
            _ => return None,
        }
    }
    Some((state, slots.into_iter().flatten().collect()))
}

fn by_object(requests: Requests, wanted: &dyn Fn(&Address) -> bool) -> Option<Vec<Written>> {
    let (mut objects, mut places) = (Vec::<Written>::new(), HashMap::new());
    for (mut request, answer) in requests {
        // The cluster has generated the name.
        if let Some(created) = answer.as_ref().and_then(|answer| answer.after).filter(|_| request.path.ends_with('/')) {
            request.path += text(&parse(created)?["metadata"]["name"]);
        }
        if !wanted(&Address::of(&request.path)?) {
            continue;
        }
        let (path, kind) = (request.path.clone(), request.kind.clone());
        let at = *places.entry(path.clone()).or_insert(objects.len());
        if at == objects.len() {
            objects.push(Written { path, kind, writes: Vec::new() });
        }
        let write = write(request, answer)?;
        if let Some(kind) = write.before.iter().chain(&write.after).find_map(|object| object["kind"].as_str()) {
            kind.clone_into(&mut objects[at].kind);
        }
        objects[at].writes.push(write);
    }
    Some(objects)
}

fn write(request: Line, answer: Option<Line>) -> Option<Write> {
    let Line { method, subresource, manager, unread, before, .. } = request;
    let mut before = Some(before.map_or(Some(Value::Null), parse)?).filter(|_| !unread);
    let after = match answer.as_ref().and_then(|answer| answer.after) {
        Some(after) => Some(parse(after)?),
        None => (method == "DELETE").then_some(Value::Null),
    };
    // Somebody else may have created or deleted the object between the read and the write.
    let uid = |object: &Option<Value>| object.as_ref().map(|object| object["metadata"]["uid"].clone());
    if method == "POST" || answer.as_ref().is_some_and(|answer| answer.code == 201) {
        before = Some(Value::Null);
    } else if after.as_ref().is_some_and(Value::is_object) && uid(&before) != uid(&after)
        || answer.is_some() && before.as_ref().is_some_and(Value::is_null)
    {
        before = None;
    }
    let is_certain = answer.is_some_and(|answer| !answer.pending);
    Some(Write { method, subresource, manager, before, after, is_certain })
}

fn parse(object: &RawValue) -> Option<Value> {
    let parsed = kmend_manifest::parse_json(object.get().as_bytes()).ok()?;
    Some(parsed.value).filter(|object| object["metadata"].is_object())
}
