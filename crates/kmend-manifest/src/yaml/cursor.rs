//! A place in YAML text, and what kind of token comes next.

use super::problem::Problem;
use crate::error::Error;

/// A key without a `?` has its colon on the same line, at most this many characters from its start.
const LONGEST_KEY: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    End,
    /// `---` or `...`
    Marker,
    Directive,
    Dash,
    Question,
    Colon,
    Comma,
    OpenList,
    CloseList,
    OpenMap,
    CloseMap,
    Alias,
    Anchor,
    Tag,
    /// `|` or `>`
    Block,
    Quote,
    Plain,
    /// A character that starts nothing.
    Reserved,
}

impl Token {
    pub(super) fn ends_document(self) -> bool {
        matches!(self, Self::End | Self::Marker | Self::Directive)
    }
}

/// The start of a node that a colon may yet turn into a key.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub at: usize,
    pub line: usize,
    pub may_be_key: bool,
}

/// The text holds no NUL, so a zero byte stands for its end.
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    /// Where the current line starts.
    pub line: usize,
    /// How many brackets are open.
    pub brackets: usize,
    /// Whether a key or a list item may start here: only indentation and indicators precede it.
    pub fresh: bool,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let at = if text.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
        Self { text, at, line: at, brackets: 0, fresh: true }
    }

    #[inline]
    pub(super) fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    pub(super) fn column(&self) -> usize {
        self.at - self.line
    }

    /// The length of the line break `ahead` bytes on, or 0. YAML 1.1 also breaks at U+0085, U+2028 and U+2029.
    #[inline]
    pub(super) fn break_length(&self, ahead: usize) -> usize {
        match self.peek(ahead) {
            b'\n' => 1,
            b'\r' => 1 + usize::from(self.peek(ahead + 1) == b'\n'),
            0xC2 if self.peek(ahead + 1) == 0x85 => 2,
            0xE2 if self.peek(ahead + 1) == 0x80 && matches!(self.peek(ahead + 2), 0xA8 | 0xA9) => 3,
            _ => 0,
        }
    }

    /// Whether white space or the end of the text is `ahead` bytes on.
    #[inline]
    pub(super) fn is_gap(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), b' ' | b'\t' | 0) || self.break_length(ahead) > 0
    }

    pub(super) fn at_marker(&self) -> bool {
        self.column() == 0
            && matches!(self.text.as_bytes()[self.at..], [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..])
            && self.is_gap(3)
    }

    #[inline]
    pub(super) fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    pub(super) fn skip_blanks(&mut self) {
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
    }

    /// Passes a line break, if one is here, and gives the character that stands for it in a value.
    #[inline]
    pub(super) fn take_break(&mut self) -> Option<char> {
        let (length, character) = match self.break_length(0) {
            0 => return None,
            3 => (3, if self.peek(2) == 0xA8 { '\u{2028}' } else { '\u{2029}' }),
            length => (length, '\n'),
        };
        self.at += length;
        self.line = self.at;
        Some(character)
    }

    /// Goes to the end of the line, and gives what it passed.
    pub(super) fn rest_of_line(&mut self) -> &'a str {
        let start = self.at;
        loop {
            self.skip_while(|byte| !matches!(byte, b'\n' | b'\r' | 0xC2 | 0xE2));
            if self.peek(0) == 0 || self.break_length(0) > 0 {
                return &self.text[start..self.at];
            }
            self.at += 1;
        }
    }

    /// Passes white space and comments, and says what starts there. It may be asked again.
    #[inline]
    pub(super) fn token(&mut self) -> Token {
        loop {
            let in_brackets = self.brackets > 0;
            return match self.peek(0) {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' => Token::Plain,
                b' ' => {
                    self.skip_while(|byte| byte == b' ');
                    continue;
                }
                b'\t' if in_brackets || !self.fresh => {
                    self.skip_blanks();
                    continue;
                }
                b'#' => {
                    self.rest_of_line();
                    continue;
                }
                0 => Token::End,
                b'%' if self.column() == 0 => Token::Directive,
                b'-' | b'.' if self.at_marker() => Token::Marker,
                b'-' if self.is_gap(1) => Token::Dash,
                b'?' if in_brackets || self.is_gap(1) => Token::Question,
                b':' if in_brackets || self.is_gap(1) => Token::Colon,
                b',' => Token::Comma,
                b'[' => Token::OpenList,
                b']' => Token::CloseList,
                b'{' => Token::OpenMap,
                b'}' => Token::CloseMap,
                b'*' => Token::Alias,
                b'&' => Token::Anchor,
                b'!' => Token::Tag,
                b'|' | b'>' if !in_brackets => Token::Block,
                b'\'' | b'"' => Token::Quote,
                b'\t' | b'%' | b'@' | b'`' | b'|' | b'>' => Token::Reserved,
                _ if self.take_break().is_some() => {
                    self.fresh |= !in_brackets;
                    continue;
                }
                _ => Token::Plain,
            };
        }
    }

    /// Passes a token of one character.
    pub(super) fn pass(&mut self, fresh: bool) {
        self.at += 1;
        self.fresh = fresh;
    }

    pub(super) fn start(&self) -> Start {
        Start { at: self.at, line: self.line, may_be_key: self.fresh }
    }

    /// Whether the next token is a colon that makes a key of the node that began at `start`.
    #[inline]
    pub(super) fn ends_key(&mut self, start: Start) -> bool {
        start.may_be_key
            && self.token() == Token::Colon
            && self.line == start.line
            && (self.at - start.at <= LONGEST_KEY || self.text[start.at..self.at].chars().count() <= LONGEST_KEY)
    }

    pub(super) fn fault(&self, problem: Problem) -> Error {
        self.fault_from(self.at, problem)
    }

    /// A fault that was noticed here, in something that began at `start`.
    pub(super) fn fault_from(&self, start: usize, problem: Problem) -> Error {
        problem.at(self.text, start, self.at)
    }
}
