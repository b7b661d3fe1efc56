//! The five ways to write a scalar.
//!
//! Throughout, `floor` is the leftmost column in which the scalar's later lines may start.

use super::cursor::Cursor;
use super::problem;
use crate::error::Error;
use crate::tree::{Content, Style, Written};

/// A scalar's value, which is copied only once it departs from the source.
struct Pieces<'a> {
    text: &'a str,
    /// The start of the source that has yet to be copied.
    pending: usize,
    copied: Option<String>,
}

impl<'a> Pieces<'a> {
    fn new(text: &'a str, start: usize) -> Self {
        Self { text, pending: start, copied: None }
    }

    /// Leaves the source from `from` to `to` out, and gives the place for what replaces it.
    fn replace(&mut self, from: usize, to: usize) -> &mut String {
        let copied = self.copied.get_or_insert_default();
        copied.push_str(&self.text[self.pending..from]);
        self.pending = to;
        copied
    }

    fn finish(self, end: usize) -> Content {
        self.copied.map_or(Content::Verbatim, |copied| Content::Text((copied + &self.text[self.pending..end]).into()))
    }
}

/// The line breaks between two words.
#[derive(Default)]
struct Breaks {
    first: Option<char>,
    further: String,
}

impl Breaks {
    /// One line feed becomes a space. Of several, the first is dropped.
    fn fold_into(&self, value: &mut String) {
        match self.first {
            Some('\n') if self.further.is_empty() => value.push(' '),
            Some('\n') | None => {}
            Some(other) => value.push(other),
        }
        value.push_str(&self.further);
    }
}

/// Bytes at which a word of a plain scalar may end.
const MAY_END_WORD: [bool; 256] = {
    let (mut table, mut rest) = ([false; 256], b" \t\r\n:,?[]{}\xC2\xE2".as_slice());
    while let [byte, others @ ..] = rest {
        table[*byte as usize] = true;
        rest = others;
    }
    table
};

impl Cursor<'_> {
    pub(super) fn plain(&mut self, floor: usize) -> Result<Written, Error> {
        let start = self.at;
        let mut value = Pieces::new(self.text, start);
        self.skip_word();
        loop {
            let end = self.at;
            let breaks = self.skip_gap(floor)?;
            let word = self.at;
            let outdented = self.brackets == 0 && self.column() < floor;
            if word > end && !outdented && self.peek(0) != b'#' && !self.at_marker() {
                self.skip_word();
            }
            if self.at == word {
                self.fresh = breaks.first.is_some();
                return Ok(Written::new(Style::Plain, value.finish(end), start..end));
            }
            if breaks.first.is_some() {
                breaks.fold_into(value.replace(end, word));
            }
        }
    }

    #[inline]
    fn skip_word(&mut self) {
        loop {
            self.skip_while(|byte| !MAY_END_WORD[usize::from(byte)]);
            let ended = match self.peek(0) {
                b':' => self.is_gap(1),
                // Unlike other parsers, Kubernetes' ends a word at `?` (case yaml/dialect).
                b',' | b'?' | b'[' | b']' | b'{' | b'}' => self.brackets > 0,
                _ => self.is_gap(0),
            };
            if ended {
                return;
            }
            self.at += 1;
        }
    }

    /// Passes blanks and line breaks. A tab left of `floor` is a fault.
    #[inline]
    fn skip_gap(&mut self, floor: usize) -> Result<Breaks, Error> {
        self.skip_blanks();
        let mut breaks = Breaks { first: self.take_break(), further: String::new() };
        while breaks.first.is_some() {
            self.skip_while(|byte| byte == b' ');
            if self.peek(0) == b'\t' && self.column() < floor {
                return Err(self.fault(problem::TAB_IN_PLAIN));
            }
            self.skip_blanks();
            let Some(further) = self.take_break() else { break };
            breaks.further.push(further);
        }
        Ok(breaks)
    }

    pub(super) fn quoted(&mut self) -> Result<Written, Error> {
        let (start, quote) = (self.at, self.peek(0));
        self.pass(false);
        let mut value = Pieces::new(self.text, self.at);
        loop {
            self.skip_while(|byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r' | 0xC2 | 0xE2));
            let here = self.at;
            match self.peek(0) {
                0 => return Err(self.fault_from(start, problem::OPEN_QUOTE)),
                b'\'' if self.peek(1) == b'\'' => {
                    self.at += 2;
                    value.replace(here, self.at).push('\'');
                }
                b'\'' | b'"' => break,
                b'\\' if quote == b'"' && self.break_length(1) > 0 => {
                    self.at += 1;
                    let breaks = self.skip_quoted_gap(start)?;
                    value.replace(here, self.at).push_str(&breaks.further);
                }
                b'\\' if quote == b'"' => {
                    let character = self.escape()?;
                    value.replace(here, self.at).push(character);
                }
                _ if self.break_length(0) > 0 => {
                    let line_end = value.pending + self.text[value.pending..here].trim_end_matches([' ', '\t']).len();
                    self.skip_quoted_gap(start)?.fold_into(value.replace(line_end, self.at));
                }
                _ => self.at += 1,
            }
        }
        let content = value.finish(self.at);
        self.at += 1;
        let style = if quote == b'"' { Style::DoubleQuoted } else { Style::SingleQuoted };
        Ok(Written::new(style, content, start..self.at))
    }

    fn skip_quoted_gap(&mut self, opening: usize) -> Result<Breaks, Error> {
        let breaks = self.skip_gap(0)?;
        if self.at_marker() { Err(self.fault_from(opening, problem::MARKER_IN_QUOTE)) } else { Ok(breaks) }
    }

    /// Reads a backslash and what it escapes. `\'` is an escape here and `\/` is not (case yaml/dialect).
    fn escape(&mut self) -> Result<char, Error> {
        let character = match self.peek(1) {
            b'x' => return self.numbered_escape(2),
            b'u' => return self.numbered_escape(4),
            b'U' => return self.numbered_escape(8),
            same @ (b' ' | b'\t' | b'\'') => char::from(same),
            letter => match ESCAPES.iter().find(|(known, _)| *known == char::from(letter)) {
                Some(&(_, character)) => character,
                None => return Err(self.fault(problem::UNKNOWN_ESCAPE)),
            },
        };
        self.at += 2;
        Ok(character)
    }

    fn numbered_escape(&mut self, digits: usize) -> Result<char, Error> {
        let digit = |index| char::from(self.peek(2 + index)).to_digit(16);
        let code = (0..digits).try_fold(0, |code, index| Some(code << 4 | digit(index)?));
        let code = code.ok_or_else(|| self.fault(problem::SHORT_ESCAPE))?;
        let character = char::from_u32(code).ok_or_else(|| self.fault(problem::NO_CHARACTER))?;
        self.at += 2 + digits;
        Ok(character)
    }

    pub(super) fn block(&mut self, floor: usize) -> Result<Written, Error> {
        let start = self.at;
        let style = if self.peek(0) == b'|' { Style::Literal } else { Style::Folded };
        self.pass(true);
        let (chomping, step) = self.block_header()?;
        let mut end = self.at;
        self.take_break();

        let mut breaks = Breaks::default();
        let stated = step.map(|step| floor.saturating_sub(1) + step);
        let widest = self.skip_empty_lines(stated.unwrap_or(usize::MAX), &mut breaks.further)?;
        let indent = stated.unwrap_or(widest.max(floor).max(1));
        let (mut value, mut was_deeper) = (String::new(), false);
        while self.column() == indent && self.peek(0) != 0 {
            let is_deeper = matches!(self.peek(0), b' ' | b'\t');
            if style == Style::Folded && !was_deeper && !is_deeper {
                breaks.fold_into(&mut value);
            } else {
                value.extend(breaks.first.into_iter().chain(breaks.further.chars()));
            }
            value.push_str(self.rest_of_line());
            (end, was_deeper) = (self.at, is_deeper);
            breaks = Breaks { first: self.take_break(), further: String::new() };
            self.skip_empty_lines(indent, &mut breaks.further)?;
        }
        if chomping != Some(b'-') {
            value.extend(breaks.first);
        }
        if chomping == Some(b'+') {
            value.push_str(&breaks.further);
        }
        Ok(Written::new(style, Content::Text(value.into()), start..end))
    }

    /// Reads the rest of a block's first line: its `+` or `-`, and how much further it says that it is indented.
    fn block_header(&mut self) -> Result<(Option<u8>, Option<usize>), Error> {
        let (mut chomping, mut step) = (None, None);
        loop {
            match self.peek(0) {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                b'0' if step.is_none() => return Err(self.fault(problem::ZERO_INDENT)),
                digit @ b'1'..=b'9' if step.is_none() => step = Some(usize::from(digit - b'0')),
                _ => break,
            }
            self.at += 1;
        }
        self.skip_blanks();
        if self.peek(0) == b'#' {
            self.rest_of_line();
        }
        if self.is_gap(0) { Ok((chomping, step)) } else { Err(self.fault(problem::AFTER_HEADER)) }
    }

    /// Passes empty lines and up to `indent` spaces of the next. Gives the most spaces that it met on a line.
    fn skip_empty_lines(&mut self, indent: usize, breaks: &mut String) -> Result<usize, Error> {
        let mut widest = 0;
        loop {
            while self.peek(0) == b' ' && self.column() < indent {
                self.at += 1;
            }
            widest = widest.max(self.column());
            if self.peek(0) == b'\t' && self.column() < indent {
                return Err(self.fault(problem::TAB_IN_BLOCK));
            }
            let Some(character) = self.take_break() else { return Ok(widest) };
            breaks.push(character);
        }
    }
}

/// The letters that follow a backslash in double quotes, and the characters that they stand for.
pub(super) const ESCAPES: [(char, char); 15] = [
    ('n', '\n'),
    ('"', '"'),
    ('\\', '\\'),
    ('t', '\t'),
    ('r', '\r'),
    ('0', '\0'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('v', '\x0B'),
    ('f', '\x0C'),
    ('e', '\x1B'),
    ('N', '\u{85}'),
    ('_', '\u{A0}'),
    ('L', '\u{2028}'),
    ('P', '\u{2029}'),
];
