//! Regular expressions in Go's dialect, run by the `regex` crate.
//!
//! The two differ in small ways: Go's `\d`, `\s`, `\w` and `\b` know only ASCII, a stray `{` is a letter, and classes
//! do not nest. So a pattern is read here, refused in Go's words if need be, and written out again.

use std::fmt::Write;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

const MOST_REPEATS: u32 = 1000;
const NAMED_CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

/// A pattern that is compiled at its first use.
pub(crate) struct Pattern {
    pub(crate) source: String,
    regex: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    pub(crate) fn new(source: &str) -> Pattern {
        Pattern { source: source.to_owned(), regex: OnceLock::new() }
    }

    /// Why the server would refuse a pattern.
    pub(crate) fn problem(source: &str) -> Option<String> {
        translate(source).err()
    }

    pub(crate) fn regex(&self) -> Result<&Regex, &str> {
        let compile = || {
            let regex = RegexBuilder::new(&translate(&self.source)?).size_limit(1 << 27).build();
            regex.map_err(|error| error.to_string().lines().last().unwrap_or_default().to_owned())
        };
        self.regex.get_or_init(compile).as_ref().map_err(String::as_str)
    }
}

fn translate(source: &str) -> Result<String, String> {
    let mut reader = Reader { source, rest: source, out: String::new(), groups: Vec::new(), repeats: 1, last: None };
    reader.all().map_err(|(problem, part)| format!("error parsing regexp: {problem}: `{part}`"))?;
    Ok(reader.out)
}

/// What is wrong, and the part of the pattern that shows it.
type Refusal<'a> = (&'static str, &'a str);

struct Reader<'a> {
    source: &'a str,
    rest: &'a str,
    out: String,
    /// For each open group, `repeats` as it was before the group.
    groups: Vec<u32>,
    /// How often anything in the open group is repeated at most, with nested counts multiplied.
    repeats: u32,
    /// The same for the last thing read, if it can be repeated.
    last: Option<u32>,
}

impl<'a> Reader<'a> {
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn next(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next();
        self.rest = letters.as_str();
        letter
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, letter: char) {
        let _ = write!(self.out, "\\x{{{:x}}}", letter as u32);
    }

    fn all(&mut self) -> Result<(), Refusal<'a>> {
        while !self.rest.is_empty() {
            if !self.repetition()? {
                self.last = self.term()?;
            }
        }
        if self.groups.is_empty() { Ok(()) } else { Err(("missing closing )", self.source)) }
    }

    /// Reads `*`, `+`, `?` or `{2,5}`, and gives its largest count, which is beyond the limit if the range is empty.
    fn operator(&mut self) -> Option<u32> {
        let count = if ["*", "+", "?"].into_iter().any(|sign| self.eat(sign)) {
            1
        } else {
            let inner = self.rest.strip_prefix('{')?;
            let (range, rest) = inner.split_at(inner.find(|sign: char| !sign.is_ascii_digit() && sign != ',')?);
            let number = |digits: &str| {
                let is_plain = digits == "0" || !digits.is_empty() && !digits.starts_with('0') && !digits.contains(',');
                is_plain.then(|| digits.parse().unwrap_or(u32::MAX))
            };
            let (least, most) = range.split_once(',').unwrap_or((range, ""));
            let (least, most) = (number(least)?, number(if most.is_empty() { least } else { most })?);
            self.rest = rest.strip_prefix('}')?;
            if least > most { u32::MAX } else { most }
        };
        self.eat("?");
        Some(count)
    }

    fn repetition(&mut self) -> Result<bool, Refusal<'a>> {
        let start = self.rest;
        let Some(count) = self.operator() else { return Ok(false) };
        let operator = self.since(start);
        let repeats = self.last.ok_or(("missing argument to repetition operator", operator))?.saturating_mul(count);
        if repeats > MOST_REPEATS {
            return Err(("invalid repeat count", operator));
        }
        if self.operator().is_some() {
            return Err(("invalid nested repetition operator", self.since(start)));
        }
        self.repeats = self.repeats.max(repeats);
        self.out.push_str(operator);
        Ok(true)
    }

    /// Reads anything but a repetition, and gives the next value of `last`.
    fn term(&mut self) -> Result<Option<u32>, Refusal<'a>> {
        let start = self.rest;
        if self.eat("\\Q") {
            let quoted;
            (quoted, self.rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
            quoted.chars().for_each(|letter| self.literal(letter));
            return Ok(if quoted.is_empty() { self.last } else { Some(1) });
        }
        if let Some(anchor) = ["\\A", "\\z", "\\b", "\\B"].into_iter().find(|anchor| self.eat(anchor)) {
            let _ = write!(self.out, "(?-u:{anchor})");
        } else if !self.class_escape()? {
            match self.next() {
                Some('(') => return self.group(start).map(|()| None),
                Some(')') => {
                    let inner = self.repeats;
                    self.repeats = self.groups.pop().ok_or(("unexpected )", self.source))?.max(inner);
                    self.out.push(')');
                    return Ok(Some(inner));
                }
                Some('|') => {
                    self.out.push('|');
                    return Ok(None);
                }
                Some('[') => self.class(start)?,
                Some('\\') => self.escape(start).map(|letter| self.literal(letter))?,
                Some(sign @ ('^' | '$' | '.')) => self.out.push(sign),
                letter => letter.into_iter().for_each(|letter| self.literal(letter)),
            }
        }
        Ok(Some(1))
    }

    fn group(&mut self, start: &'a str) -> Result<(), Refusal<'a>> {
        let mut flags = "";
        if self.eat("?P<") || self.eat("?<") {
            let name;
            (name, self.rest) = self.rest.split_once('>').ok_or(("invalid named capture", start))?;
            if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
                return Err(("invalid named capture", self.since(start)));
            }
        } else if self.eat("?") {
            (flags, self.rest) =
                self.rest.split_at(self.rest.find(|flag| !"imsU-".contains(flag)).unwrap_or(self.rest.len()));
            let end = self.next().filter(|_| !flags.ends_with('-') && flags.matches('-').count() < 2);
            match end {
                Some(':') => {}
                Some(')') if flags.is_empty() => return Ok(()),
                Some(')') => {
                    self.out.push_str(self.since(start));
                    return Ok(());
                }
                _ => return Err(("invalid or unsupported Perl syntax", self.since(start))),
            }
        }
        self.groups.push(std::mem::replace(&mut self.repeats, 1));
        let _ = write!(self.out, "(?{flags}:");
        Ok(())
    }

    /// Reads an escape that stands for many characters, such as `\d` or `\p{Greek}`.
    fn class_escape(&mut self) -> Result<bool, Refusal<'a>> {
        let start = self.rest;
        let Some(letter) = start.strip_prefix('\\').and_then(|rest| rest.chars().next()) else { return Ok(false) };
        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            's' => r"\t\n\f\r\x20",
            'w' => "0-9A-Za-z_",
            'p' => "",
            _ => return Ok(false),
        };
        self.rest = &start[2..];
        let mut members = members.to_owned();
        if members.is_empty() {
            let length = if self.rest.starts_with('{') { self.rest.find('}').map(|end| end + 1) } else { None };
            let name;
            (name, self.rest) = self.rest.split_at(length.unwrap_or(self.rest.ceil_char_boundary(1)));
            let name = name.trim_matches(['{', '}']);
            is_negated ^= name.starts_with('^');
            members = format!("\\p{{{}}}", name.strip_prefix('^').unwrap_or(name));
            if !["L", "N", "Lu", "Ll"].contains(&name) && Regex::new(&members).is_err() {
                return Err(("invalid character class range", self.since(start)));
            }
        }
        let _ = write!(self.out, "[{}{members}]", if is_negated { "^" } else { "" });
        Ok(true)
    }

    /// Reads an escape that stands for one character, after its backslash.
    fn escape(&mut self, start: &'a str) -> Result<char, Refusal<'a>> {
        let digit =
            |reader: &mut Self, radix| reader.rest.chars().next()?.to_digit(radix).inspect(|_| _ = reader.next());
        let code = match self.next().ok_or(("trailing backslash at end of expression", ""))? {
            first @ '0'..='7' => {
                let more: Vec<u32> = std::iter::from_fn(|| digit(self, 8)).take(2).collect();
                let code = more.iter().fold(first as u32 - '0' as u32, |code, digit| code * 8 + digit);
                // One digit would be a backreference.
                Some(code).filter(|_| first == '0' || !more.is_empty())
            }
            'x' if self.eat("{") => {
                let mut code = None;
                while code <= Some(char::MAX as u32)
                    && let Some(digit) = digit(self, 16)
                {
                    code = Some(code.unwrap_or(0) * 16 + digit);
                }
                code.filter(|code| *code <= char::MAX as u32 && self.next() == Some('}'))
            }
            'x' => {
                let (high, low) = (self.next(), self.next());
                high.zip(low).and_then(|(high, low)| Some(high.to_digit(16)? * 16 + low.to_digit(16)?))
            }
            sign if sign.is_ascii() && !sign.is_ascii_alphanumeric() => Some(sign as u32),
            letter => "a.tnvfr".find(letter).map(|at| 7 + at as u32),
        };
        let code = code.ok_or(("invalid escape sequence", self.since(start)))?;
        Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    /// Reads a class, after its bracket.
    fn class(&mut self, start: &'a str) -> Result<(), Refusal<'a>> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            let from = self.rest;
            if let Some((name, rest)) = from.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                self.rest = rest;
                if !NAMED_CLASSES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
                    return Err(("invalid character class range", self.since(from)));
                }
                self.out.push_str(self.since(from));
            } else if !self.class_escape()? {
                let low = self.class_member(start)?;
                self.literal(low);
                if !self.rest.starts_with("-]") && self.eat("-") {
                    let high = self.class_member(start)?;
                    if high < low {
                        return Err(("invalid character class range", self.since(from)));
                    }
                    self.out.push('-');
                    self.literal(high);
                }
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self, class: &'a str) -> Result<char, Refusal<'a>> {
        let start = self.rest;
        match self.next().ok_or(("missing closing ]", class))? {
            '\\' => self.escape(start),
            letter => Ok(letter),
        }
    }
}
