//! Findings in SARIF 2.1.0, which code-scanning services read.

use std::path::MAIN_SEPARATOR;

use kmend_client::lint::{Finding, Rule};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn log(findings: &[Finding]) -> Value {
    let rules: Value = Rule::ALL.iter().map(rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "kmend", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn rule(Rule { id, description, help, .. }: &Rule) -> Value {
    json!({
        "id": id,
        "shortDescription": message(description),
        "fullDescription": message(&format!("{description} {help}")),
        "help": message(help),
    })
}

/// In SARIF's messages, braces make a placeholder, and brackets a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

fn result(finding: &Finding) -> Value {
    let text = finding.fix.as_ref().map_or(finding.message.clone(), |fix| format!("{}\nFix: {fix}", finding.message));
    let locations = finding.place.iter().map(|place| {
        json!({"physicalLocation": {
            "artifactLocation": {"uri": uri(place.source.name())},
            "region": {"startLine": place.line, "startColumn": place.column},
        }})
    });
    json!({
        "ruleId": finding.id,
        "level": finding.severity.to_string(),
        "message": message(&text),
        "locations": locations.collect::<Value>(),
    })
}

fn uri(file: &str) -> String {
    let path = file.replace(MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), NOT_IN_URI))
}
