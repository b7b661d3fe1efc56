//! A stored object: JSON text, laid out so that answers can be spliced from it without parsing.

use bytes::Bytes;
use kmend_merge::server_side::Managers;
use kmend_merge::tree::{Value, parse_first, write_entry};
use serde::Deserialize;

use super::{Result, StoreError};
use crate::object::Read;

const METADATA: &[u8] = b"\"metadata\":{";
/// The text of most objects is written in so many bytes.
const ROOM: usize = 8192;

/// An object that has no revision yet. Two drafts are equal exactly if storing one over the other changes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Draft {
    /// `{"kind":…,"apiVersion":…,"metadata":{…},…}`, without `resourceVersion` and `managedFields`.
    pub(crate) object: Bytes,
    /// The `managedFields` list; empty if there is none.
    pub(crate) managers: Bytes,
    /// What the real server would store differently and show the same. Nearly always empty.
    pub(crate) spelling: Box<str>,
}

/// One version of an object.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) revision: u64,
    pub(crate) content: Draft,
}

/// What a written object says of its type.
#[derive(Clone, Copy)]
pub(crate) enum Header<'a> {
    /// Nothing, as the items of a built-in kind's list.
    None,
    Of {
        api_version: &'a str,
        kind: &'a str,
    },
}

impl Draft {
    pub(crate) fn new(object: &Value, managers: Bytes) -> Draft {
        let mut json = Vec::with_capacity(ROOM);
        Header::Of { api_version: object["apiVersion"].text(), kind: object["kind"].text() }.open(&mut json);
        json.extend_from_slice(METADATA);
        write_entries(&mut json, &object["metadata"], &["managedFields", "resourceVersion"]);
        json.push(b'}');
        write_entries(&mut json, object, &["apiVersion", "kind", "metadata"]);
        json.push(b'}');
        Draft { object: Bytes::copy_from_slice(&json), managers, spelling: Box::default() }
    }

    /// An object with these `managedFields`.
    pub(crate) fn owned_by(object: &Value, managers: &Managers) -> Draft {
        if managers.is_empty() {
            return Draft::new(object, Bytes::new());
        }
        let mut json = Vec::with_capacity(ROOM);
        managers.write_compact(&mut json);
        Draft::new(object, Bytes::copy_from_slice(&json))
    }

    pub(crate) fn at(self, revision: u64) -> Record {
        Record { revision, content: self }
    }

    pub(crate) fn len(&self) -> usize {
        self.object.len() + self.managers.len()
    }
}

fn write_entries(json: &mut Vec<u8>, object: &Value, left_out: &[&str]) {
    for (name, value) in object.entries().filter(|(name, _)| !left_out.iter().any(|text| *name == text)) {
        if json.last() != Some(&b'{') {
            json.push(b',');
        }
        write_entry(json, name, value);
    }
}

fn write_string(json: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(json, text).expect("writing to memory cannot fail");
}

impl Header<'_> {
    /// Opens an object, up to where its `metadata` goes.
    pub(crate) fn open(self, json: &mut Vec<u8>) {
        json.push(b'{');
        if let Header::Of { api_version, kind } = self {
            json.extend_from_slice(b"\"kind\":");
            write_string(json, kind);
            json.extend_from_slice(b",\"apiVersion\":");
            write_string(json, api_version);
            json.push(b',');
        }
    }
}

impl Record {
    /// The object without its `managedFields`.
    pub(crate) fn object(&self) -> Result<Value> {
        let mut object = tree(&self.content.object)?;
        if let Some(metadata) = object.get_mut("metadata") {
            self.add_version(metadata);
        }
        Ok(object)
    }

    /// The object with its `managedFields`.
    pub(crate) fn whole(&self) -> Result<Value> {
        let mut object = self.object()?;
        if let Some(managers) = self.managers()? {
            object["metadata"]["managedFields"] = managers;
        }
        Ok(object)
    }

    /// The `metadata` alone, without `managedFields`. The rest of the object is not read.
    pub(crate) fn metadata(&self) -> Result<Value> {
        let mut metadata = tree(&self.content.object[self.metadata_start() - 1..])?;
        self.add_version(&mut metadata);
        Ok(metadata)
    }

    /// Who owns what.
    pub(crate) fn owners(&self) -> Result<Managers> {
        let compact = str::from_utf8(&self.content.managers).ok().and_then(Managers::read_compact);
        let listed = || (!self.content.managers.is_empty()).then(|| parse(&self.content.managers)).transpose();
        compact.map_or_else(|| Ok(listed()?.unwrap_or_default()), Ok)
    }

    pub(crate) fn managers(&self) -> Result<Option<Value>> {
        (!self.content.managers.is_empty()).then(|| tree(&self.content.managers)).transpose()
    }

    /// Writes the whole object.
    pub(crate) fn write(&self, json: &mut Vec<u8>, header: Header) {
        let rest = &self.content.object[self.metadata_start()..];
        json.reserve(self.content.len() + 128);
        header.open(json);
        json.extend_from_slice(METADATA);
        if self.revision != 0 {
            json.extend_from_slice(format!("\"resourceVersion\":\"{}\",", self.revision).as_bytes());
        }
        if !self.content.managers.is_empty() {
            json.extend_from_slice(b"\"managedFields\":");
            json.extend_from_slice(&self.content.managers);
            json.push(b',');
        }
        if rest.first() == Some(&b'}') && json.last() == Some(&b',') {
            json.pop();
        }
        json.extend_from_slice(rest);
    }

    /// Whether the object's text holds `word`: a quick way to rule out a field before parsing.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        memchr::memmem::find(&self.content.object, word.as_bytes()).is_some()
    }

    pub(super) fn owner_uids(&self) -> Result<Vec<String>> {
        if !self.mentions("\"ownerReferences\":") {
            return Ok(Vec::new());
        }
        let metadata = self.metadata()?;
        Ok(metadata["ownerReferences"].items().iter().map(|owner| owner["uid"].text().to_owned()).collect())
    }

    /// An object that is made in a dry run has revision 0, and no resource version.
    fn add_version(&self, metadata: &mut Value) {
        if let Some(metadata) = metadata.as_object_mut().filter(|_| self.revision != 0) {
            metadata.insert("resourceVersion", self.revision.to_string().into());
        }
    }

    fn metadata_start(&self) -> usize {
        let found = self.content.object.windows(METADATA.len()).position(|window| window == METADATA);
        found.map_or(1, |at| at + METADATA.len())
    }
}

/// Reads the first JSON value in `json`. Our own reader is the quicker, but defaults may have made the object deeper
/// than a body may be.
fn tree(json: &[u8]) -> Result<Value> {
    str::from_utf8(json).ok().and_then(|text| parse_first(text).ok()).map_or_else(|| parse(json), Ok)
}

/// The same, of any type and depth. Its depth was bounded when it was stored.
fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    let unreadable = |cause: &dyn std::fmt::Display| StoreError::Unreadable(cause.to_string());
    let mut reader = serde_json::Deserializer::from_str(str::from_utf8(json).map_err(|error| unreadable(&error))?);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|error| unreadable(&error))
}
