//! Makes prose safe to print, and fits it to the terminal.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;

use terminal_size::{Width, terminal_size_of};
use unicode_width::UnicodeWidthStr;

/// The columns of standard output: `COLUMNS`, or the terminal's. A pipe has no limit, since a program may search it.
pub(crate) fn width() -> usize {
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    stated.or_else(|| terminal_size_of(io::stdout()).map(|(Width(columns), _)| columns.into())).unwrap_or(usize::MAX)
}

/// The text with every character escaped that could move the cursor or reorder a line, but for newlines and tabs.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // Without a branch, this looks at many bytes at once.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain || !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        let _ = if is_unsafe(c) { write!(shown, "{}", c.escape_default()) } else { shown.write_char(c) };
    }
    shown.into()
}

/// The user's text, safe to print within a line.
pub(crate) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// Text for an error or a warning. Kubernetes lays some messages out in lines, so those are kept, but behind a bar,
/// where none can pass for a line of its own.
pub(crate) fn in_message(text: &str) -> Cow<'_, str> {
    match printable(text) {
        lines if lines.contains('\n') => lines.trim_end().replace('\n', "\n| ").into(),
        line => line,
    }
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
        // A CI runner obeys a line that starts with `::`, however far it is indented.
        if word.trim_start().starts_with("::") && lines.rsplit('\n').next().is_some_and(|line| line.trim().is_empty()) {
            lines.push('\\');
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
