//! Regular expressions in Go's dialect, run by the engines of the `regex` crate.
//!
//! The two differ in small ways: Go's `\d`, `\s`, `\w` and `\b` know only ASCII, a stray `{` is a letter, and classes
//! do not nest. So a pattern is read here, refused in Go's words if need be, and written out again.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak};

use super::matcher::Matcher;

const MOST_REPEATS: u32 = 1000;
const NAMED_CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
/// The Unicode classes that Go finds, whatever their case and separators. A script of two words is not among them.
const CATEGORIES: &str = "any ascii assigned c casedletter cc cf closepunctuation cn cntrl co combiningmark \
    connectorpunctuation control cs currencysymbol dashpunctuation decimalnumber digit enclosingmark finalpunctuation \
    format initialpunctuation l lc letter letternumber lineseparator ll lm lo lowercaseletter lt lu m mark mathsymbol \
    mc me mn modifierletter modifiersymbol n nd nl no nonspacingmark number openpunctuation other otherletter \
    othernumber otherpunctuation othersymbol p paragraphseparator pc pd pe pf pi po privateuse ps punct punctuation s \
    sc separator sk sm so spaceseparator spacingmark surrogate symbol titlecaseletter unassigned uppercaseletter z zl \
    zp zs";
const SCRIPTS: &str = "adlam ahom arabic armenian avestan balinese bamum batak bengali bhaiksuki bopomofo brahmi \
    braille buginese buhid carian chakma cham cherokee chorasmian common coptic cuneiform cypriot cyrillic deseret \
    devanagari dogra duployan elbasan elymaic ethiopic georgian glagolitic gothic grantha greek gujarati gurmukhi han \
    hangul hanunoo hatran hebrew hiragana inherited javanese kaithi kannada katakana kawi kharoshthi khmer khojki \
    khudawadi lao latin lepcha limbu lisu lycian lydian mahajani makasar malayalam mandaic manichaean marchen \
    medefaidrin miao modi mongolian mro multani myanmar nabataean nandinagari newa nko nushu ogham oriya osage \
    osmanya palmyrene phoenician rejang runic samaritan saurashtra sharada shavian siddham sinhala sogdian soyombo \
    sundanese syriac tagalog tagbanwa takri tamil tangsa tangut telugu thaana thai tibetan tifinagh tirhuta toto \
    ugaritic vai vithkuqi wancho yezidi yi";

/// A pattern that is compiled at its first use.
pub(crate) struct Pattern {
    pub(crate) source: String,
    matcher: OnceLock<Result<Arc<Matcher>, String>>,
}

impl Pattern {
    pub(crate) fn new(source: &str) -> Pattern {
        Pattern { source: source.to_owned(), matcher: OnceLock::new() }
    }

    /// Why the server would refuse a pattern.
    pub(crate) fn problem(source: &str) -> Option<String> {
        translate(source).err()
    }

    pub(crate) fn matcher(&self) -> Result<&Matcher, &str> {
        self.matcher.get_or_init(|| compile(&self.source)).as_deref().map_err(String::as_str)
    }
}

/// Schemas repeat their patterns, so each is compiled once for as long as any schema or rule has it.
fn compile(source: &str) -> Result<Arc<Matcher>, String> {
    static IN_USE: LazyLock<Mutex<HashMap<String, Weak<Matcher>>>> = LazyLock::new(Mutex::default);
    let in_use = || IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = in_use().get(source).and_then(Weak::upgrade) {
        return Ok(known);
    }
    let matcher = Arc::new(Matcher::new(&translate(source)?)?);
    let mut in_use = in_use();
    if in_use.len() == in_use.capacity() {
        in_use.retain(|_, known| known.strong_count() > 0);
        let left = in_use.len();
        in_use.reserve(left);
    }
    in_use.insert(source.to_owned(), Arc::downgrade(&matcher));
    Ok(matcher)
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
            let length = if self.rest.starts_with('{') {
                self.rest.find('}').map_or(self.rest.len(), |end| end + 1)
            } else {
                self.rest.ceil_char_boundary(1)
            };
            let name;
            (name, self.rest) = self.rest.split_at(length);
            let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
            is_negated ^= name.starts_with('^');
            let name = name.strip_prefix('^').unwrap_or(name).replace(['_', '-', ' '], "").to_ascii_lowercase();
            members = match name.as_str() {
                // No text holds a surrogate.
                "cs" | "surrogate" => r"\P{any}".to_owned(),
                _ if CATEGORIES.split(' ').chain(SCRIPTS.split(' ')).any(|known| known == name) => {
                    format!("\\p{{{name}}}")
                }
                _ => return Err(("invalid character class range", self.since(start))),
            };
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
