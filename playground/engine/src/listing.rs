//! An object's YAML, line by line, with owners and with the lines that have come and gone.

use kmend_client::advice::{self, Options};
use kmend_client::{Item, Session};
use kmend_merge::server_side::Entry;
use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Line {
    text: String,
    /// The field that begins on it, if that is known.
    #[serde(skip)]
    path: String,
    mark: Mark,
    owners: Vec<String>,
    is_default: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mark {
    #[default]
    Same,
    Added,
    Removed,
    Lost,
}

/// The user has typed a Secret's values, so the page need not hide them.
pub(crate) fn showing() -> Options {
    let mut options = Options::default();
    options.show_secrets = true;
    options
}

/// The lines of a stored object, with their owners.
pub(crate) fn blamed(session: &Session, item: &Item) -> Vec<Line> {
    let Ok(blame) = advice::blame(Some(session), item, &showing()) else { return plain(&item.object) };
    let name = |Entry { manager, .. }: &Entry| match manager.subresource.as_str() {
        "" => manager.name.clone(),
        subresource => format!("{} ({subresource})", manager.name),
    };
    let line = |line: &advice::Line| Line {
        text: line.text.clone(),
        path: line.path.clone(),
        mark: Mark::Same,
        owners: blame.owners(line).map(name).collect(),
        is_default: line.is_default,
    };
    blame.lines.iter().map(line).collect()
}

pub(crate) fn plain(object: &Value) -> Vec<Line> {
    kmend_manifest::to_yaml(object).lines().map(|text| Line { text: text.to_owned(), ..Line::default() }).collect()
}

/// The lines of `new`, with those of `old` that have gone in their places. The lines of the `lost` fields stand out.
/// If `new` has no owners, a line that stays keeps those that it had.
pub(crate) fn compared(old: &[Line], new: &[Line], lost: &[&str]) -> Vec<Line> {
    let is_blamed = new.iter().any(|line| !line.path.is_empty());
    let keys = [old, new].map(|lines| {
        Vec::from_iter(lines.iter().map(|line| (line.text.as_str(), if is_blamed { line.path.as_str() } else { "" })))
    });
    let mut lines = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &keys[0], &keys[1]) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, gone, come) => {
                lines.extend(marked(if is_blamed { &new[come] } else { &old[gone] }, Mark::Same))
            }
            (_, gone, come) => {
                lines.extend(removed(&old[gone], lost).into_iter().chain(marked(&new[come], Mark::Added)))
            }
        }
    }
    lines
}

/// The lines of a comparison that are in its new object.
pub(crate) fn remaining(lines: &[Line]) -> Vec<Line> {
    lines.iter().filter(|line| matches!(line.mark, Mark::Same | Mark::Added)).cloned().collect()
}

fn marked(lines: &[Line], mark: Mark) -> impl Iterator<Item = Line> {
    lines.iter().map(move |line| Line { mark, ..line.clone() })
}

fn removed(lines: &[Line], lost: &[&str]) -> Vec<Line> {
    let lies_in = |path: &str, outer: &str| {
        path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let (mut lines, mut is_lost) = (Vec::from_iter(marked(lines, Mark::Removed)), false);
    // A line that only leads to others, such as `env:`, goes as the next one does.
    for line in lines.iter_mut().rev() {
        if !line.path.is_empty() {
            is_lost = lost.iter().any(|outer| lies_in(&line.path, outer));
        }
        if is_lost {
            line.mark = Mark::Lost;
        }
    }
    lines
}
