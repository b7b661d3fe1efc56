//! A plan for a pull request. All that comes from the user stands in code, where Markdown reads nothing into it.
//!
//! The opening takes the room that it needs, and the details share what is left.

mod details;
mod names;
mod room;
mod topics;

use kmend_client::advice::{Plan, Summary};

use super::page::Page;
use crate::prose::wrapped;

/// What a comment shows without scrolling.
const WIDTH: usize = 100;

/// GitHub takes 65,536 characters. These are bytes, which fit however characters are counted, and they leave a little
/// for what a CI job adds.
const MOST_BYTES: usize = 65_000;

const CUT_SHORT: &str = "\nThis plan is cut to fit a comment. `kmend plan --full` shows all of it.\n";

pub(super) fn render(plan: &Plan, summary: &Summary, is_full: bool) -> String {
    let mut page = Page::new(plan, summary, WIDTH, is_full);
    page.has_signs_first = true;
    let title = format!("### kmend plan: {}\n", page.tally());
    let doubt = summary.unconfirmed.iter().map(|why| wrapped("unconfirmed: ", "  ", &page.clipped(why, 200), WIDTH));
    let notes = plan.notes.iter().map(|note| wrapped("note: ", "  ", note, WIDTH));
    let doubt = block(&doubt.chain(notes).collect::<String>());
    let (topics, details) = (topics::Opening::of(&page), details::Details::of(&page));
    let whole = [title.as_str(), &topics.whole(), &doubt, &details.whole()].concat();
    if is_full || whole.len() <= MOST_BYTES {
        return whole;
    }
    let room = MOST_BYTES.saturating_sub(title.len() + doubt.len() + CUT_SHORT.len());
    let opening = topics.within(room.saturating_sub(details::LEAST));
    let details = details.within(room.saturating_sub(opening.len()));
    [title.as_str(), &opening, &doubt, &details, CUT_SHORT].concat()
}

fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}

/// With no margin, a `diff` block colours the lines by their signs.
fn block(lines: &str) -> String {
    let fence = fence(lines, 3);
    if lines.is_empty() { String::new() } else { format!("\n{fence}diff\n{lines}{fence}\n") }
}

/// More backticks in a row than `text` has.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
