//! Places in a text.

use std::fmt;
use std::iter::once;
use std::sync::OnceLock;

const BLOCK: usize = 512;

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
    /// How many characters come before each block, so that a column in a very long line is quickly found.
    block_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(text: String) -> Self {
        Self { text, line_starts: OnceLock::new(), block_starts: OnceLock::new() }
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let after_breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| once(0).chain(after_breaks).collect());
        let line = starts.partition_point(|&start| start <= offset);
        let before = match starts[line - 1] {
            start if offset - start < BLOCK => characters(&self.text.as_bytes()[start..offset]),
            start => self.characters_before(offset) - self.characters_before(start),
        };
        Position { line, column: before + 1, offset }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let running = |sum: &mut usize, block| {
            *sum += characters(block);
            Some(*sum)
        };
        let starts = self.block_starts.get_or_init(|| once(0).chain(bytes.chunks(BLOCK).scan(0, running)).collect());
        starts[offset / BLOCK] + characters(&bytes[offset - offset % BLOCK..offset])
    }
}

/// How many characters of UTF-8 begin among these bytes.
fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}
