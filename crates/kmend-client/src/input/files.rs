//! Reading files and folders, and the documents in them.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde_json::Value;

use crate::error::Error;
use crate::secret::mask_url;
use crate::source::{Origin, Source};

pub(crate) const END_THE_LINES: &str = "end the lines with LF or CRLF: kubectl does not see a `---` after a bare CR";

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

impl Source {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Arc<Source>, Error> {
        let bytes = fs::read(path).map_err(|cause| unreadable(path, &cause))?;
        Ok(Source::new(path.to_string_lossy(), bytes))
    }

    /// Reads a file, a folder's `.json`, `.yaml` and `.yml` files in order of name, or what a pattern such as `*.yml` finds.
    /// A path that leads nowhere is an error; a file that cannot be read is one in its place.
    pub fn find(path: &Path, recursive: bool) -> Result<Vec<Result<Arc<Source>, Error>>, Error> {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => Source::find_within(path, recursive),
            Ok(_) => Ok(vec![Source::read(path)]),
            Err(cause) => {
                let matches = path.to_str().and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten();
                let matches = matches.flatten().filter(|found| found.exists());
                let found = matches.map(|found| Source::find(&found, recursive)).collect::<Result<Vec<_>, _>>()?;
                if found.is_empty() { Err(unreadable(path, &cause)) } else { Ok(found.concat()) }
            }
        }
    }

    /// The error for a folder in which [`Source::find`] finds nothing.
    pub fn none_in(folder: &Path, recursive: bool) -> Error {
        let error = Error::new(format!("there is no .json, .yaml or .yml file in {folder:?}"));
        if recursive { error } else { error.with_hint("-R also reads the folders within it") }
    }

    fn find_within(path: &Path, recursive: bool) -> Result<Vec<Result<Arc<Source>, Error>>, Error> {
        let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|cause| unreadable(path, &cause))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut found = Vec::new();
        for entry in entries {
            // A link to a folder is not followed, so there are no cycles.
            if entry.file_type().is_ok_and(|ty| ty.is_dir()) {
                found.extend(if recursive { Source::find_within(&entry.path(), true)? } else { Vec::new() });
            } else if EXTENSIONS.iter().any(|end| entry.file_name().as_encoded_bytes().ends_with(end.as_bytes())) {
                found.push(Source::read(&entry.path()));
            }
        }
        Ok(found)
    }

    /// Its content as text, from UTF-8 or UTF-16 and without a byte order mark.
    pub fn text(self: &Arc<Self>) -> Result<Cow<'_, str>, Error> {
        kmend_manifest::decode(self.bytes()).map_err(|fault| self.error(&fault))
    }

    /// Its documents, whatever they hold.
    pub(crate) fn documents(self: &Arc<Self>) -> impl Iterator<Item = Result<(Value, Origin), Error>> {
        kmend_manifest::read(self.bytes()).into_iter().map(|document| {
            let (value, written) = document.map_err(|fault| self.error(&fault))?.into_parts();
            Ok((value, Origin { source: Arc::clone(self), written }))
        })
    }

    /// A fault in this file's text, as an error that points at it.
    pub(crate) fn error(self: &Arc<Self>, fault: &kmend_manifest::Error) -> Error {
        let error = Error::new(fault.cause()).with_place(self.place(fault.position()));
        fault.hint().into_iter().fold(error, Error::with_hint)
    }
}

pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let written = path.to_string_lossy();
    let shown = mask_url(&written);
    let error = Error::new(match cause.kind() {
        io::ErrorKind::NotFound => format!("the path {shown:?} does not exist"),
        _ => format!("cannot read {shown:?}: {cause}"),
    });
    if written.contains("://") {
        error.with_hint("a URL goes after -f, and begins with http:// or https://")
    } else {
        error
    }
}
