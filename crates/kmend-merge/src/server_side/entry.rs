//! One entry of `managedFields`.

use std::fmt;

use kmend_manifest::write_json_string;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::fields::FieldSet;
use crate::fields::compact::Compact;
use crate::value::quoted;

/// How a manager wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Operation {
    /// By server-side apply.
    Apply,
    /// By any other write.
    Update,
}

/// A writer of fields. It displays as in a conflict: `"kubectl-edit" using apps/v1`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manager {
    /// The name that it gave as `fieldManager`.
    pub name: String,
    /// How it wrote.
    pub operation: Operation,
    /// The version in which it wrote, and in which its fields are named.
    pub api_version: String,
    /// The subresource that it wrote through, or empty.
    pub subresource: String,
}

impl Manager {
    /// What tells managers apart. An applier stays itself when it moves to another version; an updater does not.
    pub(super) fn identity(&self) -> (&str, Operation, &str, &str) {
        let version = if self.operation == Operation::Update { &self.api_version } else { "" };
        (&self.name, self.operation, version, &self.subresource)
    }

    pub(super) fn is(&self, other: &Manager) -> bool {
        self.identity() == other.identity()
    }

    /// The order of a conflict's message, and of updaters that are equally old. The server compares JSON texts, in
    /// which a name ends with a quote and an empty subresource is left out.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let (name, operation, version, subresource) = self.identity();
        (
            name.is_empty(),
            format!("{name}\""),
            operation,
            version.to_owned(),
            subresource.is_empty(),
            subresource.to_owned(),
        )
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoted(&self.name))?;
        if !self.subresource.is_empty() {
            write!(f, " with subresource {}", quoted(&self.subresource))?;
        }
        match self.operation {
            Operation::Apply => Ok(()),
            Operation::Update => write!(f, " using {}", self.api_version),
        }
    }
}

/// The fields that one manager owns.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Written")]
#[non_exhaustive]
pub struct Entry {
    /// Whose they are.
    pub manager: Manager,
    /// When it last changed the object, in RFC 3339. `None` for an applier that has only agreed with what was there.
    pub time: Option<String>,
    /// Its fields.
    pub fields: FieldSet,
}

const FIELDS_TYPE: &str = "FieldsV1";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    manager: Option<String>,
    operation: Operation,
    api_version: String,
    time: Option<String>,
    fields_type: String,
    fields_v1: Option<FieldSet>,
    subresource: Option<String>,
}

impl TryFrom<Written> for Entry {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Entry, &'static str> {
        let Written { manager, operation, api_version, time, fields_type, fields_v1, subresource } = written;
        if api_version.is_empty() {
            return Err("apiVersion is empty");
        }
        if fields_type != FIELDS_TYPE {
            return Err("fieldsType is not FieldsV1");
        }
        let (name, subresource) = (manager.unwrap_or_default(), subresource.unwrap_or_default());
        let manager = Manager { name, operation, api_version, subresource };
        Ok(Entry { manager, time, fields: fields_v1.unwrap_or_default() })
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Entry { manager, time, fields } = self;
        let mut entry = serializer.serialize_struct("Entry", 7)?;
        entry.serialize_field("apiVersion", &manager.api_version)?;
        entry.serialize_field("fieldsType", FIELDS_TYPE)?;
        entry.serialize_field("fieldsV1", fields)?;
        if !manager.name.is_empty() {
            entry.serialize_field("manager", &manager.name)?;
        }
        entry.serialize_field("operation", &manager.operation)?;
        if !manager.subresource.is_empty() {
            entry.serialize_field("subresource", &manager.subresource)?;
        }
        if let Some(time) = time {
            entry.serialize_field("time", time)?;
        }
        entry.end()
    }
}

impl Entry {
    pub(super) fn write_compact(&self, out: &mut Vec<u8>) {
        let Entry { manager, time, fields } = self;
        out.extend_from_slice(br#"{"apiVersion":"#);
        write_json_string(out, &manager.api_version);
        out.extend_from_slice(br#","fieldsType":"FieldsV1","fieldsV1":"#);
        fields.write_compact(out);
        let operation = if manager.operation == Operation::Apply { "Apply" } else { "Update" };
        let given = |text: &&str| !text.is_empty();
        for (key, text) in [
            (r#","manager":"#, Some(manager.name.as_str()).filter(given)),
            (r#","operation":"#, Some(operation)),
            (r#","subresource":"#, Some(manager.subresource.as_str()).filter(given)),
            (r#","time":"#, time.as_deref()),
        ] {
            if let Some(text) = text {
                out.extend_from_slice(key.as_bytes());
                write_json_string(out, text);
            }
        }
        out.push(b'}');
    }

    pub(super) fn read_compact(text: &mut Compact) -> Option<Entry> {
        let optional = |text: &mut Compact, key| match text.take(key) {
            Some(()) => text.string().map(|found| Some(found.into_owned())),
            None => Some(None),
        };
        let api_version = optional(text, r#"{"apiVersion":"#)?.filter(|version| !version.is_empty())?;
        text.take(r#","fieldsType":"FieldsV1","fieldsV1":"#)?;
        let (fields, name) = (text.set()?, optional(text, r#","manager":"#)?.unwrap_or_default());
        let operation = match text.take(r#","operation":"Apply""#) {
            Some(()) => Operation::Apply,
            None => text.take(r#","operation":"Update""#).map(|()| Operation::Update)?,
        };
        let subresource = optional(text, r#","subresource":"#)?.unwrap_or_default();
        let time = optional(text, r#","time":"#)?;
        text.take("}").map(|()| Entry { manager: Manager { name, operation, api_version, subresource }, time, fields })
    }
}
