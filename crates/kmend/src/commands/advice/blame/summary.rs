//! `kmend blame --summary`: each manager, with what it owns of each object.

use anstyle::Style;
use kmend_client::Item;
use kmend_client::advice::Holding;
use unicode_width::UnicodeWidthStr;

use super::titled;
use crate::commands::advice::layout::{column_width, cut, padded};
use crate::prose::{counted, one_line};

const BOLD: Style = Style::new().bold();

/// Longer names of objects do not push the counts further right.
const WIDEST_NAME: usize = 72;

/// However narrow the page, the paths get this many columns.
const NARROWEST_PATHS: usize = 40;

pub(super) fn render(mut holdings: Vec<(Holding, &Item)>, with_namespaces: bool, width: usize) -> String {
    fn manager<'h>((holding, _): &'h (Holding, &Item)) -> impl Ord + use<'h> {
        (&holding.manager, holding.operation, &holding.subresource)
    }
    holdings.sort_by(|a, b| manager(a).cmp(&manager(b)));
    let names: Vec<_> = holdings.iter().map(|(_, item)| titled(item, with_namespaces)).collect();
    let column = column_width(names.iter().map(String::as_str), WIDEST_NAME);
    let digits = holdings.iter().map(|(holding, _)| holding.fields.to_string().len()).max().unwrap_or(0);
    let (mut text, mut names) = (String::new(), names.iter());
    for group in holdings.chunk_by(|a, b| manager(a) == manager(b)) {
        text += &heading(group);
        for ((holding, _), name) in group.iter().zip(&mut names) {
            let start = format!("  {}  {:digits$}  ", padded(name, column), holding.fields);
            let room = width.saturating_sub(start.width()).max(NARROWEST_PATHS);
            text += &format!("{start}{}\n", cut(&one_line(&holding.areas.join(", ")), room));
        }
    }
    text
}

/// `helm (Apply) owns 41 fields in 2 objects`.
fn heading(group: &[(Holding, &Item)]) -> String {
    let Holding { manager, operation, subresource, .. } = &group[0].0;
    let sum = |count: fn(&Holding) -> usize| group.iter().map(|(holding, _)| count(holding)).sum::<usize>();
    let through = if subresource.is_empty() { String::new() } else { format!(", {}", one_line(subresource)) };
    let shared = Some(sum(|holding| holding.shared)).filter(|&count| count > 0);
    let shared = shared.map(|count| format!(", and shares {count} of those fields")).unwrap_or_default();
    let (fields, objects) = (counted(sum(|holding| holding.fields), "field"), counted(group.len(), "object"));
    // A CI runner obeys a line that starts with `::`.
    let guard = if manager.trim_start().starts_with("::") { "\\" } else { "" };
    format!("{guard}{BOLD}{}{BOLD:#} ({operation:?}{through}) owns {fields} in {objects}{shared}\n", one_line(manager))
}
