//! Scripts and certificates whose lines `>` has run together.

use kmend_manifest::Style;

use super::walk::{Spot, Subject};
use crate::checks::finding::Finding;

/// Words that start a shell command, and are seldom an argument at the start of a line.
const COMMANDS: [&str; 30] = [
    "apk", "apt-get", "cat", "cd", "chmod", "chown", "cp", "curl", "done", "echo", "else", "esac", "exec", "exit",
    "export", "fi", "for", "if", "kubectl", "ln", "mkdir", "mv", "rm", "sed", "set", "sleep", "source", "touch",
    "until", "while",
];

/// After these a command may follow on the same line.
const JOINERS: [&str; 10] = [";", "&", "|", "{", "(", "'", "\"", " then", " do", " else"];

pub(super) fn find(subject: &Subject) -> Vec<Finding> {
    let mut findings = Vec::new();
    subject.walk(&mut |spot| findings.extend(folded(spot)));
    findings
}

fn folded(spot: &Spot) -> Option<Finding> {
    let value = spot.value.as_str().filter(|value| value.contains(' '))?;
    let is_shell = matches!(spot.key, "command" | "args" | "script") || spot.key.ends_with(".sh");
    if !is_shell && !value.starts_with("#!") && !value.contains("-----BEGIN ") {
        return None;
    }
    let node = spot.node().filter(|node| node.style() == Style::Folded)?;
    let lines: Vec<&str> = node.text().lines().skip(1).collect();
    let indent = lines.iter().find(|line| !line.trim().is_empty()).map(|line| line.len() - line.trim_start().len())?;
    // Empty lines and deeper ones keep their breaks.
    let flush = |at: usize| lines[at].get(indent..).filter(|line| line.starts_with(|c: char| !c.is_whitespace()));
    let mut joined = (1..lines.len()).filter_map(|at| flush(at - 1).zip(flush(at)));
    let (what, is_sure) = joined.find_map(|(above, below)| match above.trim_end() {
        pem if pem.starts_with("-----BEGIN ") && pem.ends_with("-----") => Some(("a certificate or key", true)),
        first if first.starts_with("#!") => Some(("a script", true)),
        above => (is_shell && are_two_commands(above, below)).then_some(("a script", false)),
    })?;
    let message = format!("{}: `>` joins the lines of {what} with spaces", spot.path());
    let finding = Finding::warning("folded-script", message).with_fix("write `|`, which keeps them").at(spot.place());
    let start = node.span().start.offset;
    Some(if is_sure { finding.with_edit(start..start + 1, "|") } else { finding })
}

fn are_two_commands(above: &str, below: &str) -> bool {
    let runs_on = JOINERS.iter().any(|joiner| above.ends_with(joiner) || above == joiner.trim());
    let word = below.split([' ', ';']).next().unwrap_or_default();
    above.starts_with('#') || above.ends_with('\\') || (!runs_on && COMMANDS.contains(&word))
}
