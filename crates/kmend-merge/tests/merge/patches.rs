//! JSON Patch and merge patch.

use kmend_merge::json_patch::{self, Dialect};
use kmend_merge::merge_patch;
use serde_json::{Value, json};

use crate::yaml;

fn patched(patch: &str, dialect: Dialect) -> Option<Value> {
    let mut document = yaml("{count: 1, list: [a, b]}");
    json_patch::apply(&mut document, &yaml(patch), dialect).ok().map(|()| document)
}

#[test]
fn a_server_takes_what_the_rfc_refuses() {
    for (patch, result) in [
        ("[{op: replace, path: /new, value: 2}]", "{count: 1, list: [a, b], new: 2}"),
        ("[{op: test, path: /new, value: null}]", "{count: 1, list: [a, b]}"),
        ("[{op: remove, path: /list/-1}]", "{count: 1, list: [a]}"),
        ("[{op: add, path: /list/-1, value: c}]", "{count: 1, list: [a, b, c]}"),
        ("[{op: remove, path: /list/01}]", "{count: 1, list: [a]}"),
        ("[{op: add, path: /count}]", "{count: null, list: [a, b]}"),
        ("[{op: remove, path: skipped/count}]", "{list: [a, b]}"),
    ] {
        assert_eq!(patched(patch, Dialect::Kubernetes), Some(yaml(result)), "{patch}");
        assert_eq!(patched(patch, Dialect::Rfc6902), None, "{patch}");
    }
}

#[test]
fn the_rfc_takes_what_a_server_refuses() {
    for patch in ["[{op: add, path: '', value: {}}]", "[{op: copy, from: '', path: /copy}]"] {
        assert!(patched(patch, Dialect::Rfc6902).is_some() && patched(patch, Dialect::Kubernetes).is_none(), "{patch}");
    }
}

#[test]
fn an_error_names_the_operation_and_the_cause() {
    let patch = yaml("[{op: test, path: /a, value: {}}, {op: add, path: /a/b/c, value: 1}]");
    let error = json_patch::apply(&mut json!({"a": {}}), &patch, Dialect::Kubernetes).unwrap_err();
    assert_eq!(
        (error.status(), error.to_string().as_str()),
        (422, r#"operation 1, at "/a/b/c": nothing is at "/a/b""#)
    );
}

#[test]
fn a_patch_cannot_grow_a_document_without_bound() {
    let refusal = |operations: Vec<Value>| {
        let mut document = json!({"a": {}, "b": ["x".repeat(1000)]});
        let error = json_patch::apply(&mut document, &operations.into(), Dialect::Kubernetes).unwrap_err();
        assert_eq!(document, json!({"a": {}, "b": ["x".repeat(1000)]}));
        error
    };
    let doubling = vec![json!({"op": "copy", "from": "/b", "path": "/b/-"}); 40];
    assert!(refusal(doubling).to_string().contains("copies more than"));
    let nesting =
        yaml("[{op: add, path: /c, value: {}}, {op: move, from: /a, path: /c/a}, {op: move, from: /c, path: /a}]");
    assert!(
        refusal(nesting.as_array().unwrap().iter().cycle().take(3000).cloned().collect())
            .to_string()
            .contains("512 levels")
    );
    assert_eq!(refusal(vec![json!({"op": "test", "path": "/a", "value": {}}); 10_001]).status(), 413);
}

#[test]
fn a_made_patch_fails_on_a_list_that_has_shifted() {
    let patch = json_patch::two_way(&yaml("[{name: a}, {name: b}, {name: c}]"), &yaml("[{name: a}, {name: c}]"));
    assert_eq!(patch, yaml("[{op: test, path: /1/name, value: b}, {op: remove, path: /1}]"));
    assert!(json_patch::apply(&mut yaml("[{name: b}, {name: c}]"), &patch, Dialect::Rfc6902).is_err());
}

#[test]
fn only_kubernetes_drops_nulls_inside_a_list() {
    let (mut theirs, mut exact, patch) = (json!({}), json!({}), yaml("list: [{a: null}, null]"));
    merge_patch::apply(&mut theirs, &patch);
    merge_patch::apply_rfc7386(&mut exact, &patch);
    assert_eq!((theirs, exact), (yaml("list: [{}, null]"), patch));
}

#[test]
fn a_three_way_merge_patch_undoes_drift_and_spares_what_others_added() {
    let (last, live) = (yaml("{a: 1, gone: 1, map: {mine: 1}}"), yaml("{a: 2, gone: 1, map: {mine: 1, theirs: 1}}"));
    let patch = merge_patch::three_way(&last, &yaml("{a: 1, map: {}, empty: {}}"), &live);
    assert_eq!(patch, yaml("{a: 1, gone: null, map: {mine: null}, empty: {}}"));
}

#[test]
fn the_patches_that_panic_a_server_are_told_from_those_that_it_refuses() {
    for (patch, panics) in [
        ("[{op: replace, path: /list, value: null}, {op: add, path: /list/0, value: c}]", true),
        ("[{op: add, path: /a, value: null}, {op: move, from: /a, path: /b}, {op: remove, path: /b/c}]", true),
        ("[{op: test, path: /list, value: [a, null]}]", true),
        ("[{op: test, path: /missing}]", false),
        ("[{op: add, path: /a, value: {b: null}}, {op: add, path: /a/b/c, value: 1}]", false),
        ("[{op: replace, path: /list/1, value: null}, {op: test, path: /list, value: [a, b]}]", false),
        ("[{op: test, path: /list, value: [z, null]}]", false),
        ("[{op: add, path: /count/a, value: 1}]", false),
    ] {
        let error =
            json_patch::apply(&mut yaml("{count: 1, list: [a, b]}"), &yaml(patch), Dialect::Kubernetes).unwrap_err();
        assert_eq!((error.panics_a_server(), error.status()), (panics, if panics { 500 } else { 422 }), "{patch}");
    }
}
