//! Two texts as a unified diff.

use std::fmt::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::align;
use crate::prose::printable;

const HEADER: Style = Style::new().bold();
const HUNK: Style = AnsiColor::Cyan.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

/// The lines that stand around each change.
const CONTEXT: usize = 3;

/// What `diff -u -N` prints for two files, in colour.
pub(super) fn render([from, to]: [&str; 2], old: &str, new: &str) -> String {
    let mut out = String::new();
    let mut put = |style: Style, mark: &str, line: &str| {
        let _ = writeln!(out, "{style}{mark}{}{style:#}", printable(line));
    };
    let [from, to] = [from, to].map(quoted);
    put(HEADER, "diff -u -N ", &format!("{from} {to}"));
    put(HEADER, "--- ", &from);
    put(HEADER, "+++ ", &to);
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let changes = changes(align::changed_lines(&old, &new, CONTEXT));
    for hunk in changes.chunk_by(|above, below| below.removed.start - above.removed.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (lead, trail) = (first.removed.start.min(CONTEXT), (old.len() - last.removed.end).min(CONTEXT));
        let before = extent(first.removed.start - lead..last.removed.end + trail);
        let after = extent(first.added.start - lead..last.added.end + trail);
        put(HUNK, "@@ ", &format!("-{before} +{after} @@"));
        let mut shown = first.removed.start - lead;
        for Change { removed, added } in hunk {
            old[shown..removed.start].iter().for_each(|line| put(Style::new(), " ", line));
            old[removed.clone()].iter().for_each(|line| put(REMOVED, "-", line));
            new[added.clone()].iter().for_each(|line| put(ADDED, "+", line));
            shown = removed.end;
        }
        old[shown..shown + trail].iter().for_each(|line| put(Style::new(), " ", line));
    }
    out
}

/// A file's name as GNU diff writes it: as a string of C if it has a space, or anything to escape.
fn quoted(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        7..=13 => format!("\\{}", char::from(b"abtnvfr"[usize::from(byte - 7)])),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let escaped: String = name.bytes().map(escape).collect();
    if escaped == name && !name.contains(' ') { escaped } else { format!("\"{escaped}\"") }
}

/// Lines that give way to others. One of the two may be empty.
struct Change {
    removed: Range<usize>,
    added: Range<usize>,
}

fn changes([old, new]: [Vec<bool>; 2]) -> Vec<Change> {
    let both = runs(&old).zip(runs(&new)).map(|(removed, added)| Change { removed, added });
    both.filter(|change| !change.removed.is_empty() || !change.added.is_empty()).collect()
}

/// The changed lines before each unchanged one, and at the end.
fn runs(changed: &[bool]) -> impl Iterator<Item = Range<usize>> {
    changed.split(|&changed| !changed).scan(0, |start, run| {
        let range = *start..*start + run.len();
        *start = range.end + 1;
        Some(range)
    })
}

fn extent(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
