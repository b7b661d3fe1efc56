//! A plan for a pull request. All that comes from the user stands in code, where Markdown reads nothing into it.

use kmend_client::advice::{Action, Plan};
use kmend_client::lint::Finding;

use super::text;
use crate::prose::wrapped;

/// What a comment shows without scrolling.
const WIDTH: usize = 100;

pub(super) fn render(plan: &Plan) -> String {
    let mut page = format!("### kmend plan: {}\n", text::summary(plan));
    let errors = plan.errors.iter().map(|error| text::finding(&Finding::of("error", error), "", WIDTH));
    let shared = text::shared_doubt(plan);
    page += &block(&errors.chain(shared.map(|why| wrapped("unconfirmed: ", "  ", why, WIDTH))).collect::<String>());
    for (object, name) in plan.objects.iter().zip(text::names(plan)) {
        let body = block(&text::body(object, shared.is_none(), "", WIDTH));
        if object.action != Action::Unchanged || !body.is_empty() {
            let (quote, pad) = (fence(&name, 1), if name.contains('`') { " " } else { "" });
            page += &format!("\n**{}** {quote}{pad}{name}{pad}{quote}\n", object.action);
        }
        page += &body;
    }
    page
}

/// With no margin, a `diff` block colours the lines by their signs.
fn block(styled: &str) -> String {
    let lines = anstream::adapter::strip_str(styled).to_string();
    let fence = fence(&lines, 3);
    if lines.is_empty() { lines } else { format!("\n{fence}diff\n{lines}{fence}\n") }
}

/// More backticks in a row than `text` has.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
