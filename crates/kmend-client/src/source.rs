//! Files, the objects in them, and where each was written.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use kmend_manifest::{Node, Position};
use serde_json::Value;

use crate::error::{Error, Place};
use crate::item::text;

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

/// A file's name and content.
pub struct Source {
    name: String,
    bytes: Vec<u8>,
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

/// An object as a file has it. It is a map, with a `kind`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Manifest {
    /// The object.
    pub object: Value,
    /// Where it was written.
    pub origin: Origin,
}

impl Source {
    /// A file that is already in memory.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), bytes: bytes.into() })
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

    /// Its objects, with each `List` replaced by its items.
    pub fn manifests(self: &Arc<Self>) -> Vec<Result<Manifest, Error>> {
        let mut manifests = Vec::new();
        for document in self.documents() {
            match document {
                Ok((value, origin)) => flatten(value, origin, &mut manifests),
                Err(error) => manifests.push(Err(error)),
            }
        }
        manifests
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

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let error = Error::new(match cause.kind() {
        io::ErrorKind::NotFound => format!("the path {path:?} does not exist"),
        _ => format!("cannot read {path:?}: {cause}"),
    });
    let is_url = path.starts_with("http:") || path.starts_with("https:");
    if is_url { error.with_hint("kmend downloads nothing; try curl -fsSL URL | kmend … -f -") } else { error }
}

/// Adds an object, or the items of a list. Anything with `items` is a list.
pub(crate) fn flatten(mut object: Value, origin: Origin, into: &mut Vec<Result<Manifest, Error>>) {
    if let Err(error) = check_identity(&object, &origin) {
        return into.push(Err(error));
    }
    let items = match object.get_mut("items") {
        None => return into.push(Ok(Manifest { object, origin })),
        Some(Value::Null) => Vec::new(),
        Some(Value::Array(items)) => std::mem::take(items),
        Some(_) => return into.push(Err(Error::new("`items` must be a list").with_place(origin.place_of("items")))),
    };
    let kind = text(&object["kind"]);
    for (index, mut item) in items.into_iter().enumerate() {
        // The items of a typed list, as a server sends one, do not repeat their type.
        if item.is_object() && text(&item["kind"]).is_empty() && text(&item["apiVersion"]).is_empty() {
            item["kind"] = kind.strip_suffix("List").unwrap_or(kind).into();
            item["apiVersion"] = object["apiVersion"].clone();
        }
        flatten(item, origin.item(index), into);
    }
}

fn check_identity(object: &Value, origin: &Origin) -> Result<(), Error> {
    if !object.is_object() {
        let error = Error::new("this is not a Kubernetes object").with_place(origin.place_of(""));
        return Err(error.with_hint("an object is a map with apiVersion, kind and metadata"));
    }
    match ["kind", "apiVersion"].into_iter().find(|key| text(&object[key]).is_empty()) {
        Some(key) if object[key].is_null() || object[key].is_string() => {
            let error = Error::new(format!("this object has no {key}")).with_place(origin.place_of(key));
            Err(error.with_hint("an object begins with its type, such as `apiVersion: apps/v1` and `kind: Deployment`"))
        }
        Some(key) => Err(Error::new(format!("{key} must be a string")).with_place(origin.place_of(key))),
        None => Ok(()),
    }
}
