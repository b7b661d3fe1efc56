//! Text in columns, spaced as kubectl spaces it.

use std::fmt::{self, Write};

const GAP: usize = 3;
const NARROWEST: usize = 6;

/// Rows of cells. A column's width is counted in characters, not in what a terminal makes of them.
#[derive(Default)]
pub(crate) struct Grid {
    /// Cells end in tabs and rows in newlines, so those within a cell part it too, as they do for kubectl.
    text: String,
    /// The widths that the rows which were taken have left.
    widths: Vec<usize>,
}

impl Grid {
    pub(crate) fn push<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>) {
        for (at, cell) in cells.into_iter().enumerate() {
            if at > 0 {
                self.text.push('\t');
            }
            match cell.as_ref() {
                cell if cell.contains(['\x1b', '\r']) => self.text += &cell.replace('\x1b', "^[").replace('\r', "\\r"),
                cell => self.text += cell,
            }
        }
        self.text.push('\n');
    }

    /// Takes the rows so far, as text. Those that follow get columns that are at least as wide.
    pub(crate) fn take(&mut self) -> String {
        let text = self.to_string();
        (self.widths, self.text) = (self.widths(), String::new());
        text
    }

    fn widths(&self) -> Vec<usize> {
        let mut widths = self.widths.clone();
        for (at, cell) in self.rows().flat_map(|(cells, _)| cells.enumerate()) {
            widths.resize(widths.len().max(at + 1), NARROWEST);
            widths[at] = widths[at].max(cell.chars().count() + GAP);
        }
        widths
    }

    /// Each row's cells but the last, and its last, which is not padded.
    fn rows(&self) -> impl Iterator<Item = (impl Iterator<Item = &str>, &str)> {
        self.text.split_terminator('\n').map(|row| {
            let mut cells = row.split('\t');
            let last = cells.next_back().unwrap_or_default();
            (cells, last)
        })
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.widths();
        for (cells, last) in self.rows() {
            for (cell, &width) in cells.zip(&widths) {
                f.write_str(cell)?;
                (cell.chars().count()..width).try_for_each(|_| f.write_char(' '))?;
            }
            writeln!(f, "{last}")?;
        }
        Ok(())
    }
}
