//! `--applyset` where kmend does more than kubectl: plans, diffs, new kinds and the safe default.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SET: &str = "-n default --prune --applyset=set";

fn object(kind: &str, name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
}

/// Plays a transcript in which SET stands for the flags.
#[track_caller]
fn play(transcript: &str) {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let sandbox = Sandbox::new();
    sandbox.file("definition.json", definition.to_string());
    sandbox.file(
        "widget.json",
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}).to_string(),
    );
    for (file, kind, name) in
        [("map", "ConfigMap", "a"), ("account", "ServiceAccount", "b"), ("space", "Namespace", "shop")]
    {
        sandbox.file(&format!("{file}.json"), object(kind, name).to_string());
    }
    sandbox.file("kinds", "kmend get secret set -o jsonpath='{..applyset\\.kubernetes\\.io/contains-group-kinds}'");
    sandbox.play(&transcript.replace("SET", SET));
}

#[test]
fn a_plan_and_a_diff_show_the_parent_and_what_is_pruned_and_write_nothing() {
    play(
        r#"
$ kmend plan SET -f map.json -f account.json -o json | grep '"action"' | xargs
action: create, action: create, action: create,
$ kmend apply SET -f map.json -f account.json
configmap/a created
serviceaccount/b created
$ kmend plan SET -f map.json -f account.json > /dev/null && kmend diff SET -f map.json -f account.json
$ kmend plan SET -f map.json -o json | grep -E '^ {12}"(action|kind)"' | xargs
action: unchanged, kind: ConfigMap, action: delete, kind: ServiceAccount, action: update, kind: Secret,
$ kmend diff SET -f map.json | grep -E '^[-+] .*(kinds|name):'
-    applyset.kubernetes.io/contains-group-kinds: ConfigMap,ServiceAccount
+    applyset.kubernetes.io/contains-group-kinds: ConfigMap
-  name: b
$ sh kinds
ConfigMap,ServiceAccount
$ kmend plan -n absent --prune --applyset=set -f map.json -o json 2> /dev/null | grep '"action"' | xargs
action: refused,
"#,
    );
}

#[test]
fn a_kind_that_the_same_run_defines_is_recorded_and_pruned() {
    play(
        "
$ kmend apply SET -f widget.json -f map.json > /dev/null 2>&1; sh kinds
ConfigMap
$ echo nonsense | kmend apply SET -f definition.json -f widget.json -f - > /dev/null 2>&1; sh kinds
ConfigMap,CustomResourceDefinition.apiextensions.k8s.io,Widget.example.com
$ kmend apply SET -f map.json --safe
configmap/a unchanged
customresourcedefinition.apiextensions.k8s.io/widgets.example.com pruned
widget.example.com/w pruned
$ sh kinds
ConfigMap
",
    );
}

#[test]
fn what_is_held_back_stays_in_the_set() {
    play(
        "
$ kmend apply SET -f space.json -f map.json > /dev/null && kmend -n shop create configmap records
configmap/records created
$ kmend apply SET -f map.json --safe
configmap/a unchanged
error: namespace/shop: pruning this Namespace deletes all that it holds: configmap/records [prune-takes-contents]
...
 = help: keep it in the files, or move what it holds
[exit 1]
$ sh kinds
ConfigMap,Namespace
",
    );
}

#[test]
fn a_controllers_copy_of_the_label_makes_no_member() {
    play(
        r#"
$ kmend apply SET -f map.json -f account.json > /dev/null && kmend create configmap made > /dev/null
$ kmend get serviceaccount b -o jsonpath='{"{"}"metadata": {"{"}"labels": {.metadata.labels}, "ownerReferences": [{"{"}"apiVersion": "v1", "kind": "ServiceAccount", "name": "b", "uid": "{.metadata.uid}", "controller": true}]}}' > owned
$ kmend patch configmap made --patch-file owned --field-manager=operator
configmap/made patched
$ kmend apply SET -f map.json -f account.json --safe 2>&1 | grep -E 'error|pruned'
error: configmap/made: it has the ApplySet's label, but belongs to the ServiceAccount b, and was in no file [prune-takes-dependent]
$ kmend apply SET -f map.json --safe
configmap/a unchanged
configmap/made pruned
serviceaccount/b pruned
"#,
    );
}

#[test]
fn undo_brings_back_a_pruned_member_and_its_kind_in_the_parent() {
    play(
        "
$ kmend apply SET -f map.json -f account.json > /dev/null && kmend apply SET -f map.json
configmap/a unchanged
serviceaccount/b pruned
$ kmend undo > /dev/null 2>&1 && sh kinds
ConfigMap,ServiceAccount
$ kmend apply SET -f map.json
configmap/a unchanged
serviceaccount/b pruned
",
    );
}
