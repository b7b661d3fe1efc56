//! How cells spell durations, labels, selectors and lists.

use jiff::Timestamp;
use kmend_merge::tree::Value;

use crate::object::Read;
use crate::selector::LabelSelector;

pub(super) const NONE: &str = "<none>";
pub(super) const UNKNOWN: &str = "<unknown>";
pub(super) const UNSET: &str = "<unset>";

pub(super) fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

pub(super) fn since(value: &Value, now: Timestamp) -> String {
    time(value).map_or_else(|| UNKNOWN.to_owned(), |then| duration(now.duration_since(then).as_secs()))
}

/// A duration to two or three figures, such as `90s`, `5m10s` or `3d4h`.
pub(super) fn duration(seconds: i64) -> String {
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86_400);
    let two = |large: i64, unit: char, small: i64, small_unit: char| match small {
        0 => format!("{large}{unit}"),
        _ => format!("{large}{unit}{small}{small_unit}"),
    };
    match seconds {
        ..-1 => "<invalid>".to_owned(),
        -1..120 => format!("{}s", seconds.max(0)),
        _ if minutes < 10 => two(minutes, 'm', seconds % 60, 's'),
        _ if hours < 3 => format!("{minutes}m"),
        _ if hours < 8 => two(hours, 'h', minutes % 60, 'm'),
        _ if days < 2 => format!("{hours}h"),
        _ if days < 8 => two(days, 'd', hours % 24, 'h'),
        _ if days < 2 * 365 => format!("{days}d"),
        _ if days < 8 * 365 => two(days / 365, 'y', days % 365, 'd'),
        _ => format!("{}y", days / 365),
    }
}

pub(super) fn or(text: String, absent: &str) -> Value {
    if text.is_empty() { absent.into() } else { text.into() }
}

/// A string, or a number as text.
pub(super) fn scalar(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn texts(list: &Value) -> Vec<&str> {
    list.items().iter().map(Read::text).collect()
}

/// One field of each item, with commas between.
pub(super) fn each(items: &[Value], field: &str) -> String {
    items.iter().map(|item| item[field].text()).collect::<Vec<_>>().join(",")
}

/// The first `most` entries, and how many more there are.
pub(super) fn first_few(entries: &[String], most: usize, separator: &str) -> String {
    some_of(&entries[..most.min(entries.len())], entries.len(), separator)
}

/// Some entries, and how many more there are of `count`.
pub(super) fn some_of(shown: &[String], count: usize, separator: &str) -> String {
    match count - shown.len() {
        0 => shown.join(separator),
        more => format!("{} + {more} more...", shown.join(separator)),
    }
}

pub(super) fn labels(labels: &Value) -> Value {
    let mut pairs: Vec<String> = labels.entries().map(|(key, value)| format!("{key}={}", value.text())).collect();
    pairs.sort();
    or(pairs.join(","), NONE)
}

pub(super) fn selector(selector: &Value) -> Value {
    or(LabelSelector::of(selector).to_string(), NONE)
}

/// The parts that are not empty, with `separator` between.
pub(super) fn joined<'a>(parts: impl IntoIterator<Item = &'a str>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
