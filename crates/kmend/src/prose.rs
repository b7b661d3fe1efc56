//! Fitting prose to the terminal.

use std::io;

use terminal_size::{Width, terminal_size_of};
use unicode_width::UnicodeWidthStr;

use crate::console::printable;

/// The columns of standard output: `COLUMNS`, or the terminal's. A pipe has no limit, since a program may search it.
pub(crate) fn width() -> usize {
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    stated.or_else(|| terminal_size_of(io::stdout()).map(|(Width(columns), _)| columns.into())).unwrap_or(usize::MAX)
}

/// The user's text, safe to print within a line.
pub(crate) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// The text after `first`, broken at spaces into lines that go on after `indent`. It ends with a newline.
pub(crate) fn wrapped(first: &str, indent: &str, text: &str, width: usize) -> String {
    let (mut lines, mut column) = (first.to_owned(), first.width());
    for (at, word) in one_line(text).split(' ').enumerate() {
        if at > 0 && column + 1 + word.width() > width {
            lines.extend(["\n", indent]);
            column = indent.width();
        } else if at > 0 {
            lines.push(' ');
            column += 1;
        }
        lines.push_str(word);
        column += word.width();
    }
    lines + "\n"
}

/// `1 file`, `2 files`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
