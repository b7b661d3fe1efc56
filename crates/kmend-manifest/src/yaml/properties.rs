//! Anchors, tags, and the directives that give tags their prefixes.

use std::collections::HashMap;

use super::cursor::Cursor;
use super::problem;
use crate::error::Error;
use crate::tree::Tag;

const STANDARD: &str = "tag:yaml.org,2002:";

/// The prefix that each `%TAG` directive gave to a handle.
pub(super) type Handles<'a> = HashMap<&'a str, &'a str>;

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

impl<'a> Cursor<'a> {
    /// Reads `&name` or `*name`.
    pub(super) fn name(&mut self) -> Result<&'a str, Error> {
        let start = self.at;
        self.pass(false);
        self.skip_while(in_name);
        if self.at == start + 1 || !(self.is_gap(0) || b"?:,]}%@`".contains(&self.peek(0))) {
            return Err(self.fault_from(start, problem::BAD_NAME));
        }
        Ok(&self.text[start + 1..self.at])
    }

    /// Reads `!name`, `!handle!name` or `!<uri>`.
    pub(super) fn tag(&mut self, handles: &Handles) -> Result<Tag, Error> {
        let start = self.at;
        self.pass(false);
        let verbatim = self.peek(0) == b'<';
        self.at += usize::from(verbatim);
        let uri = self.uri().ok_or_else(|| self.fault_from(start, problem::TAG_ESCAPE))?;
        let (handle, suffix) = match uri.split_once('!') {
            _ if verbatim => ("", uri.as_str()),
            Some((name, suffix)) if name.bytes().all(in_name) => (&self.text[start..start + name.len() + 2], suffix),
            _ => ("!", uri.as_str()),
        };
        if suffix.is_empty() && handle != "!" {
            return Err(self.fault_from(start, problem::EMPTY_TAG));
        }
        if verbatim && self.peek(0) != b'>' {
            return Err(self.fault_from(start, problem::OPEN_TAG));
        }
        self.at += usize::from(verbatim);
        if !self.is_gap(0) {
            return Err(self.fault_from(start, problem::BAD_TAG));
        }
        let prefix = match (handles.get(handle), handle) {
            (Some(prefix), _) => prefix,
            (None, "!!") => STANDARD,
            (None, "" | "!") => handle,
            (None, _) => return Err(self.fault_from(start, problem::UNKNOWN_HANDLE)),
        };
        Ok(match format!("{prefix}{suffix}").strip_prefix(STANDARD) {
            Some("null") => Tag::Null,
            Some("bool") => Tag::Bool,
            Some("int") => Tag::Int,
            Some("float") => Tag::Float,
            Some("timestamp") => Tag::Timestamp,
            Some("binary") => Tag::Binary,
            Some("merge") => Tag::Merge,
            None if handle == "!" && suffix.is_empty() => Tag::Merge,
            _ => Tag::Str,
        })
    }

    /// Reads a tag's characters, and undoes their `%` escapes.
    fn uri(&mut self) -> Option<String> {
        let mut bytes = Vec::new();
        loop {
            match self.peek(0) {
                b'%' => {
                    let digit = |ahead| char::from(self.peek(ahead)).to_digit(16);
                    bytes.push(u8::try_from(digit(1)? << 4 | digit(2)?).ok()?);
                    self.at += 2;
                }
                byte if in_name(byte) || b";/?:@&=+$,.!~*'()[]".contains(&byte) => bytes.push(byte),
                _ => return String::from_utf8(bytes).ok(),
            }
            self.at += 1;
        }
    }

    /// Reads a line that starts with `%`. Gives whether Kubernetes can read a document under it.
    pub(super) fn directive(&mut self, handles: &mut Handles<'a>) -> Result<bool, Error> {
        let start = self.at;
        let line = self.rest_of_line();
        let words: Vec<&str> = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#')).collect();
        match words[..] {
            ["%YAML", version] => Ok(version == "1.1"),
            ["%TAG", handle, prefix] if handle.starts_with('!') && handle.ends_with('!') => {
                Ok(handles.insert(handle, prefix).is_none())
            }
            _ => Err(self.fault_from(start, problem::BAD_DIRECTIVE)),
        }
    }
}
