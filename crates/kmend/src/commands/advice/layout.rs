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

/// A value in lines, as YAML that folds no text and has small collections in flow style.
pub(super) fn in_lines(value: &Value) -> Vec<String> {
    const WIDEST_FLOW: usize = 48;
    let below = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
    let inline = |value: &Value| match value {
        Value::String(text) if text.trim_end().contains('\n') => None,
        Value::Object(_) | Value::Array(_) => Some(brief(value, "")).filter(|flow| flow.len() <= WIDEST_FLOW),
        _ => Some(brief(value, "")),
    };
    let field = |(key, value): (&String, &Value)| match inline(value) {
        Some(value) => vec![format!("{}: {value}", one_line(key))],
        None => {
            let opening = format!("{}:{}", one_line(key), if value.is_string() { " |" } else { "" });
            [opening].into_iter().chain(below(in_lines(value))).collect()
        }
    };
    let item = |item: &Value| {
        let mut lines: Vec<_> = below(inline(item).map_or_else(|| in_lines(item), |line| vec![line])).collect();
        lines[0].replace_range(..1, "-");
        lines
    };
    match value {
        Value::Object(map) if !map.is_empty() => map.iter().flat_map(field).collect(),
        Value::Array(items) if !items.is_empty() => items.iter().flat_map(item).collect(),
        Value::String(text) if text.trim_end().contains('\n') => {
            text.split_terminator('\n').map(str::to_owned).collect()
        }
        _ => vec![brief(value, "")],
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

/// The text in parts of at most `width` columns. A part ends at its last `joint`, if that is not near its start.
pub(super) fn broken(text: &str, width: usize, joint: fn(&str) -> Option<usize>) -> Vec<String> {
    let (mut parts, mut rest) = (Vec::new(), text);
    loop {
        let mut used = 0;
        let overflows = |&(at, c): &(usize, char)| {
            used += c.width().unwrap_or(0);
            used > width && at > 0
        };
        let Some((end, _)) = rest.char_indices().find(overflows) else { break };
        let (part, after) = rest.split_at(joint(&rest[..end]).filter(|&at| at > end / 4).unwrap_or(end));
        parts.push(part.to_owned());
        rest = after;
    }
    parts.push(rest.to_owned());
    parts
}

/// The width of a column: that of its widest cell, of those that are no wider than `most`.
pub(super) fn column_width<'a>(cells: impl Iterator<Item = &'a str>, most: usize) -> usize {
    cells.map(UnicodeWidthStr::width).filter(|&width| width <= most).max().unwrap_or(0)
}
