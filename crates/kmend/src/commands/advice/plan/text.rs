//! A plan for a terminal.

use anstyle::AnsiColor;
use kmend_client::advice::{Action, Group, Topic};

use super::page::{BOLD, DIM, Page};
use super::{opening, rows};
use crate::prose::{counted, wrapped};

pub(super) fn render(page: &Page) -> String {
    let Page { plan, summary, width, .. } = *page;
    // Errors have gone to standard error.
    let topics = summary.opening.iter().filter(|(topic, _)| *topic != Topic::Errors).map(|(topic, groups)| {
        let is_grave = *topic < Topic::RightsGained;
        let style = if is_grave { AnsiColor::Red.on_default().bold() } else { BOLD };
        format!("{style}{}{style:#}\n{}", opening::heading(*topic, groups), opening::whole(page, *topic, groups, "  "))
    });
    let mut rest: String = summary.created.iter().map(|&object| heading(page, object)).collect();
    rest.extend(summary.details.iter().map(|group| details(page, group)));
    match summary.only_ignored.len() {
        _ if page.is_full => rest.extend(summary.only_ignored.iter().map(|&object| heading(page, object))),
        0 => {}
        count => rest += &format!("{}: update, only in what is ignored\n", counted(count, "object")),
    }
    // Otherwise the last line counts them.
    if page.is_full || summary.unchanged.len() == 1 {
        rest.extend(summary.unchanged.iter().map(|&object| heading(page, object)));
    }
    rest.extend(summary.unconfirmed.iter().map(|why| wrapped("unconfirmed: ", "  ", why, width)));
    rest.extend(plan.notes.iter().map(|note| wrapped("note: ", "  ", note, width)));
    let has_tally = plan.objects.len() + plan.errors.len() > 1 || summary.ignored > 0;
    let tally = if has_tally { wrapped("", "", &page.tally(), width) } else { String::new() };
    let parts = [topics.collect(), rest, tally];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<String>>().join("\n")
}

fn heading(page: &Page, object: usize) -> String {
    let action = page.plan.objects[object].action;
    let colour = match action {
        Action::Create => AnsiColor::Green.on_default(),
        Action::Update => AnsiColor::Yellow.on_default(),
        Action::Unchanged => DIM,
        _ => AnsiColor::Red.on_default(),
    };
    let name = page.wrapped("", &page.name(object));
    format!("{BOLD}{}{BOLD:#}: {colour}{action}{colour:#}\n", name.trim_end())
}

fn details(page: &Page, group: &Group) -> String {
    let heading = match &group.objects[..] {
        &[object] => heading(page, object),
        objects => format!("{BOLD}each of {} objects{BOLD:#}\n{}", objects.len(), page.some_names(objects, "    ")),
    };
    heading + &rows::in_details(page, group, "  ").concat()
}
