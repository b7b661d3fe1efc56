use super::{config_map, finds, is_quiet, pod, tells, with_metadata};

#[test]
fn tabs() {
    tells(&config_map("data:\n\ta: b"), "5 error tab-indentation", "indent with spaces");
    is_quiet(&config_map("data:\n  a: |\n    all:\n    \tmake"));
}

#[test]
fn a_bad_document_does_not_hide_the_next() {
    finds(&format!("a: [\n---\n{}", config_map("data: {a: 1}")), &["1 error syntax", "6 error unquoted-string"]);
}

#[test]
fn text_after_the_end() {
    tells(&config_map("...\ndata: {a: b}"), "5 warning ignored-text", "silently ignores");
    is_quiet(&config_map("...\n# the end"));
}

#[test]
fn what_an_editor_or_a_web_page_leaves() {
    tells(&config_map("data:\u{A0}{}"), "4 error syntax", "no-break space");
    tells(&config_map("data:\n\u{A0}\u{A0}a: b"), "5 error unknown-field", "no-break space");
    tells(&format!("{}---\n{}", config_map(""), pod("")).replace('\n', "\r"), "1 warning ignored-text", "bare CR");
    is_quiet(&config_map("data: {a: b\u{A0}c}").replace('\n', "\r\n"));
}

#[test]
fn input_with_no_object() {
    tells("# Nothing was rendered.\n---\n", "1 warning no-objects", "no object");
}

#[test]
fn keys_that_are_numbers() {
    tells(&config_map("data: {1.10: a}"), "4 warning respelled-key", "stored as \"1.1\"");
    is_quiet(&config_map("data: {9000: a}"));
}

#[test]
fn folded_scripts_and_certificates() {
    let folded = |key, lines: [&str; 2]| config_map(&format!("data:\n  {key}: >\n    {}", lines.join("\n    ")));
    tells(&folded("a", ["#!/bin/sh", "echo hi"]), "5 warning folded-script", "a script");
    tells(&folded("a", ["-----BEGIN CERTIFICATE-----", "MIIB"]), "5 warning folded-script", "a certificate");
    tells(&pod("    args:\n    - >\n      cd /a\n      exec b"), "9 warning folded-script", "write `|`");
    is_quiet(&pod("    args:\n    - >\n      cd /a &&\n      exec b\n      --flag"));
    is_quiet(&folded("a", ["Some prose, which was", "set on two lines."]));
}

#[test]
fn a_missing_type_or_name() {
    tells("kind: ConfigMap\nmetadata: {name: a}", "1 error missing-identity", "no apiVersion");
    tells("apiVersion: v1\nmetadata: {name: a}", "1 error missing-identity", "no kind");
    tells("apiVersion: v1\nKind: ConfigMap", "2 error missing-identity", "write `kind`");
    tells("- a", "1 error missing-identity", "not a Kubernetes object");
    tells(&with_metadata(""), "3 error missing-identity", "has no name");
    tells(&with_metadata("generateName: a-"), "3 warning missing-identity", "created but not applied");
    is_quiet("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization");
}

#[test]
fn an_object_twice_in_a_file() {
    let after_a = |metadata| format!("{}---\n{}", with_metadata("name: a"), with_metadata(metadata));
    tells(&after_a("name: a"), "7 warning repeated-object", "already on line 3");
    is_quiet(&after_a("name: a, namespace: other"));
}

#[test]
fn the_items_of_a_list_have_their_own_places() {
    let item = |name| format!("- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}\n");
    finds(&format!("apiVersion: v1\nkind: List\nitems:\n{}{}", item("a"), item("B")), &["5 error refused"]);
}
