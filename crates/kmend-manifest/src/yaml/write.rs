//! YAML out, byte for byte as kubectl writes it.

use std::fmt::Write;

use serde_json::{Map, Number, Value};

use super::order;
use super::quoting::{is_break, is_printable, style_for};
use super::scalar::ESCAPES;
use super::typing::Typed;
use crate::number::{json_float, short_float};
use crate::tree::Style;

/// A long string breaks at its first lone space beyond this column.
const WIDTH: usize = 80;
/// A key of more bytes than this is written after a `?`.
const LONGEST_PLAIN_KEY: usize = 128;

/// Writes one document as `kubectl get -o yaml` does. It ends with a line feed.
///
/// ```
/// let value = serde_json::json!({"node10": "no", "node9": ["a\nb\n"]});
/// assert_eq!(kmend_manifest::to_yaml(&value), "node9:\n- |\n  a\n  b\nnode10: \"no\"\n");
/// ```
pub fn to_yaml(value: &Value) -> String {
    let mut page = Page { out: String::new(), column: 0 };
    page.node(value, 0, 2);
    page.new_line(0);
    page.out
}

struct Page {
    out: String,
    /// How many characters the current line has.
    column: usize,
}

impl Page {
    /// Writes a value from here on. A list's or map's later lines start in `indent`, a string's in `continuation`.
    fn node(&mut self, value: &Value, indent: usize, continuation: usize) {
        match value {
            Value::Null => self.put("null"),
            Value::Bool(truth) => self.put(if *truth { "true" } else { "false" }),
            Value::Number(number) => self.put(&spell(number)),
            Value::String(text) => self.string(text, Some(continuation)),
            Value::Array(items) if items.is_empty() => self.put("[]"),
            Value::Object(map) if map.is_empty() => self.put("{}"),
            Value::Array(items) => self.list(items, indent),
            Value::Object(map) => self.map(map, indent),
        }
    }

    fn list(&mut self, items: &[Value], indent: usize) {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.new_line(indent);
            }
            self.put("- ");
            self.node(item, indent + 2, indent + 2);
        }
    }

    fn map(&mut self, map: &Map<String, Value>, indent: usize) {
        let mut entries: Vec<(&str, &Value)> = map.iter().map(|(key, value)| (key.as_str(), value)).collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        order::sort(&mut entries);
        for (index, (key, value)) in entries.into_iter().enumerate() {
            if index > 0 {
                self.new_line(indent);
            }
            let mut inner = indent + 2;
            if key.len() > LONGEST_PLAIN_KEY || key.contains(is_break) {
                self.put("? ");
                self.string(key, Some(inner));
                self.new_line(indent);
                self.put(": ");
            } else {
                self.string(key, None);
                self.put(":");
                match value {
                    Value::Object(map) if !map.is_empty() => self.new_line(inner),
                    Value::Array(items) if !items.is_empty() => {
                        inner = indent;
                        self.new_line(inner);
                    }
                    _ => self.put(" "),
                }
            }
            self.node(value, inner, indent + 2);
        }
    }

    /// Writes a string whose later lines start in `indent`. With none, it stays on one line.
    fn string(&mut self, text: &str, indent: Option<usize>) {
        match style_for(text) {
            Style::Plain if indent.is_none() || self.column + text.len() <= WIDTH => self.put(text),
            Style::Plain => self.folded(text, indent),
            Style::SingleQuoted => {
                self.put("'");
                self.folded(&text.replace('\'', "''"), indent);
                self.put("'");
            }
            Style::Literal => self.literal(text, indent.unwrap_or_default()),
            _ => self.double_quoted(text, indent),
        }
    }

    /// Whether the space at `at` becomes a line break.
    fn folds(&self, text: &str, at: usize) -> bool {
        self.column > WIDTH && at > 0 && at + 1 < text.len() && text.as_bytes()[at - 1] != b' '
    }

    fn folded(&mut self, text: &str, indent: Option<usize>) {
        for (at, character) in text.char_indices() {
            match indent {
                Some(indent) if character == ' ' && self.folds(text, at) && !text[at + 1..].starts_with(' ') => {
                    self.new_line(indent);
                }
                _ => self.put_in_lines(character, indent.filter(|_| at > 0).unwrap_or_default()),
            }
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put(if text.starts_with(|c| c == ' ' || is_break(c)) { "|2" } else { "|" });
        self.put(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        self.new_line(0);
        for line in text.split_inclusive('\n') {
            let (words, end) = line.split_at(line.strip_suffix('\n').unwrap_or(line).len());
            // In a literal, every other break is beyond ASCII.
            let rest = if words.is_ascii() && !words.is_empty() {
                self.new_line(indent);
                self.put(words);
                end
            } else {
                line
            };
            rest.chars().for_each(|character| self.put_in_lines(character, indent));
        }
    }

    fn double_quoted(&mut self, text: &str, indent: Option<usize>) {
        // After a leading byte order mark, kubectl escapes every character (case yaml/output-rare-characters).
        let escape_all = text.starts_with('\u{FEFF}');
        self.put("\"");
        for (at, character) in text.char_indices() {
            if escape_all || !is_printable(character) || is_break(character) || matches!(character, '"' | '\\') {
                self.escape(character);
            } else if let Some(indent) = indent.filter(|_| character == ' ' && self.folds(text, at)) {
                self.new_line(indent);
                self.put(if text[at + 1..].starts_with(' ') { "\\" } else { "" });
            } else {
                self.put_in_lines(character, 0);
            }
        }
        self.put("\"");
    }

    fn escape(&mut self, character: char) {
        let before = self.out.len();
        // Writing to a string cannot fail.
        let _ = match (ESCAPES.iter().find(|(_, known)| *known == character), u32::from(character)) {
            (Some((letter, _)), _) => write!(self.out, "\\{letter}"),
            (None, code @ ..=0xFF) => write!(self.out, "\\x{code:02X}"),
            (None, code @ ..=0xFFFF) => write!(self.out, "\\u{code:04X}"),
            (None, code) => write!(self.out, "\\U{code:08X}"),
        };
        self.column += self.out.len() - before;
    }

    fn put(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }

    /// Writes a character that may be a line break, or may be the first on its line.
    fn put_in_lines(&mut self, character: char, indent: usize) {
        if is_break(character) {
            self.column = 0;
        } else {
            if self.column == 0 {
                self.new_line(indent);
            }
            self.column += 1;
        }
        self.out.push(character);
    }

    /// Ends the line, unless it is empty, and indents the next.
    fn new_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }
}

/// kubectl writes a number as JSON, reads that as YAML, and writes what it found.
fn spell(number: &Number) -> String {
    let Some(float) = number.as_f64().filter(|_| number.is_f64()) else { return number.to_string() };
    match Typed::guess(&json_float(float)) {
        Typed::Int(int) => int.to_string(),
        Typed::Unsigned(int) => int.to_string(),
        _ => short_float(float),
    }
}
