//! `-o custom-columns`.

use kmend_client::Error;
use kmend_manifest::{JsonPath, JsonPathError, to_go_text};
use serde_json::Value;

use super::grid::Grid;

pub(super) struct Columns {
    columns: Vec<(String, JsonPath)>,
    /// Whether the headings are still to be printed.
    headers: bool,
    grid: Grid,
}

impl Columns {
    /// Reads `HEADING:PATH,HEADING:PATH`.
    pub(super) fn parse(spec: &str, headers: bool) -> Result<Columns, Error> {
        let pair = |part| {
            str::split_once(part, ':').ok_or_else(|| {
                Error::new(format!("the column {part:?} is not of the form HEADING:PATH"))
                    .with_hint("write it as -o custom-columns=NAME:.metadata.name,KIND:.kind")
            })
        };
        Columns::of(spec.split(',').map(pair).collect::<Result<_, _>>()?, headers)
    }

    /// Reads a line of headings and a line of paths.
    pub(super) fn parse_file(text: &str, headers: bool) -> Result<Columns, Error> {
        let mut lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        match (lines.next(), lines.next()) {
            (Some(headings), Some(paths)) if headings.len() == paths.len() => {
                Columns::of(headings.into_iter().zip(paths).collect(), headers)
            }
            _ => Err(Error::new("a file of columns needs a line of headings, and a line with a path for each")),
        }
    }

    fn of(pairs: Vec<(&str, &str)>, headers: bool) -> Result<Columns, Error> {
        let column = |(heading, path): (&str, &str)| match JsonPath::parse_relaxed(path) {
            Ok(path) => Ok((heading.to_owned(), path)),
            Err(cause) => Err(Error::new(format!("cannot read the path {path:?} of column {heading:?}: {cause}"))),
        };
        Ok(Columns {
            columns: pairs.into_iter().map(column).collect::<Result<_, _>>()?,
            headers,
            grid: Grid::default(),
        })
    }

    /// The rows as far as they can be made, and what stopped the rest.
    pub(super) fn render(&mut self, objects: &[Value]) -> (String, Result<(), JsonPathError>) {
        let grid = &mut self.grid;
        if std::mem::take(&mut self.headers) {
            grid.push(self.columns.iter().map(|(heading, _)| heading));
        }
        let filled = objects.iter().try_for_each(|object| {
            self.columns
                .iter()
                .map(|(_, path)| cell(path, object))
                .collect::<Result<Vec<_>, _>>()
                .map(|row| grid.push(row))
        });
        (grid.take(), filled)
    }
}

fn cell(path: &JsonPath, object: &Value) -> Result<String, JsonPathError> {
    let found: Vec<String> = path.find(object)?.into_iter().map(to_go_text).collect();
    Ok(if found.is_empty() { "<none>".to_owned() } else { found.join(",") })
}
