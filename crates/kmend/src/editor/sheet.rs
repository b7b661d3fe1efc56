//! The temporary file that the editor is given.

use std::sync::Arc;
use std::{fs, io};

use kmend_client::{Error, Source};
use serde_json::Value;
use tempfile::TempPath;

use super::program;
use crate::prose::printable;

const GREETING: &str = "\
# Change what is below, then save and close. Comments are dropped.
# To call the edit off, empty the file or leave it as it is.
# If a change is refused, the file opens again with the reason on top.
#
";

/// Ends the reasons that are put on top of a refused text.
const RULE: &str = "# ------\n";

/// A text under edit. Its file is removed in the end, unless it is [kept](Sheet::keep).
pub(super) struct Sheet {
    path: TempPath,
    /// The text as it was last saved, without the reasons on top.
    text: String,
    /// How many lines the reasons took then.
    reason_lines: usize,
    is_changed: bool,
    crlf: bool,
}

impl Sheet {
    pub(super) fn new(object: &Value, as_json: bool, crlf: bool) -> Result<Sheet, Error> {
        let (suffix, text) = match as_json {
            true => (".json", kmend_manifest::to_json_pretty(object)),
            false => (".yaml", format!("{GREETING}{}", kmend_manifest::to_yaml(object))),
        };
        let file = tempfile::Builder::new().prefix("kmend-edit-").suffix(suffix).tempfile().map_err(trouble)?;
        Ok(Sheet { path: file.into_temp_path(), text, reason_lines: 0, is_changed: false, crlf })
    }

    /// Opens the editor with the faults on top. Gives what was saved, and whether it is more than new comments.
    pub(super) fn open(&mut self, faults: &[Error]) -> Result<(Arc<Source>, bool), Error> {
        let shown = self.reasons(faults) + &self.text;
        fs::write(&self.path, if self.crlf { shown.replace('\n', "\r\n") } else { shown }).map_err(trouble)?;
        let ran = program::run(&self.path);
        let saved = Source::read(&self.path)?;
        let Ok(text) = saved.text().map(|text| text.replace("\r\n", "\n")) else {
            self.is_changed = true;
            return Err(Error::new("the editor saved something that is not text"));
        };
        let reasons = text.split_once(RULE).filter(|(above, _)| above.lines().all(|line| line.starts_with('#')));
        let (reason_lines, body) = reasons.map_or((0, &text[..]), |(above, below)| (above.lines().count() + 1, below));
        let is_changed = !content(body).eq(content(&self.text));
        (self.text, self.reason_lines) = (body.to_owned(), reason_lines);
        self.is_changed |= is_changed;
        ran.map(|()| (saved, is_changed))
    }

    /// Keeps the file if it holds the user's work, and says so in `error`.
    pub(super) fn keep(mut self, error: Error) -> Error {
        self.path.disable_cleanup(self.is_changed);
        if self.is_changed { error.with_note(format!("your text is kept in {}", self.path.display())) } else { error }
    }

    /// The faults as comments, with the numbers that their lines have once these are on top.
    fn reasons(&self, faults: &[Error]) -> String {
        if faults.is_empty() {
            return String::new();
        }
        let comments = |above: usize| {
            let mut said = String::new();
            for fault in faults {
                said += &format!("error: {}\n", fault.message());
                for place in fault.places() {
                    let line = (place.line + above).saturating_sub(self.reason_lines);
                    said += &format!("  line {line}, column {}: {}\n", place.column, place.label);
                }
                said.extend(fault.notes().iter().chain(fault.hints()).map(|more| format!("  {more}\n")));
            }
            let said = printable(&said);
            said.lines().map(|line| format!("# {}\n", line.trim_end_matches([' ', ':']))).collect::<String>() + RULE
        };
        comments(comments(0).lines().count())
    }
}

fn content(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
}

fn trouble(cause: io::Error) -> Error {
    Error::new(format!("cannot write the file to edit: {cause}"))
}
