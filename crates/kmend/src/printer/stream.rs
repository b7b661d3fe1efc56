//! Printing the events of a watch as they come. A column stays as wide as it has once been.

use kmend_client::Error;
use kmend_client::inspect::Table;
use serde_json::{Value, json};

use super::{Format, Grid, Layout, Printer};

/// The rows of a watch's tables.
pub(crate) struct Rows {
    /// Its `headers` are turned off once they have been printed.
    layout: Layout,
    grid: Grid,
}

impl Rows {
    pub(crate) fn new(layout: Layout) -> Rows {
        Rows { layout, grid: Grid::default() }
    }

    /// The lines for a table, each after the type of its event if one is given.
    pub(crate) fn render(&mut self, table: &Table, event: Option<&str>) -> String {
        let Rows { layout, grid } = self;
        for row in &table.rows {
            if std::mem::take(&mut layout.headers) {
                grid.push(event.map(|_| "EVENT".into()).into_iter().chain(layout.headings(table, layout.namespaces)));
            }
            let event = event.map(|event| format!("{event:8}"));
            grid.push(event.into_iter().chain(layout.cells(table, row, layout.namespaces)));
        }
        grid.take()
    }
}

impl Printer<'_> {
    /// Prints each object by itself, within its event if the type of that is given.
    pub(crate) fn print_watched(&mut self, objects: Vec<Value>, event: Option<&str>) -> Result<(), Error> {
        if let (Format::Json, Some(event)) = (&self.format, event) {
            for object in &objects {
                self.console.line(&format!(r#"{{"type":"{event}","object":{}}}"#, kmend_manifest::to_json(object)));
            }
            return Ok(());
        }
        let event = event.filter(|_| self.shows_objects());
        let mut shown = objects.into_iter().map(|object| match event {
            Some(event) => json!({"type": event, "object": object}),
            None => object,
        });
        let Format::Columns(columns) = &mut self.format else { return shown.try_for_each(|one| self.print(one, "")) };
        if shown.len() == 0 {
            return Ok(());
        }
        let (rows, filled) = columns.render(&shown.collect::<Vec<_>>());
        self.console.print(&rows);
        filled.map_err(super::unmatched)
    }
}
