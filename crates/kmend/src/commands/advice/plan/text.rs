//! A plan for a person to read.

use anstyle::{AnsiColor, Style};
use kmend_client::advice::{Action, Change, Op, Plan, Planned, short_path};
use kmend_client::lint::{Finding, Severity};
use kmend_manifest::to_yaml;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use unicode_width::UnicodeWidthStr;

use crate::commands::advice::layout::{brief, column_width, cut, padded};
use crate::prose::{counted, one_line, wrapped};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Paths and values that are wider do not widen their columns.
const WIDEST_PATH: usize = 40;
const WIDEST_VALUES: usize = 32;

/// Values that take more than this go on lines of their own, however wide the page is.
const LONGEST_INLINE: usize = 72;

/// Of one value, no more lines are shown, and none that is longer. `-o json` has it whole.
const MOST_LINES: usize = 40;
const LONGEST_LINE: usize = 240;

pub(super) fn render(plan: &Plan, width: usize) -> String {
    let shared = shared_doubt(plan);
    let objects = plan.objects.iter().zip(names(plan)).map(|(object, name)| {
        let colour = match object.action {
            Action::Create => AnsiColor::Green.on_default(),
            Action::Update => AnsiColor::Yellow.on_default(),
            Action::Unchanged => DIM,
            _ => AnsiColor::Red.on_default(),
        };
        format!(
            "{BOLD}{name}{BOLD:#}: {colour}{}{colour:#}\n{}",
            object.action,
            body(object, shared.is_none(), "  ", width)
        )
    });
    let mut page: String = objects.collect();
    page.extend(shared.map(|why| wrapped("unconfirmed: ", "  ", why, width)));
    match plan.objects.len() + plan.errors.len() {
        0 | 1 => page,
        _ => format!("{page}\n{}", wrapped("", "", &summary(plan), width)),
    }
}

/// The one reason for which several objects, and all that the plan has, are unconfirmed. It is then said once.
pub(super) fn shared_doubt(plan: &Plan) -> Option<&str> {
    let second = plan.objects.get(1)?.unconfirmed.as_deref();
    second.filter(|_| plan.objects.iter().all(|object| object.unconfirmed.as_deref() == second))
}

/// Each object's name, and its namespace if they do not all have one.
pub(super) fn names(plan: &Plan) -> impl Iterator<Item = String> {
    let mut namespaces = plan.objects.iter().map(|object| &object.namespace).filter(|name| !name.is_empty());
    let are_mixed = namespaces.next().is_some_and(|first| namespaces.any(|other| other != first));
    plan.objects.iter().map(move |object| match object.namespace.as_str() {
        namespace if are_mixed && !namespace.is_empty() => one_line(&format!("{object} in {namespace}")),
        _ => one_line(&object.to_string()),
    })
}

pub(super) fn summary(plan: &Plan) -> String {
    let words = [
        (Action::Create, "to create"),
        (Action::Update, "to update"),
        (Action::Recreate, "to recreate"),
        (Action::Delete, "to delete"),
        (Action::Refused, "refused"),
        (Action::Unchanged, "unchanged"),
    ];
    let counts = words.map(|(action, words)| (plan.count(action), words));
    let counts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}")).collect();
    let count = |is_so: fn(&&Planned) -> bool| plan.objects.iter().filter(is_so).count();
    let caveats = [
        (count(|object| object.held_back.is_some()), "held back"),
        (count(|object| object.unconfirmed.is_some()), "unconfirmed"),
    ];
    let caveats = caveats.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}"));
    let errors = (!plan.errors.is_empty()).then(|| counted(plan.errors.len(), "error"));
    let actions = if counts.is_empty() { "no objects".to_owned() } else { counts.join(", ") };
    [actions].into_iter().chain(caveats).chain(errors).collect::<Vec<_>>().join("; ")
}

/// What stands below an object's name. A new object's fields are the file's, and are not repeated.
pub(super) fn body(object: &Planned, tells_doubt: bool, margin: &str, width: usize) -> String {
    let rows: Vec<_> = object.changes.iter().filter(|_| object.action != Action::Create).map(Row::of).collect();
    let columns = [
        column_width(rows.iter().map(|row| row.path.as_str()), WIDEST_PATH),
        column_width(rows.iter().map(|row| row.values.as_str()), WIDEST_VALUES),
    ];
    let changes = rows.iter().map(|row| row.render(margin, columns, width));
    let held_back = object.held_back.as_ref().map(|why| format!("the apply will not make this write, {why}"));
    let remarks = object.notes.iter().map(|note| ("note: ", note));
    let remarks = remarks.chain(object.unconfirmed.iter().filter(|_| tells_doubt).map(|why| ("unconfirmed: ", why)));
    let remarks = remarks.chain(held_back.iter().map(|why| ("held back: ", why)));
    let remarks =
        remarks.map(|(label, text)| wrapped(&format!("{margin}{label}"), &format!("{margin}      "), text, width));
    changes.chain(remarks).chain(object.findings.iter().map(|finding| self::finding(finding, margin, width))).collect()
}

pub(super) fn finding(finding: &Finding, margin: &str, width: usize) -> String {
    let colour =
        if finding.severity == Severity::Error { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    let place =
        finding.place.as_ref().map(|at| format!(" {}:{}", one_line(at.source.name()), at.line)).unwrap_or_default();
    let heading = format!("{margin}{colour}{}{colour:#} [{}]{DIM}{place}{DIM:#}\n", finding.severity, finding.id);
    let indent = format!("{margin}  ");
    let message = finding.message.lines().map(|line| wrapped(&indent, &indent, line, width));
    let fixes = finding.fix.iter().flat_map(|fix| fix.lines());
    let fixes = fixes.map(|fix| wrapped(&format!("{indent}fix: "), &format!("{indent}     "), fix, width));
    // A command stays on one line, to be copied.
    let command = finding.command.as_ref().map(|command| format!("{indent}run: {}\n", one_line(command)));
    [heading].into_iter().chain(message).chain(fixes).chain(command).collect()
}

struct Row<'a> {
    change: &'a Change,
    path: String,
    /// Empty if they need lines of their own.
    values: String,
    reason: String,
}

impl<'a> Row<'a> {
    fn of(change: &'a Change) -> Row<'a> {
        let [before, after] = [&change.before, &change.after].map(|value| brief(value, &change.path));
        let is_text = |value: &Value| value.as_str().is_some_and(|text| text.trim_end().contains('\n'));
        let values = match change.op {
            Op::Keep if change.after.is_null() => "absent".to_owned(),
            Op::Keep => "stays".to_owned(),
            Op::Drift => "drift".to_owned(),
            _ if is_text(&change.before) || is_text(&change.after) => String::new(),
            Op::Add => after,
            Op::Remove => before,
            _ => format!("{before} → {after}"),
        };
        let place = change.place.as_ref().map(|at| format!("{}:{}", at.source.name(), at.line));
        let reason: Vec<_> = place.into_iter().chain([change.reason.clone()]).filter(|part| !part.is_empty()).collect();
        let values = if values.width() > LONGEST_INLINE { String::new() } else { values };
        Row { change, path: one_line(short_path(&change.path)), values, reason: one_line(&reason.join(", ")) }
    }

    fn render(&self, margin: &str, [paths, values]: [usize; 2], width: usize) -> String {
        let (sign, colour) = match self.change.op {
            _ if self.change.trap.is_some() => ("!", AnsiColor::Red),
            Op::Add => ("+", AnsiColor::Green),
            Op::Remove => ("-", AnsiColor::Red),
            Op::Keep => ("=", AnsiColor::Blue),
            Op::Drift => ("?", AnsiColor::Magenta),
            _ => ("~", AnsiColor::Yellow),
        };
        let (colour, indent) = (colour.on_default(), format!("{margin}    "));
        let fits = |line: &str| margin.len() + "~ ".len() + line.width() <= width;
        let inline = format!("{}  {}", padded(&self.path, paths), padded(&self.values, values));
        let is_inline = !self.values.is_empty() && fits(inline.trim_end());
        let start = if is_inline { inline } else { padded(&self.path, paths + 2 + values) };
        let mut lines = format!("{margin}{colour}{sign}{colour:#} ");
        if self.reason.is_empty() {
            lines += &format!("{}\n", start.trim_end());
        } else if fits(&format!("{start}  {}", self.reason)) {
            lines += &format!("{start}  {DIM}{}{DIM:#}\n", self.reason);
        } else {
            // The reason goes below the values if it fits there.
            let below = format!("{margin}  {}", " ".repeat(paths + 2));
            let indent = if below.len() + self.reason.width() <= width { &below } else { &indent };
            let reason = wrapped(indent, indent, &self.reason, width);
            lines += &format!("{}\n{DIM}{}{DIM:#}\n", start.trim_end(), reason.trim_end());
        }
        match self.change.op {
            _ if is_inline => lines,
            Op::Keep | Op::Drift => format!("{lines}{indent}{}\n", self.values),
            _ => lines + &block(self.change, &indent, width),
        }
    }
}

/// The lines that differ between the two values.
fn block(change: &Change, indent: &str, width: usize) -> String {
    let room = width.saturating_sub(indent.len() + "+ ".len()).clamp(20, LONGEST_LINE);
    let texts = [&change.before, &change.after].map(|value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        value => to_yaml(value),
    });
    let [before, after] = from_the_difference(texts, room);
    let difference = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&before, &after);
    let mut changed = difference.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
    let shown = changed.by_ref().take(MOST_LINES).map(|line| {
        let (sign, colour) =
            if line.tag() == ChangeTag::Insert { ('+', AnsiColor::Green) } else { ('-', AnsiColor::Red) };
        let (colour, text) = (colour.on_default(), one_line(line.value().trim_end_matches('\n')));
        format!("{indent}{colour}{sign} {}{colour:#}\n", cut(&text, room))
    });
    let shown: String = shown.collect();
    match changed.count() {
        0 => shown,
        more => format!("{shown}{indent}… and {more} more lines\n"),
    }
}

/// Two long lines lose what they begin with alike, so that cutting them does not hide how they differ.
fn from_the_difference(texts: [String; 2], room: usize) -> [String; 2] {
    let alike = texts[0].chars().zip(texts[1].chars()).take_while(|(old, new)| old == new).count();
    if alike < room / 2
        || texts.iter().any(|text| text.trim_end().contains('\n'))
        || texts.iter().all(|text| text.width() <= room)
    {
        return texts;
    }
    texts.map(|text| ['…'].into_iter().chain(text.chars().skip(alike - room / 4)).collect())
}
