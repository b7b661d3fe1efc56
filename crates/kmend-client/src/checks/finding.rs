//! What was found, where, and how to mend it.

use std::fmt;
use std::ops::Range;

use kmend_api::Uncalled;
use kmend_manifest::Node;
use serde_json::{Value, json};

use crate::error::Error;
use crate::source::Place;

/// A message names no more fields or objects than this.
const MOST_NAMED: usize = 6;
/// Nor does it quote more faults than this.
const MOST_FAULTS: usize = 4;

/// How bad a [`Finding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The write is refused, whichever way it is made.
    Error,
    /// It may go through, but probably not as meant.
    Warning,
}

/// `error` or `warning`.
impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Severity::Error { "error" } else { "warning" })
    }
}

/// Something that is wrong with a manifest or a write. Its texts may hold any character of the user's input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// A name that never changes, such as `repeated-yaml-key`.
    pub id: &'static str,
    /// How bad it is.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: Option<String>,
    /// A shell line that does so, if one can.
    pub command: Option<String>,
    /// Where in a file it is.
    pub place: Option<Place>,
    /// The changes to the file that mend it, if there is only one right way.
    pub(crate) edits: Vec<Edit>,
    /// Whether something that the file says is lost when it is read.
    pub(crate) loses_text: bool,
    /// The id of a finding that tells the same better, and takes this one's place.
    pub(crate) told_by: Option<&'static str>,
}

/// New text for a stretch of a file's decoded text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Finding {
    pub(crate) fn error(id: &'static str, message: impl Into<String>) -> Finding {
        let (severity, message, edits) = (Severity::Error, message.into().replace('\n', "\\n"), Vec::new());
        Finding {
            id,
            severity,
            message,
            fix: None,
            command: None,
            place: None,
            edits,
            loses_text: false,
            told_by: None,
        }
    }

    pub(crate) fn warning(id: &'static str, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Warning, ..Finding::error(id, message) }
    }

    /// An error as a finding, at the first of its places.
    pub fn of(id: &'static str, error: &Error) -> Finding {
        let labelled = error.places().iter().filter(|place| !place.label.is_empty());
        let details = labelled.map(|place| format!("line {}: {}", place.line, place.label));
        let lines = [error.message().to_owned()].into_iter().chain(details).chain(error.notes().iter().cloned());
        // A line within a part stays behind a bar, where it cannot pass for a part of its own.
        let joined = |parts: Vec<String>| {
            Vec::from_iter(parts.iter().map(|part| part.trim_end().replace('\n', "\n| "))).join("\n")
        };
        let (message, fix) =
            (joined(lines.collect()), Some(joined(error.hints().to_vec())).filter(|fix| !fix.is_empty()));
        let finding = Finding::error(id, "").at(error.places().first().cloned());
        Finding { message, fix, command: error.command().map(str::to_owned), ..finding }
    }

    /// A webhook would have had its say, which kmend cannot foresee.
    pub(crate) fn not_called(Uncalled { webhook, .. }: &Uncalled) -> Finding {
        let message = format!("{webhook} was not called, and a cluster may answer otherwise for it");
        let fix = "plan against a cluster that can call it, or call it under `kmend serve`";
        Finding::warning("webhook-not-called", message).with_fix(fix)
    }

    pub(crate) fn with_fix(self, fix: impl Into<String>) -> Finding {
        Finding { fix: Some(fix.into().replace('\n', "\\n")), ..self }
    }

    pub(crate) fn at(self, place: impl Into<Option<Place>>) -> Finding {
        Finding { place: place.into(), ..self }
    }

    pub(crate) fn with_edit(mut self, range: Range<usize>, text: impl Into<String>) -> Finding {
        self.edits.push(Edit { range, text: text.into() });
        self
    }

    /// Mends it by writing `text` in a node's place. One with an anchor is left alone: its aliases may want it as it is.
    pub(crate) fn rewriting(self, node: Option<Node>, text: impl Into<String>) -> Finding {
        match node.filter(|node| !node.is_anchored() && !node.is_tagged()).map(Node::span) {
            Some(span) => self.with_edit(span.start.offset..span.end.offset, text),
            None => self,
        }
    }

    /// Its line and column.
    pub(crate) fn position(&self) -> Option<(usize, usize)> {
        self.place.as_ref().map(|place| (place.line, place.column))
    }

    /// Whether [`fix`](crate::lint::fix) mends it.
    pub fn is_fixable(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Its form in `-o json`. What it lacks is null.
    pub fn to_value(&self) -> Value {
        let place = self.place.as_ref();
        json!({
            "id": self.id,
            "severity": self.severity.to_string(),
            "message": self.message,
            "fix": self.fix,
            "command": self.command,
            "file": place.map(|place| place.source.name()),
            "line": place.map(|place| place.line),
            "column": place.map(|place| place.column),
        })
    }

    /// The same, to be shown as errors are. The id follows the message.
    pub fn to_error(&self) -> Error {
        let error = Error::new(format!("{} [{}]", self.message, self.id)).with_place(self.place.clone());
        self.fix.iter().fold(error, |error, fix| error.with_advice(fix, self.command.clone()))
    }
}

/// `a, b and c`, or `None` if there are none.
pub(crate) fn listed(mut all: impl Iterator<Item = String>) -> Option<String> {
    let mut names: Vec<_> = all.by_ref().take(MOST_NAMED).collect();
    names.extend(Some(all.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}

/// A server's faults in one line, of which only the first few are spelt out.
pub(crate) fn faults_told(mut all: impl Iterator<Item = String>) -> String {
    let mut faults: Vec<_> = all.by_ref().take(MOST_FAULTS).collect();
    faults.extend(Some(all.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")));
    faults.join("; ")
}
