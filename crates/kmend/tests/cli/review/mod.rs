//! What a reviewer learns from a plan. `docs/plan.md` holds the main transcripts.

mod comment;
mod rights;

use std::path::Path;

use serde_json::{Value, json};

use crate::manual;
use crate::sandbox::Sandbox;

/// A store that holds `old`, beside the file `new.yaml`.
fn between(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", old).file("new.yaml", new).play("$ kmend apply --server-side -f old.yaml > /dev/null");
    sandbox
}

fn file(objects: impl IntoIterator<Item = Value>) -> String {
    objects.into_iter().map(|object| format!("---\n{object}\n")).collect()
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

fn deployment(name: &str, image: &str, chart: &str) -> Value {
    let (labels, pod) = (json!({"app": name}), json!({"containers": [{"name": "app", "image": image}]}));
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let metadata = json!({"name": name, "labels": {"helm.sh/chart": chart}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
}

fn definition(fields: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let names = json!({"plural": "backups", "kind": "Backup"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "backups.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]},
    })
}

#[test]
fn old_and_new_manifests_tell_a_reviewer_what_matters() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/transcripts/review.md");
    assert_eq!(manual::play(&page), 3);
}

#[test]
fn what_repeats_is_said_once_and_noise_can_be_ignored() {
    let release = |image, chart| {
        let changing = [deployment("a", image, chart), deployment("b", image, chart), deployment("c", "db:1", chart)];
        file(changing.into_iter().chain(["d", "e"].map(|name| config_map(name, json!({"k": "v"})))))
    };
    between(&release("web:1", "shop-1"), &release("web:2", "shop-2")).play(
        r#"
$ COLUMNS=80 kmend plan --server-side -f new.yaml
Images (1)
  web:1 → web:2
      deployment.apps/a, deployment.apps/b
Pods that restart (2)
  in a rolling update
      deployment.apps/a, deployment.apps/b

each of 3 objects
    deployment.apps/a, deployment.apps/b, deployment.apps/c
  ~ metadata.labels[helm.sh/chart]  shop-1 → shop-2  new.yaml:2
each of 2 objects
    deployment.apps/a, deployment.apps/b
  ~ containers[app].image  web:1 → web:2  new.yaml:2

3 to update, 2 unchanged
[exit 1]
$ kmend plan --server-side -f new.yaml --ignore metadata.labels.helm.sh/chart --ignore 'containers[*]'
Images (1)
...
3 objects: update, only in what is ignored

3 to update, 2 unchanged; 5 changes ignored
[exit 1]
$ kmend plan --server-side -f new.yaml --ignore metadata.labels.helm --ignore metadata.lab | tail -1
3 to update, 2 unchanged
$ kmend plan --server-side -f new.yaml --ignore '*[helm.sh/*]' -o json | grep -c -e shop-1 -e '"ignoredChanges": 3'
1
$ kmend plan --server-side -f new.yaml --full | grep -c unchanged
3
$ kmend plan -f new.yaml --ignore /metadata/labels
error: invalid value '/metadata/labels' for '--ignore <PATH>': a path is written as a plan prints it[..]
...
[exit 2]"#,
    );
}

#[test]
fn json_has_the_summary() {
    let sandbox = between(&file([deployment("a", "web:1", "c")]), &file([deployment("a", "web:2", "c")]));
    let plan: Value = serde_json::from_str(&sandbox.run("kmend plan --server-side -f new.yaml -o json; true")).unwrap();
    let image = json!({"type": "image", "before": "web:1", "after": "web:2", "text": "web:1 → web:2"});
    let images = json!({"topic": "images", "groups": [{"objects": [0], "remarks": [image]}]});
    assert_eq!(plan["summary"]["opening"][0], images);
    assert_eq!(plan["summary"]["details"][0]["remarks"][0]["path"], plan["objects"][0]["changes"][0]["path"]);
    assert_eq!(plan["objects"][0]["notes"], json!(["its Pods restart, in a rolling update"]));
}

#[test]
fn a_warning_that_repeats_is_counted_and_can_fail_the_plan() {
    let secret =
        |name| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": {"k": "eA=="}});
    Sandbox::new().file("new.yaml", file(["a", "b", "c"].map(secret))).play(
        "
$ kmend plan -f new.yaml --fail-on=drift | grep -A1 -e warning -e each
each of 3 objects
    secret/a
--
  warning [secret-in-last-applied], the first of 3
...
$ kmend plan -f new.yaml --full | grep -c secret-in-last-applied
3
$ kmend plan -f new.yaml --fail-on=drift > /dev/null
[exit 1]
$ kmend plan -f new.yaml --fail-on=drift,warning > /dev/null
--fail-on: the plan has 3 warnings
[exit 3]
$ kmend plan -f new.yaml --fail-on=warning -n nowhere > /dev/null
[exit 2]",
    );
}

#[test]
fn drift_shows_its_value_unless_that_is_secret() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "b"}, "data": {"k": "eA=="}});
    let both = file([config_map("a", json!({"k": "v"})), secret]);
    between(&both, &both).play(
        r#"
$ kmend patch configmap a -p 'data: {debug: "true", notes: "a\nb"}'; kmend patch secret b -p 'stringData: {word: sesame}'
configmap/a patched
secret/b patched
$ kmend plan --server-side -f new.yaml --fail-on=drift
configmap/a: unchanged
  ? data.debug  "true"  drift: in no file; set by kubectl-patch
  ? data.notes          drift: in no file; set by kubectl-patch
      · a
      · b
secret/b: unchanged
  ? data.word  ***  drift: in no file; set by kubectl-patch

2 unchanged
--fail-on: the plan has 3 drifted fields
[exit 3]
$ kmend plan --server-side -f new.yaml --fail-on=drift --ignore data
2 unchanged; 3 changes ignored"#,
    );
}

#[test]
fn a_long_file_shows_its_last_change_and_an_edit_that_repeats_once() {
    let version = |timeout, auth| {
        let pools: String = (1..=30).map(|pool| format!("[pool{pool}]\nsize = 5\ntimeout = {timeout}\n")).collect();
        file([config_map("long", json!({"app.conf": format!("{pools}auth = {auth}\n")}))])
    };
    between(&version(10, "required"), &version(20, "none")).play(
        "
$ kmend plan --server-side -f new.yaml
configmap/long: update
  ~ data[app.conf]    new.yaml:2
      · [pool1]
      · size = 5
      - timeout = 10
      + timeout = 20
      @@ the same edit is made 28 more times
      · [pool2]
      · size = 5
      @@ line 88
      · [pool30]
      · size = 5
      - timeout = 10
      - auth = required
      + timeout = 20
      + auth = none
[exit 1]
$ kmend plan --server-side -f new.yaml --full | grep -c '+ timeout = 20'
30
$ kmend plan --server-side -f new.yaml -o markdown | grep auth
-     auth = required
+     auth = none",
    );
}

#[test]
fn no_change_of_a_file_is_lost_among_many_or_in_a_long_line() {
    let version = |word: &str| {
        let many: String = (0..200).map(|line| format!("{line} = {word}{line}\n::error::x\n")).collect();
        let json = json!({"a": "a".repeat(500), "m": format!("m-{word}"), "z": format!("z-{word}")}).to_string();
        file([config_map("a", json!({"many": many, "json": json, "line": format!("{}={word}", "x".repeat(900))}))])
    };
    let said = between(&version("old"), &version("new")).run("COLUMNS=80 kmend plan --server-side -f new.yaml");
    for change in ["+ 199 = new199", "\"m-new\"", "\"z-new\"", "x=new", "x=old"] {
        assert!(said.contains(change), "{change}\n{said}");
    }
    assert!(said.lines().all(|line| line.chars().count() <= 80 && !line.trim_start().starts_with("::")), "{said}");
}

#[test]
fn a_definition_is_told_by_the_fields_of_its_objects() {
    let version = |words: &str, is_new: bool| {
        let text = json!({"type": "string", "description": words});
        let mut reference = json!({"type": "object", "description": words, "properties": {"name": text}});
        let mut fields =
            json!({"keepDays": {"type": "integer"}, "labels": {"type": "object", "default": {"description": words}}});
        fields["labels"]["x-kubernetes-preserve-unknown-fields"] = true.into();
        if is_new {
            reference["properties"]["key"] = text.clone();
            fields = json!({"description": text, "labels": fields["labels"]});
        }
        ["from", "to", "via"].iter().for_each(|field| fields[field] = reference.clone());
        let deep = ["requiredDuringSchedulingIgnoredDuringExecution", "podAntiAffinity", "affinityOfEachWorker"];
        let leaf = json!({"type": "integer", "maximum": if is_new { 5 } else { 9 }});
        fields["workers"] =
            deep.iter().fold(leaf, |inner, name| json!({"type": "object", "properties": {*name: inner}}));
        file([definition(fields)])
    };
    between(&version("old", false), &version("new", true)).play(
        "
$ COLUMNS=80 kmend plan --server-side -f new.yaml
customresourcedefinition.apiextensions.k8s.io/backups.example.com: update
  ~ 6 descriptions change
  - v1 spec.keepDays                      integer    left the file
  ~ v1 spec.labels: default[description]  old → new  new.yaml:2
  ~ v1 spec.workers.affinityOfEachWorker.podAntiAffinity
      .requiredDuringSchedulingIgnoredDuringExecution: maximum  9 → 5  line 2
  + v1 spec.description                   string     new.yaml:2
  + v1 spec.to.key  string  new.yaml:2, and at 2 more fields
[exit 1]
$ kmend plan --server-side -f new.yaml --full | grep -c -e ': description' -e '[.]key'
9
$ kmend plan --server-side -f new.yaml --ignore 'v1 spec.workers' --ignore '*.keepDays' | tail -1
1 to update; 2 changes ignored",
    );
}

#[test]
fn a_list_without_keys_shows_what_differs() {
    let version = |rules: Value| {
        let spec = json!({"podSelector": {}, "policyTypes": ["Ingress"], "ingress": rules});
        let kind = "NetworkPolicy";
        file([json!({"apiVersion": "networking.k8s.io/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec})])
    };
    let rule = |port: u16| json!({"from": [{"podSelector": {}}], "ports": [{"port": port, "protocol": "TCP"}]});
    between(&version(json!([rule(80)])), &version(json!([rule(81), rule(82)]))).play(
        "
$ kmend plan --server-side -f new.yaml
networkpolicy.networking.k8s.io/a: update
  ~ spec.ingress    new.yaml:2
      · - from: [{podSelector: {}}]
      -   ports: [{port: 80, protocol: TCP}]
      +   ports: [{port: 81, protocol: TCP}]
      + - from: [{podSelector: {}}]
      +   ports: [{port: 82, protocol: TCP}]
[exit 1]",
    );
}
