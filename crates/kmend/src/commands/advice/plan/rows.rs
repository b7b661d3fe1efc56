//! The lines of a summary as text: changes in columns, rights, notes and findings.

use anstyle::AnsiColor;
use kmend_client::advice::{Change, Group, Op, Remark};
use kmend_client::lint::{Finding, Severity};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::difference;
use super::page::{DIM, Page};
use crate::commands::advice::layout::{brief, broken, column_width, padded};
use crate::prose::{one_line, wrapped};

/// Paths and values that are wider do not widen their columns.
const WIDEST_PATH: usize = 40;
const WIDEST_VALUES: usize = 32;

/// Values that take more than this go below their path, and more than twice this are a diff, however wide the page is.
const LONGEST_INLINE: usize = 72;

/// Of a path, a note or a line of a message, no more characters are shown.
const LONGEST_PROSE: usize = 1000;

/// A text for each line of the group, and one more if its object has lines elsewhere.
pub(super) fn in_details(page: &Page, group: &Group, margin: &str) -> Vec<String> {
    let mut file = None;
    let rows: Vec<_> = group.remarks.iter().map(|line| Row::of(page, line, &mut file)).collect();
    let columns = [
        column_width(rows.iter().flatten().map(|row| row.path.as_str()), WIDEST_PATH),
        column_width(rows.iter().flatten().filter_map(|row| row.values.as_deref()), WIDEST_VALUES),
    ];
    let signed = |sign: &str, colour: AnsiColor, line: &Remark| {
        let (colour, text) = (colour.on_default(), line.to_string());
        let text = page.clipped(&text, LONGEST_PROSE);
        let lines = wrapped(&format!("{margin}{sign} "), &format!("{margin}    "), &text, page.width);
        lines.replacen(sign, &format!("{colour}{sign}{colour:#}"), 1)
    };
    let texts = group.remarks.iter().zip(&rows).map(|(line, row)| match (line, row) {
        (_, Some(row)) => row.render(page, margin, columns),
        (Remark::Gains(_), _) => signed("+", AnsiColor::Green, line),
        (Remark::Loses(_), _) => signed("-", AnsiColor::Red, line),
        (Remark::Descriptions(_), _) => signed("~", AnsiColor::Yellow, line),
        (Remark::Note(note), _) => {
            let note = page.clipped(note, LONGEST_PROSE);
            wrapped(&format!("{margin}note: "), &format!("{margin}      "), &note, page.width)
        }
        _ => prose(page, line, margin),
    });
    let shared = format!("{margin}{DIM}and {} more, shown with other objects{DIM:#}\n", group.shared);
    texts.chain((group.shared > 0).then_some(shared)).collect()
}

pub(super) fn in_opening(page: &Page, lines: &[Remark], margin: &str) -> String {
    lines.iter().map(|line| prose(page, line, margin)).collect()
}

fn prose(page: &Page, line: &Remark, margin: &str) -> String {
    match line {
        Remark::Finding { finding, times, .. } => self::finding(page, finding, *times, margin),
        // What is gained is never cut.
        Remark::Gains(_) => page.wrapped(margin, &line.to_string()),
        _ => page.wrapped(margin, &page.clipped(&line.to_string(), LONGEST_PROSE)),
    }
}

fn finding(page: &Page, finding: &Finding, times: usize, margin: &str) -> String {
    let colour =
        if finding.severity == Severity::Error { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    let place =
        finding.place.as_ref().map(|at| format!(" {}:{}", one_line(at.source.name()), at.line)).unwrap_or_default();
    let count = if times > 1 { format!(", the first of {times}") } else { String::new() };
    let heading =
        format!("{margin}{colour}{}{colour:#} [{}]{DIM}{place}{DIM:#}{count}\n", finding.severity, finding.id);
    let (indent, width) = (format!("{margin}  "), page.width);
    let message =
        finding.message.lines().map(|line| wrapped(&indent, &indent, &page.clipped(line, LONGEST_PROSE), width));
    let fixes = finding.fix.iter().flat_map(|fix| fix.lines());
    let fixes = fixes.map(|fix| wrapped(&format!("{indent}fix: "), &format!("{indent}     "), fix, width));
    // A command stays on one line, to be copied.
    let command = finding.command.as_ref().map(|command| format!("{indent}run: {}\n", one_line(command)));
    [heading].into_iter().chain(message).chain(fixes).chain(command).collect()
}

struct Row<'a> {
    change: &'a Change,
    path: String,
    /// `None` if they are shown as a diff.
    values: Option<String>,
    /// In full, and without the name of a file that an earlier row has given.
    reasons: [String; 2],
}

impl<'a> Row<'a> {
    fn of(page: &Page, line: &'a Remark, file: &mut Option<&'a str>) -> Option<Row<'a>> {
        let Remark::Change { change, label, times, .. } = line else { return None };
        let [before, after] = [&change.before, &change.after].map(|value| brief(value, &change.path));
        let is_text = |value: &Value| value.as_str().is_some_and(|text| text.trim_end().contains('\n'));
        let values = match change.op {
            Op::Keep if change.after.is_null() => Some("absent".to_owned()),
            Op::Keep => Some("stays".to_owned()),
            _ if is_text(&change.before) || is_text(&change.after) => None,
            Op::Add | Op::Drift => Some(after),
            Op::Remove => Some(before),
            _ => Some(format!("{before} → {after}")).filter(|both| both.width() <= LONGEST_INLINE),
        };
        let count = (*times > 1).then(|| format!("and at {} more fields", times - 1));
        let why = if change.op == Op::Drift { format!("drift: {}", change.reason) } else { change.reason.clone() };
        let place = change.place.as_ref().map(|at| format!("{}:{}", at.source.name(), at.line));
        let in_same_file = change.place.as_ref().filter(|at| file.replace(at.source.name()) == Some(at.source.name()));
        let shown = |text: &str| one_line(&page.clipped(text, LONGEST_PROSE));
        let reasons = [place.clone(), in_same_file.map(|at| format!("line {}", at.line)).or(place)].map(|place| {
            let parts = place.into_iter().chain([why.clone()]).chain(count.clone());
            shown(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "))
        });
        let values = values.filter(|values| values.width() <= 2 * LONGEST_INLINE);
        Some(Row { change, path: shown(label), values, reasons })
    }

    /// The path, the values and the reason stand side by side, in their columns if there is room. What has none there
    /// goes below.
    fn render(&self, page: &Page, margin: &str, [paths, widest]: [usize; 2]) -> String {
        let (sign, colour) = match self.change.op {
            _ if self.change.trap.is_some() => ("!", AnsiColor::Red),
            Op::Add => ("+", AnsiColor::Green),
            Op::Remove => ("-", AnsiColor::Red),
            Op::Keep => ("=", AnsiColor::Blue),
            Op::Drift => ("?", AnsiColor::Magenta),
            _ => ("~", AnsiColor::Yellow),
        };
        let (colour, indent) = (colour.on_default(), format!("{margin}    "));
        let room = page.width.saturating_sub(indent.len()).max(20);
        let mut lines = broken(&self.path, room, last_step);
        let last = lines.pop().unwrap_or_default();
        let last_room = if lines.is_empty() { room + "~ ".len() } else { room };
        let values = self.values.as_deref().filter(|values| values.width() <= room);
        let beside =
            values.filter(|values| values.width() <= LONGEST_INLINE.min(last_room.saturating_sub(last.width() + 2)));
        let starts = match beside {
            Some(values) => {
                [format!("{}  {}", padded(&last, paths), padded(values, widest)), format!("{last}  {values}")]
            }
            None => [padded(&last, paths + 2 + widest), last],
        };
        let with_reason = |starts: &[String], room: usize| {
            let mut pairs = self.reasons.iter().flat_map(|reason| starts.iter().map(move |start| (start, reason)));
            pairs.find_map(|(start, reason)| match reason.as_str() {
                "" => Some(start.trim_end().to_owned()).filter(|start| start.width() <= room),
                _ => (start.width() + 2 + reason.width() <= room).then(|| format!("{start}  {DIM}{reason}{DIM:#}")),
            })
        };
        let below = values.filter(|_| beside.is_none()).map(str::to_owned);
        let first = with_reason(&starts, last_room);
        let second = with_reason(below.as_slice(), room).filter(|_| first.is_none());
        let reason = if first.is_none() && second.is_none() { self.reasons[1].as_str() } else { "" };
        lines.push(first.unwrap_or_else(|| starts[1].clone()));
        lines.extend(second.or(below));
        let mut text = format!("{margin}{colour}{sign}{colour:#} {}\n", lines[0]);
        // A CI runner obeys a line that starts with `::`, however far it is indented.
        let guard = |line: &str| if line.trim_start().starts_with("::") { "\\" } else { "" };
        text.extend(lines[1..].iter().map(|line| format!("{indent}{}{line}\n", guard(line))));
        if !reason.is_empty() {
            text += &format!("{DIM}{}{DIM:#}\n", wrapped(&indent, &indent, reason, page.width).trim_end());
        }
        if values.is_none() { text + &difference::render(page, self.change, &indent) } else { text }
    }
}

/// Where the last step of a path begins, which is not within a key in brackets.
fn last_step(path: &str) -> Option<usize> {
    match (path.rfind('['), path.rfind(']')) {
        (Some(open), close) if close < Some(open) => Some(open),
        (open, close) => path.rfind('.').filter(|&dot| Some(dot) > close).or(open),
    }
}
