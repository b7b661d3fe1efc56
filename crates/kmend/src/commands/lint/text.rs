//! Findings for a person to read.

use anstyle::{AnsiColor, Style};
use kmend_client::lint::{Finding, Report, Severity};

use crate::prose::{counted, one_line, width, wrapped};

const BOLD: Style = Style::new().bold();

pub(super) fn render(report: &Report, files: usize) -> String {
    let width = width();
    let mut page: String = report.findings.iter().map(|finding| entry(finding, width)).collect();
    if !report.undefined.is_empty() {
        let kinds: Vec<&str> = report.undefined.keys().map(String::as_str).collect();
        let objects = counted(report.undefined.values().sum(), "object");
        let note = format!("{objects} checked only in part, for want of a definition of {}", kinds.join(", "));
        page += &wrapped("", "  ", &note, width);
    }
    page + &wrapped("", "  ", &summary(report, files), width)
}

fn entry(finding: &Finding, width: usize) -> String {
    let colour =
        if finding.severity == Severity::Error { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    let place = finding.place.as_ref().map(|at| format!("{}:{}:{}: ", one_line(at.source.name()), at.line, at.column));
    let heading =
        format!("{BOLD}{}{BOLD:#}{colour}{}{colour:#} [{}]", place.unwrap_or_default(), finding.severity, finding.id);
    let label = if finding.is_fixable() { "  --fix: " } else { "  fix: " };
    let fix = finding.fix.as_ref().map(|fix| wrapped(label, &" ".repeat(label.len()), fix, width));
    format!("{heading}\n{}{}\n", wrapped("  ", "  ", &finding.message, width), fix.unwrap_or_default())
}

fn summary(report: &Report, files: usize) -> String {
    let checked = format!("{} in {}", counted(report.objects, "object"), counted(files, "file"));
    if report.findings.is_empty() {
        return format!("{checked}: nothing found");
    }
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    let found = format!("{checked}: {}, {}", counted(errors, "error"), counted(warnings, "warning"));
    match report.findings.iter().filter(|finding| finding.is_fixable()).count() {
        0 => found,
        fixable => format!("{found}; --fix mends {fixable}"),
    }
}
