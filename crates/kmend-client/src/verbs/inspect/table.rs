//! A cluster's own summary of some objects.

use std::sync::Arc;

use serde_json::Value;

use crate::json::{entries, take_entries, text};
use crate::object::resource::Resource;

/// The columns and rows that a cluster shows for the objects of one resource.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// Whose objects they are.
    pub resource: Arc<Resource>,
    /// The columns.
    pub columns: Vec<Column>,
    /// A row for each object.
    pub rows: Vec<Row>,
}

/// A column of a [`Table`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// Whether only `-o wide` shows it.
    pub is_wide: bool,
    /// Whether its cells are the objects' names.
    pub is_name: bool,
}

/// A row of a [`Table`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// A value for each column.
    pub cells: Vec<Value>,
    /// The object's `metadata` at least.
    pub object: Value,
}

impl Table {
    /// Joins the pages of an answer. A server that makes no tables sends objects, which get a name and a date.
    pub(super) fn of(resource: Arc<Resource>, pages: Vec<Value>) -> Table {
        let mut table = Table { resource, columns: Vec::new(), rows: Vec::new() };
        for mut page in pages {
            if page["kind"] != "Table" {
                table.add_plain(page);
                continue;
            }
            if table.columns.is_empty() {
                table.columns = entries(&page["columnDefinitions"]).iter().map(Column::of).collect();
            }
            let row = |mut row: Value| Row {
                cells: take_entries(&mut row, "cells"),
                object: row.get_mut("object").map(Value::take).unwrap_or_default(),
            };
            table.rows.extend(take_entries(&mut page, "rows").into_iter().map(row));
        }
        table
    }

    fn add_plain(&mut self, mut page: Value) {
        let column = |name: &str, is_name| Column { name: name.to_owned(), is_wide: false, is_name };
        self.columns = vec![column("Name", true), column("Created At", false)];
        let is_list = text(&page["kind"]).ends_with("List");
        for object in if is_list { take_entries(&mut page, "items") } else { vec![page] } {
            let cells = ["name", "creationTimestamp"].map(|key| object["metadata"][key].clone()).into();
            self.rows.push(Row { cells, object });
        }
    }
}

impl Column {
    fn of(definition: &Value) -> Column {
        Column {
            name: text(&definition["name"]).to_owned(),
            is_wide: definition["priority"].as_i64().is_some_and(|priority| priority != 0),
            is_name: definition["format"] == "name" && definition["type"] == "string",
        }
    }
}
