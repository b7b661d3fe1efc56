//! The tables of `get`.

use kmend_client::inspect::{Row, Table};
use kmend_manifest::to_go_text;
use serde_json::Value;

use super::grid::Grid;

/// Which columns to show, beside a kind's usual ones.
pub(crate) struct Layout {
    pub(crate) wide: bool,
    pub(crate) headers: bool,
    pub(crate) namespaces: bool,
    /// Whether each name has its kind before it.
    pub(crate) kinds: bool,
    /// The labels that get a column each.
    pub(crate) label_columns: Vec<String>,
    /// Whether a last column has all the labels.
    pub(crate) labels: bool,
}

impl Layout {
    /// The tables one below another. Those without rows are left out, and neighbours of one kind are joined.
    pub(crate) fn render(&self, tables: &[Table]) -> String {
        let (mut blocks, mut namespaces) = (Vec::new(), false);
        for alike in tables.chunk_by(|a, b| a.resource == b.resource) {
            // Once kubectl has shown the column, it stays for cluster-wide kinds too.
            namespaces |= self.namespaces && alike[0].resource.namespaced;
            let mut grid = Grid::default();
            let mut rows = alike.iter().flat_map(|table| table.rows.iter().map(move |row| (table, row))).peekable();
            let Some(&(first, _)) = rows.peek() else { continue };
            if self.headers {
                grid.push(self.headings(first, namespaces));
            }
            rows.for_each(|(table, row)| grid.push(self.cells(table, row, namespaces)));
            blocks.push(grid.to_string());
        }
        blocks.join(if self.headers { "\n" } else { "" })
    }

    pub(super) fn headings(&self, table: &Table, namespaces: bool) -> Vec<String> {
        let own = table.columns.iter().filter(|column| self.wide || !column.is_wide).map(|column| column.name.as_str());
        let of_labels = self.label_columns.iter().filter_map(|key| key.rsplit('/').next());
        let all = namespaces.then_some("Namespace").into_iter().chain(own).chain(of_labels);
        all.chain(self.labels.then_some("Labels")).map(str::to_uppercase).collect()
    }

    pub(super) fn cells(&self, table: &Table, row: &Row, namespaces: bool) -> Vec<String> {
        let metadata = &row.object["metadata"];
        let mut cells = Vec::from_iter(namespaces.then(|| spell(&metadata["namespace"])));
        let named = table.columns.iter().position(|column| column.is_name).filter(|_| self.kinds);
        for (at, (column, cell)) in table.columns.iter().zip(&row.cells).enumerate() {
            if named == Some(at) {
                cells.push(format!("{}/{}", table.resource.label(), spell(cell)));
            } else if self.wide || !column.is_wide {
                cells.push(spell(cell));
            }
        }
        cells.extend(self.label_columns.iter().map(|key| spell(&metadata["labels"][key])));
        cells.extend(self.labels.then(|| all_labels(&metadata["labels"])));
        cells
    }
}

/// A cell's text, up to its first line break.
fn spell(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => {
            text.split_once(['\n', '\r', '\x0c']).map_or_else(|| text.clone(), |(line, _)| format!("{line}..."))
        }
        other => to_go_text(other),
    }
}

fn all_labels(labels: &Value) -> String {
    let mut pairs: Vec<_> =
        labels.as_object().into_iter().flatten().map(|(key, value)| format!("{key}={}", spell(value))).collect();
    pairs.sort();
    if pairs.is_empty() { "<none>".to_owned() } else { pairs.join(",") }
}
