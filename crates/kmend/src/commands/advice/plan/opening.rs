//! The topics that a plan opens with.

use std::collections::HashSet;

use kmend_client::advice::{Group, Remark, Topic};

use super::page::Page;
use super::rows;
use crate::prose::wrapped;

/// The topic, and how many objects it has, or how many images or errors.
pub(super) fn heading(topic: Topic, groups: &[Group]) -> String {
    let count = match topic {
        Topic::Images | Topic::Errors => groups.len(),
        _ => objects(groups).len(),
    };
    format!("{topic} ({count})")
}

/// Each object of these groups, once.
pub(super) fn objects<'g>(groups: impl IntoIterator<Item = &'g Group>) -> Vec<usize> {
    let mut seen = HashSet::new();
    groups.into_iter().flat_map(|group| &group.objects).copied().filter(|&object| seen.insert(object)).collect()
}

/// All that a topic says. One object stands above its lines, and several stand below theirs.
pub(super) fn whole(page: &Page, topic: Topic, groups: &[Group], margin: &str) -> String {
    let indent = format!("{margin}  ");
    let sign = if topic == Topic::Deleted { format!("{margin}- ") } else { margin.to_owned() };
    let each = |objects: &[usize], start: &str| -> String {
        let further = " ".repeat(start.len() + 2);
        objects.iter().map(|&object| wrapped(start, &further, &page.name(object), page.width)).collect()
    };
    let group = |Group { objects, remarks: lines, .. }: &Group| {
        let is_label = matches!(topic, Topic::Images | Topic::Restarts | Topic::MissedRestarts)
            && !lines.iter().any(|line| matches!(line, Remark::Finding { .. }));
        let said = |margin: &str| rows::in_opening(page, lines, margin);
        match (&objects[..], topic) {
            ([], _) => said(margin),
            (_, Topic::Deleted) if objects.len() > 1 && !lines.is_empty() => {
                let further = format!("{indent}    ");
                each(objects, &sign) + &format!("{indent}  for each of these {}:\n", objects.len()) + &said(&further)
            }
            (_, Topic::Deleted) => each(objects, &sign) + &said(&format!("{indent}  ")),
            _ if lines.is_empty() => each(objects, margin),
            _ if is_label => said(margin) + &page.all_names(objects, &format!("{indent}  ")),
            ([_], _) => each(objects, margin) + &said(&indent),
            _ => {
                let names = page.all_names(objects, &format!("{indent}  "));
                format!("{margin}each of {} objects\n{names}{}", objects.len(), said(&indent))
            }
        }
    };
    groups.iter().map(group).collect()
}
