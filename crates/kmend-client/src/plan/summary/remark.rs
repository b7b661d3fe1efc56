//! One thing that a summary says.

use std::fmt;

use serde_json::{Value, json};

use super::Right;
use crate::checks::finding::Finding;
use crate::fields::change::{Change, short_path};

/// One thing that holds for the objects of a [`Group`](super::Group). It displays as its gist, which may hold any
/// character of the user's input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Remark {
    /// A field changes, stays or has drifted.
    #[non_exhaustive]
    Change {
        /// The change. A schema that comes or goes is reduced to its outline.
        change: Change,
        /// Its path for people: `containers[app].image`, or in a definition's schema `v1 spec.tier: enum`.
        label: String,
        /// At how many fields of a schema it is made. The change is that of one of them.
        times: usize,
    },
    /// So many of a definition's descriptions change.
    Descriptions(usize),
    /// A role or a subject gains a right.
    Gains(Right),
    /// A role or a subject loses one.
    Loses(Right),
    /// An image comes into use.
    #[non_exhaustive]
    Image {
        /// The one that it replaces.
        before: Option<String>,
        /// The image.
        after: String,
    },
    /// Something else follows from the write.
    Note(String),
    /// Why the target has not confirmed the outcome.
    Unconfirmed(String),
    /// Why the apply will not make the write, as the end of a sentence.
    HeldBack(String),
    /// A trap or a refusal.
    #[non_exhaustive]
    Finding {
        /// The first of them.
        finding: Finding,
        /// How many there are in the group that differ only in their place or in their object's name.
        times: usize,
    },
}

impl Remark {
    pub(super) fn of(change: Change) -> Remark {
        Remark::Change { label: short_path(&change.path).to_owned(), change, times: 1 }
    }

    /// Its form in `-o json`.
    pub fn to_value(&self) -> Value {
        let (ty, mut value) = match self {
            Remark::Change { change, .. } => ("change", change.to_value()),
            Remark::Descriptions(count) => ("descriptions", json!({"times": count})),
            Remark::Gains(right) => ("gains", right.to_value()),
            Remark::Loses(right) => ("loses", right.to_value()),
            Remark::Image { before, after } => ("image", json!({"before": before, "after": after})),
            Remark::Note(_) => ("note", json!({})),
            Remark::Unconfirmed(_) => ("unconfirmed", json!({})),
            Remark::HeldBack(_) => ("heldBack", json!({})),
            Remark::Finding { finding, .. } => ("finding", finding.to_value()),
        };
        if let Remark::Change { times, .. } | Remark::Finding { times, .. } = self {
            value["times"] = (*times).into();
        }
        value["type"] = ty.into();
        value["text"] = self.to_string().into();
        value
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Remark::Change { change, label, .. } => write!(f, "{} {label}", change.op),
            Remark::Descriptions(1) => f.write_str("1 description changes"),
            Remark::Descriptions(count) => write!(f, "{count} descriptions change"),
            Remark::Gains(right) => f.write_str(&right.sentence("gains")),
            Remark::Loses(right) => f.write_str(&right.sentence("loses")),
            Remark::Image { before: Some(before), after } => write!(f, "{before} → {after}"),
            Remark::Image { before: None, after } => write!(f, "{after} (new)"),
            Remark::Note(note) => f.write_str(note),
            Remark::Unconfirmed(why) => write!(f, "unconfirmed: {why}"),
            Remark::HeldBack(why) => write!(f, "held back: the apply will not make this write, {why}"),
            Remark::Finding { finding, .. } => write!(f, "[{}] {}", finding.id, finding.message.replace('\n', "; ")),
        }
    }
}
