//! A plan as JSON. Its long lists are printed an item at a time, since a tree of all of it would take much memory.

use std::mem::take;

use kmend_client::advice::{Group, Plan, Planned, Summary};
use kmend_manifest::to_json_pretty;
use serde_json::Value;

use crate::console::Console;

const INDENT: &str = "    ";

pub(super) fn print(mut plan: Plan, mut summary: Summary, console: &Console) {
    let (objects, details) = (take(&mut plan.objects), take(&mut summary.details));
    let opening: Vec<_> = summary.opening.iter_mut().map(|(_, groups)| take(groups)).collect();
    let mut frame = plan.into_value();
    frame["summary"] = summary.to_value();
    let mut frame = Frame { rest: &to_json_pretty(&frame), console };
    frame.fill("objects", 1, objects.into_iter().map(Planned::into_value));
    frame.fill("details", 2, details.iter().map(Group::to_value));
    for groups in opening {
        frame.fill("groups", 4, groups.iter().map(Group::to_value));
    }
    console.print(frame.rest);
}

/// The JSON in which those lists are empty, as far as it is yet to be printed.
struct Frame<'a> {
    rest: &'a str,
    console: &'a Console,
}

impl Frame<'_> {
    /// Prints up to the next list that has this key and depth, and then its items.
    fn fill(&mut self, key: &str, depth: usize, items: impl Iterator<Item = Value>) {
        let (outer, inner) = (format!("\n{}", INDENT.repeat(depth)), format!("\n{}", INDENT.repeat(depth + 1)));
        let opening = format!("{outer}\"{key}\": [");
        let (head, rest) = self.rest.split_once(&opening).expect("the frame has each of the lists, in this order");
        self.console.print(&[head, &opening].concat());
        let mut separator = "";
        for item in items {
            self.console.print(&[separator, &inner, &to_json_pretty(&item).trim_end().replace('\n', &inner)].concat());
            separator = ",";
        }
        self.console.print(if separator.is_empty() { "" } else { &outer });
        self.rest = rest;
    }
}
