//! Findings for a person to read.

use anstyle::{AnsiColor, Style};
use kmend_client::lint::{Finding, PassedOver, Report, Severity};

use crate::prose::{counted, one_line, width, wrapped};

const BOLD: Style = Style::new().bold();

pub(super) fn render(report: &Report) -> String {
    let width = width();
    let mut page: String = report.findings.iter().map(|finding| entry(finding, width)).collect();
    if !report.undefined.is_empty() {
        let kinds: Vec<&str> = report.undefined.keys().map(String::as_str).collect();
        let objects = counted(report.undefined.values().sum(), "object");
        let note = format!("{objects} checked only in part, for want of a definition of {}", kinds.join(", "));
        page += &wrapped("", "  ", &note, width);
    }
    page.extend(passed_over(report.passed_over).map(|note| wrapped("", "  ", &note, width)));
    page + &wrapped("", "  ", &summary(report), width)
}

fn passed_over(PassedOver { others, templates, patches, encrypted, .. }: PassedOver) -> Option<String> {
    let parts = [
        (others, "file", " with no manifest"),
        (templates, "template", ""),
        (patches, "Kustomize file", " that no build uses"),
        (encrypted, "encrypted file", ""),
    ];
    let told =
        parts.into_iter().filter(|(count, ..)| *count > 0).map(|(count, noun, rest)| counted(count, noun) + rest);
    Some(Vec::from_iter(told).join(", ")).filter(|list| !list.is_empty()).map(|list| format!("passed over {list}"))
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

fn summary(report: &Report) -> String {
    let places = match (counted(report.files, "file"), counted(report.builds, "build")) {
        (files, _) if report.builds == 0 => files,
        (_, builds) if report.files == 0 => builds,
        (files, builds) => format!("{files} and {builds}"),
    };
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    let found = match errors + warnings {
        0 => "nothing found".to_owned(),
        _ => format!("{}, {}", counted(errors, "error"), counted(warnings, "warning")),
    };
    let mut line = format!("{} in {places}: {found}", counted(report.objects, "object"));
    if report.ignored > 0 {
        line += &format!(", {} ignored", report.ignored);
    }
    match report.findings.iter().filter(|finding| finding.is_fixable()).count() {
        0 => line,
        fixable => format!("{line}; --fix mends {fixable}"),
    }
}
