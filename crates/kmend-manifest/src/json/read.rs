//! JSON in. Unlike `serde_json`, it notes repeated keys, holds numbers as Go does, and takes a lone surrogate.

use std::borrow::Cow;

use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::{copy_run, ordinary_run};
use crate::duplicate::Duplicates;
use crate::error::{Error, ErrorKind, MAX_DEPTH};
use crate::number::through_json;
use crate::path::Step;
use crate::tree::{Content, Id, Siblings, Style, Tree, Written};

/// A key of fewer bytes than this is sure to be short enough for YAML.
const SHORT_KEY: usize = 1000;

/// What becomes of numbers that are no `i64`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    /// They are floats, as when the API server reads JSON.
    Floats,
    /// A whole float becomes an integer, as when it is written out and read again.
    Resent,
    /// An integer may use all 64 bits.
    Faithful,
}

/// A JSON tree that the reader can build.
pub trait Assemble: From<Value> + From<String> + From<Vec<Self>> + From<Self::Map> {
    /// The entries of an object.
    type Map: Default;

    /// The value under a key, which is null if the key is new, and whether it was there.
    fn slot<'m>(map: &'m mut Self::Map, key: &str) -> (&'m mut Self, bool);
}

impl Assemble for Value {
    type Map = Map<String, Value>;

    #[inline]
    fn slot<'m>(map: &'m mut Self::Map, key: &str) -> (&'m mut Value, bool) {
        match map.entry(key) {
            Entry::Occupied(entry) => (entry.into_mut(), true),
            Entry::Vacant(entry) => (entry.insert(Value::Null), false),
        }
    }
}

/// What was being read when a character made no sense: in Go's words, and in ours.
type Expected = (&'static str, &'static str);

const VALUE: Expected = ("looking for beginning of value", "a value should start here");
const KEY: Expected = ("looking for beginning of object key string", "a key in double quotes should start here");
const COLON: Expected = ("after object key", "a `:` should follow the key");
const IN_MAP: Expected = ("after object key:value pair", "a `,` or a `}` is missing before this");
const IN_LIST: Expected = ("after array element", "a `,` or a `]` is missing before this");
const END: Expected = ("after top-level value", "more text follows the value");
const IN_STRING: Expected = ("in string literal", "a string holds a raw line break or control character");
const ESCAPE: Expected = ("in string escape code", "this is no escape that JSON knows");
const HEX: Expected = ("in \\u hexadecimal character escape", "`\\u` needs four hexadecimal digits");
const DIGIT: &str = "a digit should be here";

pub(crate) struct Reader<'a> {
    text: &'a str,
    pub at: usize,
    numbers: Numbers,
    pub duplicates: Duplicates,
    /// Whether it met something that a YAML parser would refuse or read otherwise.
    pub unlike_yaml: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(text: &'a str, numbers: Numbers) -> Self {
        Self { text, at: 0, numbers, duplicates: Duplicates::default(), unlike_yaml: false }
    }

    /// Reads a value that is all of the text.
    pub(crate) fn whole<V: Assemble>(&mut self) -> Result<V, Error> {
        let value = self.value(0)?;
        if self.next_byte().is_some() { Err(self.fault(END)) } else { Ok(value) }
    }

    /// Passes white space, and gives the byte after it.
    #[inline]
    pub(crate) fn next_byte(&mut self) -> Option<u8> {
        loop {
            match self.byte() {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                other => return other,
            }
        }
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    pub(crate) fn value<V: Assemble>(&mut self, depth: usize) -> Result<V, Error> {
        match self.next_byte() {
            Some(b'"') => Ok(V::from(self.string()?.into_owned())),
            Some(b'{' | b'[') if depth >= MAX_DEPTH => {
                Err(Error::too_deep(self.text, self.at).with_wire(self.go_complaint("exceeded max depth")))
            }
            Some(b'{') => self.map(depth),
            Some(b'[') => self.list(depth),
            Some(b'-' | b'0'..=b'9') => self.number().map(V::from),
            Some(b't') => self.word("true", Value::Bool(true)).map(V::from),
            Some(b'f') => self.word("false", Value::Bool(false)).map(V::from),
            Some(b'n') => self.word("null", Value::Null).map(V::from),
            _ => Err(self.fault(VALUE)),
        }
    }

    fn map<V: Assemble>(&mut self, depth: usize) -> Result<V, Error> {
        let mut map = V::Map::default();
        let mut more = self.open(b'}');
        while more {
            let key = self.key()?;
            let known = self.duplicates.len();
            let (slot, was_there) = V::slot(&mut map, &key);
            if was_there {
                self.unlike_yaml = true;
                self.duplicates.note(|| None);
            }
            *slot = self.value(depth + 1)?;
            self.duplicates.lie_under(known, || Step::Key(key.to_string()));
            more = self.next_in_map()?;
        }
        Ok(V::from(map))
    }

    /// Reads a key and its colon.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Result<Cow<'a, str>, Error> {
        if self.next_byte() != Some(b'"') {
            return Err(self.fault(KEY));
        }
        let start = self.at;
        let key = self.string()?;
        self.unlike_yaml |= self.byte() != Some(b':') || self.at - start >= SHORT_KEY;
        if self.next_byte() != Some(b':') {
            return Err(self.fault(COLON));
        }
        self.at += 1;
        Ok(key)
    }

    fn list<V: Assemble>(&mut self, depth: usize) -> Result<V, Error> {
        let mut items = Vec::<V>::new();
        let mut more = self.open(b']');
        while more {
            let known = self.duplicates.len();
            items.push(self.value(depth + 1)?);
            self.duplicates.lie_under(known, || Step::Index(items.len() - 1));
            more = self.separator(b']', IN_LIST)?;
        }
        Ok(V::from(items))
    }

    /// Passes an opening bracket, and the closing one if that is next. Gives whether anything is inside.
    #[inline]
    pub(super) fn open(&mut self, closer: u8) -> bool {
        self.at += 1;
        let empty = self.next_byte() == Some(closer);
        self.at += usize::from(empty);
        !empty
    }

    /// Passes a comma or the closing bracket. Gives whether more is to come.
    #[inline]
    fn separator(&mut self, closer: u8, expected: Expected) -> Result<bool, Error> {
        let byte =
            self.next_byte().filter(|&byte| byte == b',' || byte == closer).ok_or_else(|| self.fault(expected))?;
        self.at += 1;
        Ok(byte == b',')
    }

    /// Passes what follows a map's value. Gives whether more is to come.
    #[inline]
    pub(super) fn next_in_map(&mut self) -> Result<bool, Error> {
        self.separator(b'}', IN_MAP)
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        self.at += 1;
        let first = self.ordinary_text();
        if self.byte() == Some(b'"') {
            self.at += 1;
            return Ok(first.into());
        }
        self.escaped_string(first).map(Cow::Owned)
    }

    #[inline(always)]
    fn ordinary_text(&mut self) -> &'a str {
        let start = self.at;
        self.at += ordinary_run(&self.text.as_bytes()[start..], *b"\"\\");
        &self.text[start..self.at]
    }

    #[inline(never)]
    fn escaped_string(&mut self, first: &str) -> Result<String, Error> {
        let (text, mut value) = (self.text.as_bytes(), Vec::with_capacity(first.len() + 64));
        value.extend_from_slice(first.as_bytes());
        loop {
            let rest = copy_run(&mut value, &text[self.at..], *b"\"\\", (br#"\""#, b"\""));
            let (last, rest) = rest.split_at(ordinary_run(rest, *b"\"\\"));
            value.extend_from_slice(last);
            self.at = text.len() - rest.len();
            match rest.first() {
                Some(b'\\') => value.extend_from_slice(self.escape()?.encode_utf8(&mut [0; 4]).as_bytes()),
                Some(b'"') => break,
                _ => return Err(self.fault(IN_STRING)),
            }
        }
        self.at += 1;
        Ok(String::from_utf8(value).expect("only whole characters are read"))
    }

    fn escape(&mut self) -> Result<char, Error> {
        self.at += 1;
        let character = match self.byte() {
            Some(same @ (b'"' | b'\\' | b'/')) => char::from(same),
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'b') => '\x08',
            Some(b'f') => '\x0C',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.fault_in_token(ESCAPE)),
        };
        self.unlike_yaml |= character == '/';
        self.at += 1;
        Ok(character)
    }

    /// Reads from the `u` on. A surrogate without its other half becomes U+FFFD.
    fn unicode_escape(&mut self) -> Result<char, Error> {
        let first = self.code_unit()?;
        if let Some(character) = char::from_u32(first.into()) {
            return Ok(character);
        }
        self.unlike_yaml = true;
        let after_first = self.at;
        if self.text[self.at..].starts_with("\\u") {
            self.at += 1;
            if let Some(Ok(character)) = char::decode_utf16([first, self.code_unit()?]).next() {
                return Ok(character);
            }
        }
        self.at = after_first;
        Ok(char::REPLACEMENT_CHARACTER)
    }

    fn code_unit(&mut self) -> Result<u16, Error> {
        let mut unit = 0;
        for _ in 0..4 {
            self.at += 1;
            let digit = self.byte().and_then(|byte| char::from(byte).to_digit(16));
            unit = unit << 4 | digit.ok_or_else(|| self.fault_in_token(HEX))? as u16;
        }
        self.at += 1;
        Ok(unit)
    }

    fn number(&mut self) -> Result<Value, Error> {
        let start = self.at;
        self.take(b"-");
        if !self.take(b"0") {
            self.digits("in numeric literal")?;
        }
        if self.take(b".") {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.take(b"eE") {
            self.take(b"+-");
            self.digits("in exponent of numeric literal")?;
        }
        let text = &self.text[start..self.at];
        if let Ok(int) = text.parse::<i64>() {
            return Ok(int.into());
        }
        match (text.parse::<f64>().ok().filter(|float| float.is_finite()), self.numbers) {
            (Some(float), Numbers::Floats) => Ok(float.into()),
            (Some(float), Numbers::Resent) => Ok(through_json(float)),
            (Some(float), Numbers::Faithful) => Ok(text.parse::<u64>().map_or_else(|_| float.into(), Value::from)),
            (None, _) => Err(Error::new(ErrorKind::Value, self.text, start, "this number is too large")
                .with_hint("put it in quotes")
                .with_wire(format!("json: cannot unmarshal number {text} into Go value of type float64"))),
        }
    }

    /// Passes the next byte if it is one of `bytes`.
    #[inline]
    fn take(&mut self, bytes: &[u8]) -> bool {
        let found = self.byte().is_some_and(|byte| bytes.contains(&byte));
        self.at += usize::from(found);
        found
    }

    fn digits(&mut self, context: &'static str) -> Result<(), Error> {
        let count = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.fault_in_token((context, DIGIT))) } else { Ok(()) }
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value, Error> {
        match word.bytes().find(|&letter| !self.take(&[letter])) {
            None => Ok(value),
            Some(letter) => Err(self
                .fault(("", "a word without quotes must be `true`, `false` or `null`"))
                .with_wire(self.go_complaint(&format!("in literal {word} (expecting '{}')", char::from(letter))))),
        }
    }

    #[cold]
    fn fault(&self, (context, cause): Expected) -> Error {
        let error = |cause| Error::new(ErrorKind::Syntax, self.text, self.at, format!("invalid JSON: {cause}"));
        match self.byte() {
            Some(_) => error(cause).with_wire(self.go_complaint(context)),
            None => error("the text ends in the middle of a value")
                .with_hint("look for a bracket or a quote left open, or a file cut short")
                .with_wire("unexpected end of JSON input"),
        }
    }

    /// Inside a number or an escape, Go takes the end of the text for a space.
    fn fault_in_token(&self, expected: Expected) -> Error {
        self.fault(expected).with_wire(self.go_complaint(expected.0))
    }

    fn go_complaint(&self, context: &str) -> String {
        let shown = match self.byte().unwrap_or(b' ') {
            b'"' => "\"".to_owned(),
            control @ 0x07..=0x0D => format!("\\{}", char::from(b"abtnvfr"[usize::from(control - 0x07)])),
            byte @ ..0x80 => byte.escape_ascii().to_string(),
            byte @ (0x80..=0xA0 | 0xAD) => format!("\\u{byte:04x}"),
            byte => char::from(byte).to_string(),
        };
        format!("invalid character '{shown}' {context}")
    }

    /// Reads a value that is known to be sound, only to note where its parts are.
    pub(crate) fn outline(&mut self, tree: &mut Tree) -> Result<Id, Error> {
        let first = self.next_byte();
        let start = self.at;
        let (style, closer) = match first {
            Some(b'{') => (Style::FlowMap, b'}'),
            Some(b'[') => (Style::FlowList, b']'),
            Some(b'"') => {
                let content = Content::Text(self.string()?.into());
                return Ok(tree.add(Written::new(Style::DoubleQuoted, content, start..self.at)));
            }
            _ => {
                self.value::<Value>(0)?;
                return Ok(tree.add(Written::new(Style::Plain, Content::Verbatim, start..self.at)));
            }
        };
        let mut children = Siblings::default();
        let mut more = self.open(closer);
        while more {
            let child = self.outline(tree)?;
            tree.append(&mut children, child);
            self.next_byte();
            more = self.take(b":") || self.separator(closer, IN_MAP)?;
        }
        Ok(tree.add_parent(style, children, start, Some(self.at)))
    }
}
