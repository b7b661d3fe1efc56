use std::sync::Arc;

use kmend_client::Source;
use kmend_client::lint::{self, Options};

use super::{config_map, object, pod};

fn mended(bytes: impl Into<Vec<u8>>) -> Vec<u8> {
    let (files, report) = lint::fix(&[Source::new("a.yaml", bytes)], &Options::default());
    assert!(report.findings.is_empty(), "{:#?}", report.findings);
    files[0].bytes().to_vec()
}

#[track_caller]
fn becomes(before: &str, after: &str) {
    assert_eq!(String::from_utf8(mended(before)).unwrap(), after);
}

#[test]
fn only_the_fault_changes() {
    let file = |[port, version, cpu, dir, mode]: [&str; 5]| {
        pod(&format!(
            "    ports: [ {{containerPort:   {port}}} ]  # é\n\n    # Why\n    args: [é, {version}]\n    resources:\n      \
             limits: {{cpu: {cpu}}}\n    {dir}: /\n  volumes:\n  - {{name: v, secret: {{secretName: s, defaultMode: {mode}}}}}"
        ))
    };
    becomes(
        &file(["'80'", "1.10", "0.5", "workingdir", "644"]),
        &file(["80", "\"1.10\"", "500m", "workingDir", "0644"]),
    );
}

#[test]
fn a_fault_behind_another_is_mended_too() {
    becomes(&config_map("Data:\n\ty: 1").replace("kind", "Kind"), &config_map("data:\n  \"y\": \"1\""));
}

#[test]
fn objects_that_ran_together_are_parted() {
    let (first, second) = (config_map("data: {a: b}"), object("v1", "Secret", "type: Opaque"));
    becomes(&format!("{first}{second}"), &format!("{first}---\n{second}"));
    becomes(&format!("{first}{second}").replace('\n', "\r\n"), &format!("{first}---\n{second}").replace('\n', "\r\n"));
}

#[test]
fn a_folded_script_keeps_its_lines() {
    let script = config_map("data:\n  run: >- # start\n    #!/bin/sh\n    true");
    becomes(&script, &script.replace(">-", "|-"));
}

#[test]
fn json_stays_json() {
    let file = |data| format!(r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "a"}}, {data}}}"#);
    becomes(&file(r#""Data": {"a": 1.10}"#), &file(r#""data": {"a": "1.10"}"#));
}

#[test]
fn the_encoding_is_kept() {
    let marked = |value| format!("\u{FEFF}{}", config_map(&format!("data: {{a: é, b: {value}}}")));
    becomes(&marked("1"), &marked("\"1\""));
    let utf16 = |value| marked(value).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    assert_eq!(mended(utf16("1")), utf16("\"1\""));
}

#[test]
fn what_has_two_answers_is_left_alone() {
    for text in [
        config_map("data:\n  a: b\n  a: c"),
        config_map("data:\n  a: b\n\tc: d"),
        config_map("dta: {}"),
        object("v1", "Secret", "data: {pin: 1234}"),
        pod("    ports: [{containerPort: &port 80}]\n    args: [*port]"),
        pod("    resources: {limits: {memory: 300m}}"),
    ] {
        let file = Source::new("a.yaml", text.as_str());
        let (files, report) = lint::fix(std::slice::from_ref(&file), &Options::default());
        assert!(Arc::ptr_eq(&files[0], &file) && report.findings.len() == 1, "{text}{:#?}", report.findings);
    }
}
