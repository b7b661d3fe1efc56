//! A column of a built-in kind, and the row that it reads.

use jiff::Timestamp;
use kmend_merge::tree::{Value, json};

use super::words;
use crate::Describe;
use crate::object::Read;

pub(super) const NAME: Column = Column::new("Name", "The object's name.", |row| row.text("metadata.name").into())
    .formatted("name")
    .documented_by("name");

pub(super) const AGE: Column =
    Column::new("Age", "How long ago the object was created.", |row| row.since("metadata.creationTimestamp").into())
        .documented_by("creationTimestamp");

pub(super) const CREATED_AT: Column =
    Column::new("Created At", "When the object was created.", |row| row.text("metadata.creationTimestamp").into())
        .typed("date")
        .documented_by("creationTimestamp");

/// A heading, and how to fill the cells below it. The declared type need not be that of the cells, and often is not.
pub(super) struct Column {
    name: &'static str,
    ty: &'static str,
    format: &'static str,
    priority: u8,
    description: &'static str,
    /// The field of `metadata` whose description is the column's, where descriptions are at hand.
    metadata_field: Option<&'static str>,
    cell: fn(Row) -> Value,
}

impl Column {
    pub(super) const fn new(name: &'static str, description: &'static str, cell: fn(Row) -> Value) -> Column {
        Column { name, ty: "string", format: "", priority: 0, description, metadata_field: None, cell }
    }

    pub(super) const fn typed(self, ty: &'static str) -> Column {
        Column { ty, ..self }
    }

    /// Shown only by `-o wide`.
    pub(super) const fn wide(self) -> Column {
        Column { priority: 1, ..self }
    }

    /// The format `name` marks the cells before which a client may put the kind.
    pub(super) const fn formatted(self, format: &'static str) -> Column {
        Column { format, ..self }
    }

    /// Has cells, but no definition.
    pub(super) const fn undeclared(self) -> Column {
        Column { name: "", ..self }
    }

    pub(super) const fn filled_by(self, cell: fn(Row) -> Value) -> Column {
        Column { cell, ..self }
    }

    const fn documented_by(self, field: &'static str) -> Column {
        Column { metadata_field: Some(field), ..self }
    }

    pub(super) fn description(&self, describe: Describe) -> &'static str {
        let of_field = |field| describe(kmend_schema::builtin::object_meta().name(), Some(field));
        self.metadata_field.and_then(of_field).unwrap_or(self.description)
    }

    pub(super) fn definition(&self, describe: Describe) -> Option<Value> {
        let Column { name, ty, format, priority, .. } = self;
        let description = self.description(describe);
        (!name.is_empty()).then(
            || json!({"name": name, "type": ty, "format": format, "description": description, "priority": priority}),
        )
    }

    pub(super) fn cell(&self, row: Row) -> Value {
        (self.cell)(row)
    }
}

/// An object at a moment. Paths are dotted, and whatever is absent reads as zero.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) object: &'a Value,
    pub(super) now: Timestamp,
}

impl<'a> Row<'a> {
    pub(super) fn at(self, path: &str) -> &'a Value {
        self.object.at(path)
    }

    pub(super) fn has(self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    pub(super) fn text(self, path: &str) -> &'a str {
        self.at(path).text()
    }

    /// The text at `path`, or `absent` if there is none.
    pub(super) fn text_or(self, path: &str, absent: &'a str) -> &'a str {
        Some(self.text(path)).filter(|text| !text.is_empty()).unwrap_or(absent)
    }

    pub(super) fn int(self, path: &str) -> i64 {
        self.at(path).int()
    }

    pub(super) fn flag(self, path: &str) -> bool {
        self.at(path).flag()
    }

    pub(super) fn items(self, path: &str) -> &'a [Value] {
        self.at(path).items()
    }

    /// How long ago the time at `path` was.
    pub(super) fn since(self, path: &str) -> String {
        words::since(self.at(path), self.now)
    }

    pub(super) fn is_deleted(self) -> bool {
        self.has("metadata.deletionTimestamp")
    }

    /// The first of `status.conditions` with this type, or null.
    pub(super) fn condition(self, ty: &str) -> &'a Value {
        self.items("status.conditions").iter().find(|condition| condition["type"] == ty).unwrap_or(&Value::Null)
    }

    pub(super) fn holds(self, condition: &str) -> bool {
        self.condition(condition)["status"] == "True"
    }
}
