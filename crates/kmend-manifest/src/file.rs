//! A file of manifests, cut into documents as kubectl cuts it.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use crate::document::Document;
use crate::encoding::decode;
use crate::error::{Error, ErrorKind};
use crate::json::read::{Numbers, Reader};
use crate::node::{Excerpt, Syntax};
use crate::parallel;
use crate::position::Source;
use crate::yaml::build::{Builder, MAX_EXPANSION};
use crate::yaml::parser;

/// kubectl looks this far into a file for the `{` that means JSON.
const JSON_WINDOW: usize = 4096;
/// So many YAML documents are parsed together. An error ends the file, and wastes the work on those after it.
const AT_ONCE: usize = 1024;

/// Reads a file as kubectl does: YAML documents between `---` lines, or JSON objects one after another.
///
/// Empty and null documents are left out. As with kubectl, the first error ends the file, so it is always last.
/// Whether a document is an object, or a `List` of them, is for the caller to see. A file of many documents is read on
/// several threads.
///
/// ```
/// let documents = kmend_manifest::read(b"a: 1\n---\n# nothing\n---\nb: [\n---\nc: 3\n");
/// assert_eq!(documents.len(), 2);
/// assert_eq!(documents[0].as_ref().unwrap().value()["a"], 1);
/// assert_eq!(documents[1].as_ref().unwrap_err().to_string(), "5:4: this bracket is never closed");
/// ```
pub fn read(bytes: &[u8]) -> Vec<Result<Document, Error>> {
    read_until(bytes, Result::is_err)
}

/// Like [`read`], but goes on to the YAML documents after one that cannot be read.
///
/// ```
/// let documents = kmend_manifest::read_past_errors(b"a: [\n---\nb: 2\n");
/// assert!(documents[0].is_err() && documents[1].is_ok());
/// ```
pub fn read_past_errors(bytes: &[u8]) -> Vec<Result<Document, Error>> {
    read_until(bytes, |_| false)
}

type Outcome = Result<Document, Error>;

fn read_until(bytes: &[u8], is_last: fn(&Outcome) -> bool) -> Vec<Outcome> {
    let mut text = match decode(bytes) {
        Ok(text) => text.into_owned(),
        Err(error) => return vec![Err(error)],
    };
    if !text.ends_with('\n') {
        text.push('\n');
    }
    // Each document has its own limit, but many of them must not add up to all the memory there is.
    let allowance = 4 * MAX_EXPANSION + 16 * text.len();
    let mut file = File { source: Arc::new(Source::new(text)), at: 0, allowance, outcomes: Vec::new() };
    if file.read_json() {
        while file.at < file.source.text.len() && !file.outcomes.last().is_some_and(is_last) {
            file.read_yaml(is_last);
        }
    }
    file.outcomes
}

struct File {
    source: Arc<Source>,
    at: usize,
    /// How many bytes aliases may still add.
    allowance: usize,
    outcomes: Vec<Outcome>,
}

impl File {
    /// Reads as much JSON as the file starts with. Gives whether YAML may follow (case yaml/json-input).
    fn read_json(&mut self) -> bool {
        let source = Arc::clone(&self.source);
        let content = source.text.trim_start();
        if !content.starts_with('{') || source.text.len() - content.len() >= JSON_WINDOW {
            return true;
        }
        let mut reader = Reader::new(&source.text, Numbers::Resent);
        let mut count = 0;
        let error = loop {
            if reader.next_byte().is_none() {
                return false;
            }
            let start = reader.at;
            match reader.value::<Value>(0) {
                Ok(value) if value.is_null() => {}
                Ok(value) => {
                    let intact = std::mem::take(&mut reader.duplicates).len() == 0;
                    self.outcomes.push(Ok(Document::new(value, self.excerpt(start..reader.at, Syntax::Json), intact)));
                }
                Err(error) => break error,
            }
            (self.at, count) = (reader.at, count + 1);
        };
        if count > 1 || error.kind() != ErrorKind::Syntax {
            self.outcomes.push(Err(error));
            return false;
        }
        let rest = &source.text[self.at..];
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        self.at = source.text.len() - rest.strip_prefix('\n').unwrap_or(rest).len();
        // Of two complaints, the one from the parser that got further is likelier to be the true one.
        let further = |yaml: Error| if yaml.position() > error.position() { yaml } else { error };
        let outcome = self.cut().and_then(|range| self.document(range, None)).map_err(further).transpose();
        self.outcomes.extend(outcome);
        true
    }

    /// Reads the next few YAML documents, on several threads if there are enough of them.
    fn read_yaml(&mut self, is_last: fn(&Outcome) -> bool) {
        let mut ranges = Vec::new();
        while self.at < self.source.text.len() && ranges.len() < AT_ONCE && !matches!(ranges.last(), Some(Err(_))) {
            ranges.push(self.cut());
        }
        let threads = Some(ranges.len() / parallel::LEAST_SHARE).filter(|worth| *worth > 1);
        // What aliases may add depends on the documents before, so one that has any fails here and is read in its turn.
        let unaliased = |range: &Result<Range<usize>, _>| parse(&self.source.text[range.clone().ok()?], &mut 0).ok();
        let early =
            threads.map(|worth| parallel::map(ranges.iter().collect(), worth.min(parallel::cores()), unaliased));
        let mut early = early.into_iter().flatten();
        for range in ranges {
            let outcome = range.and_then(|range| self.document(range, early.next().flatten())).transpose();
            self.outcomes.extend(outcome);
            if self.outcomes.last().is_some_and(is_last) {
                break;
            }
        }
    }

    /// The document in this range, which may have been parsed already.
    fn document(&mut self, range: Range<usize>, parsed: Option<(Value, bool)>) -> Result<Option<Document>, Error> {
        let parsed = parsed.map_or_else(|| parse(&self.source.text[range.clone()], &mut self.allowance), Ok);
        let (value, intact) = parsed.map_err(|error| error.within(&self.source, range.start))?;
        Ok((!value.is_null()).then(|| Document::new(value, self.excerpt(range, Syntax::Yaml), intact)))
    }

    /// Finds the next document, and passes the separator after it. One on its very first line is part of it.
    fn cut(&mut self) -> Result<Range<usize>, Error> {
        let (text, start) = (&self.source.text, self.at);
        let dashes = memchr::memmem::find_iter(&text.as_bytes()[start..], "---").map(|at| start + at);
        for line_start in dashes.filter(|at| *at == start || text.as_bytes()[at - 1] == b'\n') {
            let line = text[line_start..].split_inclusive('\n').next().unwrap_or_default();
            self.at = line_start + line.len();
            let after = line["---".len()..].trim();
            if !after.is_empty() && !after.starts_with('#') {
                return Err(bad_separator(line, after).within(&self.source, line_start));
            }
            if line_start > start {
                return Ok(start..line_start);
            }
        }
        self.at = text.len();
        Ok(start..self.at)
    }

    fn excerpt(&self, range: Range<usize>, syntax: Syntax) -> Excerpt {
        Excerpt::new(Arc::clone(&self.source), range, syntax)
    }
}

/// A YAML document's value, and whether that has all of the text. What its aliases add is taken from `allowance`.
fn parse(text: &str, allowance: &mut usize) -> Result<(Value, bool), Error> {
    let tree = parser::parse(text)?;
    let mut builder = Builder::new(text, &tree);
    let granted = MAX_EXPANSION.min(*allowance);
    builder.allowance = granted;
    let value = builder.build();
    *allowance -= granted - builder.allowance;
    Ok((value?, !builder.altered_keys && tree.unread.is_none()))
}

fn bad_separator(line: &str, after: &str) -> Error {
    let hint = if after.starts_with('-') {
        "write exactly three dashes; if the line is part of a value, indent it"
    } else {
        "start the document on the next line"
    };
    Error::new(
        ErrorKind::Syntax,
        line,
        0,
        "a line that starts with `---` ends a document, and only a comment may follow",
    )
    .with_hint(hint)
    .with_wire(format!("invalid Yaml document separator: {after}"))
}
