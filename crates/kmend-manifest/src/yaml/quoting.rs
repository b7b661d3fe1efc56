//! The style in which kubectl writes a string (case yaml/output-quoting).

use super::typing::{Typed, is_sexagesimal, is_timestamp};
use crate::tree::Style;

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether a character may be written as it is. Tabs and emoji may not.
pub(super) fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{A0}'..='\u{FFFD}') && character != '\u{FEFF}'
}

pub(super) fn style_for(text: &str) -> Style {
    if text.is_empty() || looks_typed(text) {
        return Style::DoubleQuoted;
    }
    let (mut previous, mut line_feeds, mut breaks, mut indented) = ('\0', false, false, false);
    let mut syntax = starts_with_indicator(text) || text.ends_with([' ', ':']);
    // Most texts are one word, or one line of JSON, and nothing in those is of interest.
    let word = text.strip_suffix('\n').unwrap_or(text);
    let is_word = word.bytes().fold(true, |is_word, byte| is_word & (byte > b' ') & (byte <= b'~'));
    for character in text[if is_word { word.len() } else { 0 }..].chars() {
        match character {
            '$'..='~' | '!' | '"' => {}
            ' ' if previous == ':' => syntax = true,
            '#' if previous == ' ' => syntax = true,
            ' ' => indented |= is_break(previous),
            _ if !is_printable(character) || (is_break(character) && previous == ' ') => return Style::DoubleQuoted,
            _ => (line_feeds, breaks) = (line_feeds || character == '\n', breaks || is_break(character)),
        }
        previous = character;
    }
    match () {
        () if line_feeds && previous != ' ' => Style::Literal,
        () if line_feeds || indented => Style::DoubleQuoted,
        () if syntax || breaks => Style::SingleQuoted,
        () => Style::Plain,
    }
}

/// Whether some YAML parser would take the text for another type.
fn looks_typed(text: &str) -> bool {
    !matches!(Typed::guess(text), Typed::Str(_))
        || (matches!(text.as_bytes()[0], b'0'..=b'9' | b'+' | b'-') && (is_timestamp(text) || is_sexagesimal(text)))
}

fn starts_with_indicator(text: &str) -> bool {
    match text.as_bytes() {
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => false,
    }
}
