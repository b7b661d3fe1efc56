//! Findings in SARIF 2.1.0, which code-scanning services read.

use std::collections::BTreeSet;
use std::path::MAIN_SEPARATOR;

use kmend_client::lint::Finding;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const NOT_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn log(findings: &[Finding]) -> Value {
    let ids: BTreeSet<&str> = findings.iter().map(|finding| finding.id).collect();
    let rules: Value = ids.into_iter().map(|id| json!({"id": id})).collect();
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
        // In SARIF's messages, brackets make a link.
        "message": {"text": text.replace("](", "\\](")},
        "locations": locations.collect::<Value>(),
    })
}

fn uri(file: &str) -> String {
    let path = file.replace(MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), NOT_IN_URI))
}
