//! Strategic merge patch.

use kmend_merge::strategic::{self, Error};
use serde_json::Value;

use crate::{pod_type, yaml};

fn spec(fields: &str) -> Value {
    yaml(&format!("spec: {{{fields}}}"))
}

/// The names of the containers a, b, c and d after a patch of the Pod's spec.
fn containers_after(patch: &str) -> Result<String, Error> {
    let mut pod = spec("containers: [{name: a}, {name: b}, {name: c}, {name: d}]");
    strategic::apply(&mut pod, &spec(patch), pod_type())?;
    Ok(pod["spec"]["containers"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap()).collect())
}

#[test]
fn items_end_up_in_the_order_that_kubernetes_gives_them() {
    for (patch, order) in [
        ("containers: [{name: x}]", "xabcd"),
        ("containers: [{name: c}, {name: x}]", "abcxd"),
        ("containers: [{name: d}, {name: a}]", "bcda"),
        ("containers: [{name: b, $patch: delete}]", "acd"),
        ("containers: [{$patch: replace}, {name: x}]", "x"),
        ("$setElementOrder/containers: [{name: c}, {name: a}]", "bcad"),
        ("$setElementOrder/containers: [{name: x}], containers: [{name: x}, {name: a, $patch: delete}]", "bcdx"),
    ] {
        assert_eq!(containers_after(patch).unwrap(), order, "{patch}");
    }
}

#[test]
fn a_faulty_patch_has_the_servers_status_and_words() {
    for (patch, status, words) in [
        ("containers: [{image: x}]", 500, "map: map[image:x] does not contain declared merge key: name"),
        ("$patch: merge", 500, "unknown patch type: merge in map: map[$patch:merge]"),
        ("$retainKeys: [a], hostname: x", 400, "invalid patch format of retainKeys"),
        ("$setElementOrder/containers: [{name: a}], containers: [{name: b}]", 500, "doesn't match $setElementOrder"),
    ] {
        let error = containers_after(patch).unwrap_err();
        assert!(error.status() == status && error.to_string().contains(words), "{patch}: {error}");
    }
}

#[test]
fn a_set_merges_and_loses_values_by_directive() {
    let mut pod = yaml("metadata: {finalizers: [a, b]}");
    let patch = strategic::two_way(&pod, &yaml("metadata: {finalizers: [c, a]}"), pod_type()).unwrap();
    let directives = "$deleteFromPrimitiveList/finalizers: [b], $setElementOrder/finalizers: [c, a]";
    assert_eq!(patch, yaml(&format!("metadata: {{finalizers: [c], {directives}}}")));
    strategic::apply(&mut pod, &patch, pod_type()).unwrap();
    assert_eq!(pod, yaml("metadata: {finalizers: [c, a]}"));
}

#[test]
fn a_three_way_patch_clears_a_volumes_old_source() {
    let (mut live, new) = (spec("volumes: [{name: v, emptyDir: {}}]"), spec("volumes: [{name: v, secret: {}}]"));
    let patch = strategic::three_way(&yaml("{}"), &new, &live, pod_type(), true).unwrap();
    assert_eq!(patch["spec"]["volumes"], yaml("[{name: v, secret: {}, $retainKeys: [name, secret]}]"));
    strategic::apply(&mut live, &patch, pod_type()).unwrap();
    assert_eq!(live, new);
}

#[test]
fn without_overwrite_only_a_field_that_both_changed_is_refused() {
    let image = |image| spec(&format!("containers: [{{name: a, image: {image}}}]"));
    let error = strategic::three_way(&image("old"), &image("new"), &image("edited"), pod_type(), false).unwrap_err();
    assert_eq!(error, Error::Drift("spec.containers[a].image".into()));
    let live = spec("containers: [{name: a, image: old, tty: true}]");
    assert!(strategic::three_way(&image("old"), &image("new"), &live, pod_type(), false).is_ok());
}
