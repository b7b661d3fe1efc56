//! Two texts as a unified diff.

use std::fmt::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use similar::{Algorithm, DiffTag};

use crate::console::printable;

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
    put(HEADER, "diff -u -N ", &format!("{from} {to}"));
    put(HEADER, "--- ", from);
    put(HEADER, "+++ ", to);
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    for hunk in similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let before = extent(first.old_range().start..last.old_range().end);
        let after = extent(first.new_range().start..last.new_range().end);
        put(HUNK, "@@ ", &format!("-{before} +{after} @@"));
        for (tag, removed, added) in hunk.iter().map(|change| change.as_tag_tuple()) {
            if tag == DiffTag::Equal {
                old[removed].iter().for_each(|line| put(Style::new(), " ", line));
            } else {
                old[removed].iter().for_each(|line| put(REMOVED, "-", line));
                new[added].iter().for_each(|line| put(ADDED, "+", line));
            }
        }
    }
    out
}

fn extent(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
