//! Two values that take more than a line, as a diff with context.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use kmend_client::advice::{Change, Op};
use kmend_manifest::to_json_pretty;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::page::{DIM, Page};
use crate::commands::advice::layout::{brief, broken, cut, in_lines};
use crate::prose::one_line;

/// A diff with more changed lines than this shows only the first of an edit that it makes `OFTEN`.
const LONG: usize = 40;
const OFTEN: usize = 4;

/// Of one line, no more characters are shown.
const LONGEST_LINE: usize = 400;

/// After this, the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// Lines that go, and those that come in their place.
struct Edit {
    old: Range<usize>,
    new: Range<usize>,
}

pub(super) fn render(page: &Page, change: &Change, indent: &str) -> String {
    let mut out = Lines { page, indent, text: String::new() };
    let [before, after] = texts(change);
    let [old, new] = [&before, &after].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    if matches!(change.op, Op::Keep | Op::Drift) {
        new.iter().for_each(|line| out.whole('·', Style::new(), line));
        return out.text;
    }
    let ops = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE));
    let edits = ops.iter().map(|op| op.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let edits: Vec<_> = edits.map(|(_, old, new)| Edit { old, new }).collect();
    let sides = |edit: &Edit| (&old[edit.old.clone()], &new[edit.new.clone()]);
    let mut repeats: HashMap<_, (usize, usize)> = HashMap::new();
    if !page.is_full && edits.iter().map(|edit| edit.old.len() + edit.new.len()).sum::<usize>() > LONG {
        edits.iter().enumerate().for_each(|(at, edit)| repeats.entry(sides(edit)).or_insert((at, 0)).1 += 1);
        repeats.retain(|_, (_, count)| *count >= OFTEN);
    }
    let is_file = change.before.is_string() && old.len() > 1;
    let context = if is_file || change.before[0].is_object() { 3 } else { 1 };
    let mut shown = 0;
    for (at, edit) in edits.iter().enumerate() {
        let repeat = repeats.get(&sides(edit));
        if repeat.is_some_and(|&(first, _)| first != at) {
            continue;
        }
        let earlier = at.checked_sub(1).map_or(0, |earlier| edits[earlier].new.end);
        let start = edit.new.start.saturating_sub(context).max(earlier).max(shown);
        if start > shown && (is_file || shown > 0) {
            out.remark(&if is_file { format!("@@ line {}", start + 1) } else { "@@".to_owned() });
        }
        new.get(start..edit.new.start).into_iter().flatten().for_each(|line| out.context(line));
        out.edit(sides(edit));
        if let Some((_, count)) = repeat {
            out.remark(&format!("@@ the same edit is made {} more times", count - 1));
        }
        let later = edits.get(at + 1).map_or(new.len(), |later| later.new.start);
        shown = (edit.new.end + context).min(later);
        new.get(edit.new.end..shown).into_iter().flatten().for_each(|line| out.context(line));
    }
    match (&change.before, &change.after) {
        (Value::String(old), Value::String(new)) if old.ends_with('\n') != new.ends_with('\n') => {
            out.remark(if new.ends_with('\n') { "@@ a newline now ends it" } else { "@@ no newline ends it now" });
        }
        _ if edits.is_empty() && !change.before.is_null() && !change.after.is_null() => {
            out.remark("@@ only its spelling or its type differs");
        }
        _ => {}
    }
    out.text
}

/// Both values in lines. JSON that stands on one long line is laid out, so that the diff can tell where it differs.
fn texts(change: &Change) -> [String; 2] {
    let laid_out = |value: &Value| {
        let line = value.as_str().filter(|text| text.len() > LONGEST_LINE && !text.trim_end().contains('\n'))?;
        serde_json::from_str(line).ok().map(|json: Value| to_json_pretty(&json))
    };
    if let Some((before, after)) = laid_out(&change.before).zip(laid_out(&change.after))
        && before != after
    {
        return [before, after];
    }
    let is_scalar = |item: &Value| !item.is_object() && !item.is_array();
    [&change.before, &change.after].map(|value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.is_empty() && items.iter().all(is_scalar) => {
            let is_plain = |text: &&str| !text.is_empty() && !text.contains('\n') && !text.starts_with('"');
            let line = |item: &Value| item.as_str().filter(is_plain).map_or_else(|| brief(item, ""), str::to_owned);
            items.iter().map(|item| line(item) + "\n").collect()
        }
        value => in_lines(value).join("\n") + "\n",
    })
}

struct Lines<'a> {
    page: &'a Page<'a>,
    indent: &'a str,
    text: String,
}

impl Lines<'_> {
    fn room(&self) -> usize {
        self.page.width.saturating_sub(self.indent.len() + "+ ".len()).max(20)
    }

    /// Each line starts with a sign, so that none of the user's can pass for anything else.
    fn push(&mut self, sign: char, style: Style, line: &str) {
        let indent = self.indent;
        let start = if self.page.has_signs_first && sign != '·' {
            format!("{sign}{indent}")
        } else {
            format!("{indent}{sign}")
        };
        let gap = if line.is_empty() { "" } else { " " };
        self.text += &format!("{style}{start}{gap}{line}{style:#}\n");
    }

    fn remark(&mut self, remark: &str) {
        self.text += &format!("{}{DIM}{remark}{DIM:#}\n", self.indent);
    }

    fn context(&mut self, line: &str) {
        match self.page.is_full {
            true => self.whole('·', DIM, line),
            false => self.push('·', DIM, &cut(&one_line(line), self.room().min(LONGEST_LINE))),
        }
    }

    /// A line that is wider than the page goes on behind an arrow.
    fn whole(&mut self, sign: char, style: Style, line: &str) {
        let line = one_line(&self.page.clipped(line, LONGEST_LINE));
        for (at, part) in broken(&line, self.room() - "↪ ".chars().count(), |part| part.rfind(' ')).iter().enumerate()
        {
            self.push(sign, style, &if at == 0 { part.clone() } else { format!("↪ {}", part.trim_start()) });
        }
    }

    fn edit(&mut self, (old, new): (&[&str], &[&str])) {
        for (sign, colour, lines, others) in [('-', AnsiColor::Red, old, new), ('+', AnsiColor::Green, new, old)] {
            for (at, line) in lines.iter().enumerate() {
                let other = others.get(at).filter(|_| !self.page.is_full).copied().unwrap_or_default();
                self.whole(sign, colour.on_default(), &from_the_difference(line, other));
            }
        }
    }
}

/// A long line loses what it begins with as the other does, so that cutting it does not hide how they differ.
fn from_the_difference(line: &str, other: &str) -> String {
    let alike = line.chars().zip(other.chars()).take_while(|(own, others)| own == others).count();
    match alike.checked_sub(LONGEST_LINE / 10).filter(|_| alike > LONGEST_LINE / 2) {
        Some(dropped) => ['…'].into_iter().chain(line.chars().skip(dropped)).collect(),
        None => line.to_owned(),
    }
}
