//! The flags that say how a plan is shown and when it fails.

use clap::{Args, ValueEnum};
use kmend_client::advice::{Action, Ignored, Op, Plan, Planned, Results, Summary};
use kmend_client::lint::Severity;

use super::page::Page;
use super::{json, markdown, text};
use crate::console::Console;
use crate::exit::Exit;
use crate::prose::{self, counted};

#[derive(Args)]
pub(super) struct Report {
    /// The form of the plan. Markdown fits a pull request's comment
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    /// Cut nothing, and reduce nothing to a count. Markdown may then be too long for a comment
    #[arg(long)]
    full: bool,

    /// Leave out changes and drift at this path and below it, such as 'metadata.labels[helm.sh/chart]'. A * stands for
    /// any text. May be repeated
    #[arg(long, value_name = "PATH", value_parser = ignored)]
    ignore: Vec<Ignored>,

    /// Exit with 3 if the plan has any of these
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<Flaw>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Flaw {
    /// A field that is in no file, and was set by somebody else
    Drift,
    /// A finding that is a warning, or a warning of the server's
    Warning,
}

fn ignored(path: &str) -> Result<Ignored, String> {
    path.parse().map_err(|error: kmend_client::Error| error.message().to_owned())
}

impl Report {
    /// Only JSON shows the objects as they would be stored.
    pub(super) fn results(&self) -> Results {
        if matches!(self.output, Format::Json) { Results::ForJson } else { Results::Dropped }
    }

    /// Prints the plan, and says how the command ends.
    pub(super) fn print(&self, mut plan: Plan, console: &Console) -> Exit {
        plan.errors.iter().for_each(|error| console.error(error));
        plan.ignore(&self.ignore);
        let flaws = self.flaws(&plan);
        let exit = match plan.fails() {
            true => Exit::Failure,
            false if !flaws.is_empty() => Exit::Flawed,
            false if plan.count(Action::Unchanged) == plan.objects.len() => Exit::Success,
            false => Exit::Found,
        };
        let summary = if self.full { Summary::full(&plan) } else { Summary::of(&plan) };
        match self.output {
            Format::Text => console.print_styled(&text::render(&Page::new(&plan, &summary, prose::width(), self.full))),
            Format::Markdown => console.print(&markdown::render(&plan, &summary, self.full)),
            Format::Json => json::print(plan, summary, console),
        }
        if exit == Exit::Flawed {
            console.note(&format!("--fail-on: the plan has {}", flaws.join(" and ")));
        }
        exit
    }

    /// How many there are of each flaw that is to fail the plan.
    fn flaws(&self, plan: &Plan) -> Vec<String> {
        let drift = |object: &Planned| object.changes.iter().filter(|change| change.op == Op::Drift).count();
        let warnings = |object: &Planned| {
            let own = object.findings.iter().filter(|finding| finding.severity == Severity::Warning);
            own.count() + object.server_warnings().count()
        };
        let counts = [
            (Flaw::Drift, plan.objects.iter().map(drift).sum(), "drifted field"),
            (Flaw::Warning, plan.objects.iter().map(warnings).sum(), "warning"),
        ];
        let met = counts.into_iter().filter(|(flaw, count, _)| *count > 0 && self.fail_on.contains(flaw));
        met.map(|(_, count, noun)| counted(count, noun)).collect()
    }
}
