//! Files, and places in them.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fmt, fs, io};

use kmend_manifest::{Node, Position};
use serde_json::Value;

use crate::error::{Error, Place};

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

/// A file's name and content.
pub struct Source {
    name: String,
    bytes: Vec<u8>,
    /// Its lines, once an error has asked for one. Those of Secrets are left out.
    quotable: OnceLock<Vec<Option<String>>>,
}

/// Where an object was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin {
    /// The file.
    pub source: Arc<Source>,
    /// The object's text within it.
    pub written: kmend_manifest::Origin,
}

impl Source {
    /// A file that is already in memory.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), bytes: bytes.into(), quotable: OnceLock::new() })
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Arc<Source>, Error> {
        let bytes = fs::read(path).map_err(|cause| unreadable(path, &cause))?;
        Ok(Source::new(path.to_string_lossy(), bytes))
    }

    /// Reads a file, or a folder's `.json`, `.yaml` and `.yml` files in order of name.
    /// A path that leads nowhere is an error; a file that cannot be read is one in its place.
    pub fn find(path: &Path, recursive: bool) -> Result<Vec<Result<Arc<Source>, Error>>, Error> {
        if !fs::metadata(path).map_err(|cause| unreadable(path, &cause))?.is_dir() {
            return Ok(vec![Source::read(path)]);
        }
        let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|cause| unreadable(path, &cause))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut found = Vec::new();
        for entry in entries {
            // A link to a folder is not followed, so there are no cycles.
            if entry.file_type().is_ok_and(|ty| ty.is_dir()) {
                found.extend(if recursive { Source::find(&entry.path(), true)? } else { Vec::new() });
            } else if EXTENSIONS.iter().any(|end| entry.file_name().as_encoded_bytes().ends_with(end.as_bytes())) {
                found.push(Source::read(&entry.path()));
            }
        }
        Ok(found)
    }

    /// Its name, as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn quotable_line(&self, number: usize) -> Option<&str> {
        let lines = self.quotable.get_or_init(|| {
            let text = kmend_manifest::decode(&self.bytes).unwrap_or_default();
            let lines: Vec<&str> = text.lines().collect();
            let documents = lines.split_inclusive(|line| line.starts_with("---"));
            let quoted = documents.flat_map(|document| {
                let is_secret = document.iter().any(|line| tells_of_a_secret(line));
                document.iter().map(move |&line| (!is_secret).then(|| line.to_owned()))
            });
            quoted.collect()
        });
        lines.get(number.checked_sub(1)?)?.as_deref()
    }

    /// Its documents, whatever they hold.
    pub(crate) fn documents(self: &Arc<Self>) -> impl Iterator<Item = Result<(Value, Origin), Error>> {
        kmend_manifest::read(&self.bytes).into_iter().map(|document| {
            let (value, written) = document.map_err(|fault| self.error(&fault))?.into_parts();
            Ok((value, Origin { source: Arc::clone(self), written }))
        })
    }

    /// A fault in this file's text, as an error that points at it.
    pub fn error(self: &Arc<Self>, fault: &kmend_manifest::Error) -> Error {
        let error = Error::new(fault.cause()).with_place(self.place(fault.position()));
        fault.hint().into_iter().fold(error, Error::with_hint)
    }

    /// A spot in this file.
    pub fn place(self: &Arc<Self>, position: Position) -> Place {
        Place::new(self, position.line, position.column)
    }
}

/// The content is left out: it may be long, or secret.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}

impl Origin {
    /// The spot of a field such as `spec.containers[0].image`, or of the nearest thing that was written.
    pub fn place_of(&self, field: &str) -> Place {
        self.place(self.written.root().locate(field))
    }

    /// The spot of a node: a scalar's value, or else its key.
    pub fn place(&self, node: Node) -> Place {
        let is_written = node.scalar().is_some() && !node.text().is_empty();
        self.source.place(if is_written { node.span().start } else { node.position() })
    }

    pub(crate) fn item(&self, index: usize) -> Origin {
        Origin { source: Arc::clone(&self.source), written: self.written.item(index) }
    }
}

/// This goes by the text, since a file that cannot be parsed may hold a Secret too.
fn tells_of_a_secret(line: &str) -> bool {
    let is_kind = |(at, _)| line[..at].trim_end_matches([' ', '"', '\'', ':']).ends_with("kind");
    line.contains("stringData") || line.match_indices("Secret").any(is_kind)
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let error = Error::new(match cause.kind() {
        io::ErrorKind::NotFound => format!("the path {path:?} does not exist"),
        _ => format!("cannot read {path:?}: {cause}"),
    });
    let is_url = path.starts_with("http:") || path.starts_with("https:");
    if is_url { error.with_hint("kmend downloads nothing; try curl -fsSL URL | kmend … -f -") } else { error }
}
