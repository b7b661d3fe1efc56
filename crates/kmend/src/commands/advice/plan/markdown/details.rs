//! What follows the opening in a comment. Where it is too long, long diffs and definitions give way first.

use std::cmp::Reverse;

use kmend_client::advice::{Group, Remark};

use super::super::page::Page;
use super::super::rows;
use super::names::Names;
use super::room::{admitted, first_lines, fitted, more, shared};
use super::{block, fence, plain};
use crate::prose::{counted, one_line};

/// The room that it takes to count all that is left out.
pub(super) const LEAST: usize = 400;

/// A section, or a change in one, gets this much room or is only counted.
const LEAST_SECTION: usize = 700;
const LEAST_ROW: usize = 300;

/// A change that takes more is a long diff.
const LONG_ROW: usize = 3000;

/// A section with more lines is folded, and so is each of more sections than this.
const MOST_UNFOLDED: usize = 12;

pub(super) struct Details<'a> {
    page: &'a Page<'a>,
    sections: Vec<Section>,
}

struct Section {
    title: Title,
    objects: Vec<usize>,
    /// The names of its objects, if it has several.
    names: String,
    /// The findings first.
    rows: Vec<String>,
    is_folded: bool,
    sort: Sort,
    warnings: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Usual,
    Definition,
    /// It has a long diff, or lists very many objects.
    Long,
}

struct Title {
    words: String,
    /// The object, or the first field or finding that several objects share. May be empty.
    name: String,
    /// What a folded section holds.
    holds: String,
}

impl<'a> Details<'a> {
    pub(super) fn of(page: &'a Page<'a>) -> Details<'a> {
        let summary = page.summary;
        let listed = [
            ("create", &summary.created),
            ("update, only in what is ignored", &summary.only_ignored),
            ("unchanged", &summary.unchanged),
        ];
        let listed = listed.into_iter().take(if page.is_full { 3 } else { 1 }).filter(|(_, of)| !of.is_empty());
        let mut sections: Vec<_> = listed.map(|(words, objects)| Section::listing(page, words, objects)).collect();
        sections.extend(summary.details.iter().map(|group| Section::of(page, group)));
        let are_many = sections.len() > MOST_UNFOLDED;
        for section in &mut sections {
            let lines = section.names.lines().chain(section.rows.iter().flat_map(|row| row.lines()));
            section.is_folded = are_many || lines.count() > MOST_UNFOLDED;
        }
        Details { page, sections }
    }

    pub(super) fn whole(&self) -> String {
        self.sections.iter().map(Section::whole).collect()
    }

    pub(super) fn within(&self, room: usize) -> String {
        let needs: Vec<_> = self.sections.iter().map(|section| section.whole().len()).collect();
        let mut sorts = [Sort::Usual, Sort::Definition, Sort::Long]
            .map(|sort| (0..needs.len()).filter(|&at| self.sections[at].sort == sort).collect::<Vec<_>>());
        // If not all are shown, those are that warn, that speak for most objects, or that can be shown most nearly whole.
        sorts[0].sort_by_key(|&at| (self.sections[at].warnings == 0, Reverse(self.sections[at].objects.len())));
        sorts[2].sort_by_key(|&at| needs[at]);
        let totals = sorts.each_ref().map(|sort| sort.iter().map(|&at| needs[at]).sum::<usize>());
        let are_crowded = admitted(&needs, 2 * LEAST_SECTION, room) < needs.len();
        let spare = room.saturating_sub(if are_crowded { LEAST.max(room / 16) } else { LEAST });
        let mut texts = vec![None; needs.len()];
        let mut fill = |sort: &[usize], room: usize| {
            let needs: Vec<_> = sort.iter().map(|&at| needs[at]).collect();
            let count = admitted(&needs, LEAST_SECTION, room);
            let render = |at: usize, room| {
                texts[sort[at]] = self.sections[sort[at]].within(room);
                texts[sort[at]].clone().unwrap_or_default()
            };
            shared(&needs[..count], room, render).concat()
        };
        let usual = fill(&sorts[0], spare - (totals[1] + totals[2]).min(spare / 4));
        shared(&totals[1..], spare.saturating_sub(usual.len()), |at, room| fill(&sorts[at + 1], room));
        let left_out: Vec<_> =
            self.sections.iter().zip(&texts).filter(|(_, text)| text.is_none()).map(|pair| pair.0).collect();
        let text: String = texts.into_iter().flatten().collect();
        let rest = self.left_out(&left_out, room.saturating_sub(text.len()));
        text + &rest
    }

    /// Counts the sections that there is no room for, and names their objects as far as it can.
    fn left_out(&self, sections: &[&Section], room: usize) -> String {
        if sections.is_empty() {
            return String::new();
        }
        let mut objects: Vec<_> = sections.iter().flat_map(|section| &section.objects).copied().collect();
        objects.sort_unstable();
        objects.dedup();
        let (mut holds, warnings) = (counted(objects.len(), "object"), sections.iter().map(|one| one.warnings).sum());
        holds.extend((warnings > 0).then(|| format!(", with {}", counted(warnings, "warning"))));
        let (title, names) =
            (Title { words: "left out".into(), name: String::new(), holds }, Names::of(self.page, &objects, ""));
        fitted(room, |room| title.over(&names.within(room), true)).unwrap_or_else(|| title.over("", false))
    }
}

impl Section {
    fn listing(page: &Page, words: &str, objects: &[usize]) -> Section {
        let title = Title { words: words.to_owned(), name: String::new(), holds: counted(objects.len(), "object") };
        let sort = if objects.len() > 100 { Sort::Long } else { Sort::Usual };
        let sign = if words == "create" { "+ " } else { "" };
        let rows = objects.iter().map(|&object| page.wrapped(sign, &page.name(object))).collect();
        Section { title, objects: objects.to_vec(), names: String::new(), rows, is_folded: false, sort, warnings: 0 }
    }

    fn of(page: &Page, group: &Group) -> Section {
        let count = |is_so: fn(&&Remark) -> bool| group.remarks.iter().filter(is_so).count();
        let warnings = count(|line| matches!(line, Remark::Finding { .. }));
        let notes = count(|line| matches!(line, Remark::Note(_) | Remark::Unconfirmed(_)));
        let counts = [(warnings, "warning"), (group.remarks.len() - warnings - notes, "change"), (notes, "note")];
        let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun));
        let holds = counts.collect::<Vec<_>>().join(", ");
        let (words, name, names) = match &group.objects[..] {
            &[object] => (page.plan.objects[object].action.to_string(), page.name(object), String::new()),
            objects => {
                let first = match &group.remarks[0] {
                    Remark::Change { label, .. } => one_line(&page.clipped(label, 60)),
                    Remark::Finding { finding, .. } => finding.id.to_owned(),
                    _ => String::new(),
                };
                (format!("each of {} objects", objects.len()), first, page.some_names(objects, "    "))
            }
        };
        let mut rows: Vec<_> = rows::in_details(page, group, "").iter().map(|row| plain(row)).enumerate().collect();
        rows.sort_by_key(|(at, _)| !matches!(group.remarks.get(*at), Some(Remark::Finding { .. })));
        let sort = match page.plan.objects[group.objects[0]].resource.kind.as_str() {
            _ if warnings > 0 => Sort::Usual,
            "CustomResourceDefinition" => Sort::Definition,
            _ if rows.iter().any(|(_, row)| row.len() > LONG_ROW) => Sort::Long,
            _ => Sort::Usual,
        };
        let (title, rows) = (Title { words, name, holds }, rows.into_iter().map(|(_, row)| row).collect());
        Section { title, objects: group.objects.clone(), names, rows, is_folded: false, sort, warnings }
    }

    fn whole(&self) -> String {
        self.title.over(&(self.names.clone() + &self.rows.concat()), self.is_folded)
    }

    /// `None` if not even its title fits.
    fn within(&self, room: usize) -> Option<String> {
        const COUNT: usize = 30;
        let needs: Vec<_> = self.rows.iter().map(String::len).collect();
        let shortened = |room: usize| {
            let names = first_lines(&self.names, room / 3);
            let room = room.saturating_sub(names.len() + COUNT);
            let count = admitted(&needs, LEAST_ROW, room);
            let rows = shared(&needs[..count], room, |at, room| row_within(&self.rows[at], room));
            let others = (count < needs.len()).then(|| format!("… and {}\n", more(needs.len() - count, "item")));
            self.title.over(&[names].into_iter().chain(rows).chain(others).collect::<String>(), self.is_folded)
        };
        Some(self.whole()).filter(|whole| whole.len() <= room).or_else(|| fitted(room, shortened))
    }
}

/// A diff gives up its context before any line that changes.
fn row_within(row: &str, room: usize) -> String {
    let is_context = |line: &&str| line.starts_with("    ·");
    if row.len() <= room || row.starts_with(['?', '=']) {
        return first_lines(row, room);
    }
    first_lines(&row.split_inclusive('\n').filter(|line| !is_context(line)).collect::<String>(), room)
}

impl Title {
    fn over(&self, lines: &str, is_folded: bool) -> String {
        let Title { words, name, holds } = self;
        if is_folded {
            let name = name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let name = if name.is_empty() { name } else { format!(" <code>{name}</code>") };
            return format!(
                "\n<details><summary><b>{words}</b>{name}: {holds}</summary>\n{}\n</details>\n",
                block(lines)
            );
        }
        let (quote, pad) = (fence(name, 1), if name.contains('`') { " " } else { "" });
        let name = if name.is_empty() { format!("({holds})") } else { format!("{quote}{pad}{name}{pad}{quote}") };
        format!("\n**{words}** {name}\n{}", block(lines))
    }
}
