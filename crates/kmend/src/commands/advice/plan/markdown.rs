//! A plan for a pull request. All that comes from the user stands in code, where Markdown reads nothing into it.

use kmend_client::advice::{Action, Plan};

use super::text;

/// What a comment shows without scrolling.
const WIDTH: usize = 100;

pub(super) fn render(plan: &Plan) -> String {
    let mut page = format!("### kmend plan: {}\n", text::summary(plan));
    for (object, name) in plan.objects.iter().zip(text::names(plan)) {
        // With no margin, a `diff` block colours the lines by their signs.
        let body = anstream::adapter::strip_str(&text::body(object, "", WIDTH)).to_string();
        if object.action != Action::Unchanged || !body.is_empty() {
            let (quote, pad) = (fence(&name, 1), if name.contains('`') { " " } else { "" });
            page += &format!("\n**{}** {quote}{pad}{name}{pad}{quote}\n", object.action);
        }
        if !body.is_empty() {
            let fence = fence(&body, 3);
            page += &format!("\n{fence}diff\n{body}{fence}\n");
        }
    }
    page
}

/// More backticks in a row than `text` has.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
