//! What can be wrong with YAML's syntax: in our words, and in those of Kubernetes' parser.

use super::quoting::is_break;
use crate::error::{Error, ErrorKind};

const QUOTE: &str = "put the value in quotes";
const SPACES: &str = "indent with spaces";

#[derive(Debug, Clone, Copy)]
pub(super) struct Problem {
    kind: ErrorKind,
    cause: &'static str,
    hint: &'static str,
    wire: &'static str,
    /// Kubernetes counts lines from 1 for a fault inside a token, and from 0 for a token out of place.
    first_line: usize,
}

const fn in_token(wire: &'static str, cause: &'static str, hint: &'static str) -> Problem {
    Problem { kind: ErrorKind::Syntax, cause, hint, wire, first_line: 1 }
}

const fn out_of_place(wire: &'static str, cause: &'static str, hint: &'static str) -> Problem {
    Problem { first_line: 0, ..in_token(wire, cause, hint) }
}

const fn tab(wire: &'static str) -> Problem {
    Problem { kind: ErrorKind::Tab, ..in_token(wire, "a tab is used for indentation, which YAML forbids", SPACES) }
}

const BAD_START: &str = "found character that cannot start any token";

pub(super) const TAB: Problem = tab(BAD_START);
pub(super) const TAB_IN_PLAIN: Problem = tab("found a tab character that violates indentation");
pub(super) const TAB_IN_BLOCK: Problem = tab("found a tab character where an indentation space is expected");

pub(super) const STRAY_COLON: Problem = in_token(
    "mapping values are not allowed in this context",
    "this `:` is in the middle of a value",
    "if it is part of the value, quote the value; if it ends a key, line the key up with its siblings",
);
pub(super) const STRAY_DASH: Problem = in_token(
    "block sequence entries are not allowed in this context",
    "a list item cannot start in the middle of a line",
    "start the list on a new line, or quote the value",
);
pub(super) const STRAY_QUESTION: Problem = in_token(
    "mapping keys are not allowed in this context",
    "a value cannot start with `? ` unless it is quoted",
    QUOTE,
);
pub(super) const NO_COLON: Problem = in_token(
    "could not find expected ':'",
    "this line is indented like a key, but has no `: `",
    "add a colon and a space after the key, or indent the line if it continues the value above",
);
pub(super) const OPEN_QUOTE: Problem =
    in_token("found unexpected end of stream", "this quote is never closed", "add the closing quote");
pub(super) const MARKER_IN_QUOTE: Problem = Problem { wire: "found unexpected document indicator", ..OPEN_QUOTE };
pub(super) const UNKNOWN_ESCAPE: Problem = in_token(
    "found unknown escape character",
    "this backslash starts no escape that YAML knows",
    "double the backslash, or use single quotes",
);
pub(super) const SHORT_ESCAPE: Problem = Problem {
    wire: "did not find expected hexdecimal number",
    cause: "this escape lacks some of its hexadecimal digits",
    ..UNKNOWN_ESCAPE
};
pub(super) const NO_CHARACTER: Problem = in_token(
    "found invalid Unicode character escape code",
    "this escape names no Unicode character",
    "write a surrogate pair as one escape, such as \\U0001F680",
);
pub(super) const ZERO_INDENT: Problem =
    in_token("found an indentation indicator equal to 0", "a block's indentation cannot be 0", "drop the digit");
pub(super) const AFTER_HEADER: Problem = in_token(
    "did not find expected comment or line break",
    "only a comment may follow `|` or `>` on its line",
    "start the text on the next line, or quote the value",
);
pub(super) const BAD_NAME: Problem = in_token(
    "did not find expected alphabetic or numeric character",
    "`*` and `&` start an alias and an anchor, whose names have only letters, digits, `-` and `_`",
    QUOTE,
);
pub(super) const BAD_TAG: Problem =
    in_token("did not find expected whitespace or line break", "`!` starts a tag, and this is not one", QUOTE);
pub(super) const EMPTY_TAG: Problem = Problem { wire: "did not find expected tag URI", ..BAD_TAG };
pub(super) const OPEN_TAG: Problem = Problem { wire: "did not find the expected '>'", ..BAD_TAG };
pub(super) const TAG_ESCAPE: Problem = Problem { wire: "did not find URI escaped octet", ..BAD_TAG };
pub(super) const UNKNOWN_HANDLE: Problem = Problem { wire: "found undefined tag handle", first_line: 0, ..BAD_TAG };
pub(super) const BAD_DIRECTIVE: Problem = in_token(
    "found unknown directive name",
    "a line that starts with `%` is a directive, and this is not one",
    "remove the line, or quote its text",
);
pub(super) const OTHER_VERSION: Problem =
    out_of_place("found incompatible YAML document", "Kubernetes reads only YAML 1.1", "remove the directive");
pub(super) const NO_DOCUMENT: Problem = out_of_place(
    "did not find expected <document start>",
    "no document follows this directive, since kubectl cuts a file at each `---`",
    "remove the directive",
);
pub(super) const NO_VALUE: Problem = out_of_place(
    "did not find expected node content",
    "a value is missing here",
    "look for a comma too many or a bracket left open, or quote the value",
);
pub(super) const NO_KEY: Problem = out_of_place(
    "did not find expected key",
    "this does not line up with the keys above it",
    "indent it exactly as far as its siblings",
);
pub(super) const NO_DASH: Problem = out_of_place(
    "did not find expected '-' indicator",
    "this does not line up with the list above it",
    "start an item with `- `, or line the key up with the item's other keys",
);
pub(super) const OPEN_LIST: Problem = out_of_place(
    "did not find expected ',' or ']'",
    "a `,` or a `]` is missing before this",
    "close the list, or quote an item that holds `?`, `: ` or a bracket",
);
pub(super) const OPEN_MAP: Problem = out_of_place(
    "did not find expected ',' or '}'",
    "a `,` or a `}` is missing before this",
    "close the map, or quote a value that holds `?`, `: ` or a bracket",
);

impl Problem {
    /// A character that no value may start with.
    pub(super) fn reserved(byte: u8) -> Self {
        let cause = match byte {
            b'\t' => return TAB,
            b'@' => "a value cannot start with `@` unless it is quoted",
            b'`' => "a value cannot start with a backtick unless it is quoted",
            b'%' => "a value cannot start with `%` unless it is quoted",
            _ => "`|` and `>` cannot start a value inside brackets",
        };
        in_token(BAD_START, cause, QUOTE)
    }

    /// Whether the fault is one of indentation.
    pub(super) fn is_about_lines(self) -> bool {
        self.wire == NO_KEY.wire || self.wire == NO_DASH.wire
    }

    /// The same fault, where it follows a finished value on its line.
    pub(super) fn after_a_value(self) -> Self {
        Self { cause: "the value has ended, and more text follows it", hint: "put the whole value in quotes", ..self }
    }

    /// The same fault, where a bracket was still open at the end of the document.
    pub(super) fn never_closed(self) -> Self {
        Self { cause: "this bracket is never closed", hint: "add the closing bracket, or quote the value", ..self }
    }

    /// The error, pointing a person to `shown`. Kubernetes names the line of `noticed` instead.
    #[cold]
    pub(super) fn at(self, text: &str, shown: usize, noticed: usize) -> Error {
        let unended =
            noticed == text.len() && !text.ends_with(is_break) && (self.first_line == 0 || self.wire == NO_COLON.wire);
        let wire = match line_index(text, noticed) + usize::from(unended) {
            0 => format!("yaml: {}", self.wire),
            line => format!("yaml: line {}: {}", line + self.first_line, self.wire),
        };
        let error = match no_break_space(text, shown).filter(|_| self.is_about_keys()) {
            Some(at) => {
                Error::new(self.kind, text, at, "this no-break space (U+00A0) is a letter to YAML, not a space")
                    .with_hint("type a plain space in its place, here and wherever the text was pasted")
            }
            None => Error::new(self.kind, text, shown, self.cause).with_hint(self.hint),
        };
        error.with_wire(wire)
    }

    fn is_about_keys(self) -> bool {
        self.is_about_lines() || self.wire == STRAY_COLON.wire || self.wire == NO_COLON.wire
    }
}

/// Where a no-break space stands for a plain one, in the line of `offset` or the one above.
fn no_break_space(text: &str, offset: usize) -> Option<usize> {
    let start = text[..offset].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
    let end = text[offset..].find('\n').map_or(text.len(), |length| offset + length);
    let mut spaces = text[start..end].match_indices('\u{A0}').map(|(at, _)| start + at);
    spaces.find(|&at| at == 0 || text[..at].trim_end_matches(' ').ends_with([':', '-', '\n']))
}

/// The line of `offset`, from 0.
pub(super) fn line_index(text: &str, offset: usize) -> usize {
    text[..offset].matches(is_break).count() - text[..offset].matches("\r\n").count()
}
