//! `fieldsV1` as compact JSON text, without serde. A server reads and writes the sets of an object on each write.

use std::borrow::Cow;

use kmend_manifest::{ordinary_run, write_json_string};

use super::path::{By, Step};
use super::set::{FieldSet, Node, STACK};
use super::wire::Key;

/// A deeper set is left to serde, whose caller chooses a limit.
const DEEPEST: usize = 100;

impl FieldSet {
    pub(crate) fn write_compact(&self, out: &mut Vec<u8>) {
        write_level(out, false, self);
    }
}

fn write_level(out: &mut Vec<u8>, is_marked: bool, set: &FieldSet) {
    if set.is_empty() {
        return out.extend_from_slice(b"{}");
    }
    out.push(b'{');
    if is_marked {
        out.extend_from_slice(br#"".":{},"#);
    }
    for Node { step, member, below } in set.nodes() {
        if step.text.index().is_some() {
            out.extend_from_slice(&[b'"', step.by.letter(), b':']);
            out.extend_from_slice(step.text.as_bytes());
            out.push(b'"');
        } else {
            // The key's colon takes the place of the text's opening quote.
            out.extend_from_slice(&[b'"', step.by.letter()]);
            let colon = out.len();
            write_json_string(out, &step.text);
            out[colon] = b':';
        }
        if below.is_empty() {
            out.extend_from_slice(b":{},");
        } else {
            out.push(b':');
            write_level(out, *member, below);
            out.push(b',');
        }
    }
    out.pop();
    out.push(b'}');
}

/// Reads JSON that has no spaces. Each method gives `None` for text that kmend would not have written so.
pub(crate) struct Compact<'a> {
    rest: &'a str,
    stack: Vec<Node>,
}

impl<'a> Compact<'a> {
    pub(crate) fn new(text: &'a str) -> Compact<'a> {
        Compact { rest: text, stack: Vec::with_capacity(STACK) }
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Passes `text` if that comes next.
    #[inline]
    pub(crate) fn take(&mut self, text: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(text)?;
        Some(())
    }

    pub(crate) fn string(&mut self) -> Option<Cow<'a, str>> {
        self.take("\"")?;
        let first = self.ordinary()?;
        if self.take("\"").is_some() {
            return Some(first.into());
        }
        let mut text = String::with_capacity(64) + first;
        while self.take("\\\"").is_some() {
            text.push('"');
            text.push_str(self.ordinary()?);
        }
        self.take("\"").map(|()| text.into())
    }

    #[inline]
    fn ordinary(&mut self) -> Option<&'a str> {
        let end = ordinary_run(self.rest.as_bytes(), *b"\"\\");
        let ordinary;
        (ordinary, self.rest) = self.rest.split_at_checked(end)?;
        Some(ordinary)
    }

    pub(crate) fn set(&mut self) -> Option<FieldSet> {
        self.level(0).map(|(_, set)| set)
    }

    /// Whether the path that leads here is a member, and the set below it.
    fn level(&mut self, depth: usize) -> Option<(bool, FieldSet)> {
        if self.take("{}").is_some() {
            return Some((true, FieldSet::default()));
        }
        self.take("{").filter(|()| depth < DEEPEST)?;
        let (is_marked, base) = (self.take(r#"".":{},"#).is_some(), self.stack.len());
        loop {
            let step = self.step()?;
            let (member, below) = match self.take(":{}") {
                Some(()) => (true, FieldSet::default()),
                None => self.take(":").and_then(|()| self.level(depth + 1))?,
            };
            self.stack.push(Node { step, member, below });
            if self.take(",").is_none() {
                return self.take("}").map(|()| (is_marked, FieldSet::from_stack(&mut self.stack, base)));
            }
        }
    }

    /// Most items are told apart by a name that needs no escape.
    fn step_by_name(&mut self) -> Option<Step> {
        let rest = self.rest.strip_prefix(r#""k:{\"name\":\""#)?;
        let (name, after) = rest.split_at_checked(ordinary_run(rest.as_bytes(), *b"\"\\<>&\xE2"))?;
        self.rest = after.strip_prefix(r#"\"}""#)?;
        Some(Step { by: By::Keys, text: [r#"{"name":""#, name, r#""}"#].concat().into() })
    }

    #[inline]
    fn step(&mut self) -> Option<Step> {
        if let Some(rest) = self.rest.strip_prefix("\"f:")
            && let Some((name, after)) = rest.split_at_checked(ordinary_run(rest.as_bytes(), *b"\"\\"))
            && let Some(after) = after.strip_prefix('"')
        {
            self.rest = after;
            return Some(Step::field(name));
        }
        if let Some(step) = self.step_by_name() {
            return Some(step);
        }
        let key = self.string()?;
        if let Key::Step(step) = Key::read(&key)? { Some(step) } else { None }
    }
}
