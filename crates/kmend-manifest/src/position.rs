//! Places in a text.

use std::fmt;
use std::sync::OnceLock;

/// A place in a text. It displays as `line:column`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The offset in bytes, from 0, into the text that [`decode`](crate::decode) gives.
    pub offset: usize,
}

impl Position {
    /// Counts its way to `offset`. For many positions in one text, [`Source`] is quicker.
    pub(crate) fn of(text: &str, offset: usize) -> Self {
        let before = &text[..offset];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
        Self { line, column: before[line_start..].chars().count() + 1, offset }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// A stretch of a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    /// Its first character.
    pub start: Position,
    /// The place just after its last character.
    pub end: Position,
}

/// The text of a whole file. Its lines are indexed when a position is first asked for.
#[derive(Debug)]
pub(crate) struct Source {
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(text: String) -> Self {
        Self { text, line_starts: OnceLock::new() }
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let after_breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(after_breaks).collect());
        let line = starts.partition_point(|&start| start <= offset);
        Position { line, column: self.text[starts[line - 1]..offset].chars().count() + 1, offset }
    }
}
