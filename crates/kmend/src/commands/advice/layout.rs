//! Values as short text, and text in columns.

use serde_json::Value;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::prose::one_line;

/// A value on one line, in YAML's flow style. The name of an item is left out where its `path` ends with that.
pub(super) fn brief(value: &Value, path: &str) -> String {
    let is_implied = |key: &str, value: &Value| {
        key == "name" && value.as_str().is_some_and(|name| path.ends_with(&format!("[{name}]")))
    };
    match value {
        Value::Object(map) => {
            let shown = map.iter().filter(|(key, value)| map.len() == 1 || !is_implied(key, value));
            let fields: Vec<_> = shown.map(|(key, value)| format!("{}: {}", one_line(key), brief(value, ""))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(|item| brief(item, "")).collect::<Vec<_>>().join(", ")),
        Value::String(text) if is_bare(text) => text.clone(),
        _ => one_line(&value.to_string()),
    }
}

/// Whether text can go without quotes and be taken for nothing else.
fn is_bare(text: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:@=*%+".contains(c);
    !text.is_empty() && text.chars().all(is_plain) && serde_json::from_str::<Value>(text).is_err()
}

pub(super) fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// The text, cut to `width` columns with an ellipsis.
pub(super) fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The width of a column: that of its widest cell, of those that are no wider than `most`.
pub(super) fn column_width<'a>(cells: impl Iterator<Item = &'a str>, most: usize) -> usize {
    cells.map(UnicodeWidthStr::width).filter(|&width| width <= most).max().unwrap_or(0)
}
