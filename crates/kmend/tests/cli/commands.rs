//! `disown`, and the commands that findings and errors suggest. Each of those is run.

use serde_json::Value;

use crate::sandbox::Sandbox;

/// Runs a script with a server as the real cluster, which `$K` names. The local store stays empty.
fn on_a_cluster(sandbox: &Sandbox, script: &str) -> String {
    let prelude = r#"cp "$KUBECONFIG" 'my config'; unset KUBECONFIG KMEND_SERVE_KUBECONFIG
k() { kmend --kubeconfig 'my config' -n shop "$@"; }
paste() { sed -n 's/^[ =]*run: //p' | head -n 1 | tee pasted | sh; }
k create namespace shop > /dev/null
"#;
    sandbox.file("script", format!("{prelude}{script}")).run("kmend serve -- sh script 2>&1 | grep -v '^Serving'")
}

fn web(spec: &str, env: &str) -> String {
    let pod = format!("{{containers: [{{name: app, image: a, args: [b, c], env: [{env}]}}]}}");
    let rest =
        format!("selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {pod}}}");
    format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec: {{{spec} {rest}}}\n")
}

#[test]
fn the_fix_for_replicas_keeps_them_and_cancels_no_other_removal() {
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", web("replicas: 9,", "{name: A}, {name: B}")).file("new.yaml", web("", "{name: A}"));
    let ci = "--server-side --field-manager=ci";
    for (first, then) in [("", ""), ("", "--server-side"), ("", ci), (ci, ci), ("--field-manager=ci", "--server-side")]
    {
        let script = format!(
            "k apply -f old.yaml {first} > /dev/null
k apply -f new.yaml {then} 2>&1 | grep -c 'was not written'
k plan -f new.yaml {then} | paste
k apply -f new.yaml {then} > /dev/null
k get deploy web -o jsonpath='{{.spec.replicas}} {{..env[*].name}}'"
        );
        assert_eq!(on_a_cluster(&sandbox, &script), "1\ndeployment.apps/web disowned\n9 A\n", "{first}, then {then}");
    }
}

#[test]
fn safety_can_be_turned_off_and_a_plan_says_what_is_held_back() {
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", web("replicas: 9,", "")).file("new.yaml", web("", ""));
    let script = "k apply -f old.yaml
k plan -f new.yaml | grep -e update -e held; k plan -f new.yaml > /dev/null; echo $?
KMEND_SAFE=false k plan -f new.yaml > /dev/null; echo $?
KMEND_SAFE=perhaps k apply -f new.yaml
KMEND_SAFE=false k apply -f new.yaml --safe 2>&1 | grep note
k apply -f new.yaml --safe=false 2> /dev/null";
    let expected = r#"deployment.apps/web created
    held back: the apply will not make this write, because data would be lost; --safe=false does as kubectl does
deployment.apps/web: update
2
1
error: KMEND_SAFE is "perhaps", and must be true or false
  = note: the object was not written, because of --safe
deployment.apps/web configured
"#;
    assert_eq!(on_a_cluster(&sandbox, script), expected);
}

#[test]
fn a_name_in_a_command_stays_text() {
    let sandbox = Sandbox::new();
    for name in ["view$(touch x)", "a`touch x`", "it's; touch x", "a b\"c\\", "-rf *"] {
        let metadata = serde_json::json!({"name": name, "finalizers": ["a.b/c"]});
        sandbox.file(
            "role.yaml",
            format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {metadata}"),
        );
        let script = "k apply -f role.yaml > /dev/null
k delete -f role.yaml --timeout=1ms 2>&1 | paste > /dev/null
k get -f role.yaml --ignore-not-found; ls x 2> /dev/null; echo done";
        assert_eq!(on_a_cluster(&sandbox, script), "done\n", "{name}");
    }
}

#[test]
fn each_other_command_does_what_its_finding_says() {
    let sandbox = Sandbox::new();
    let secret = |data| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, stringData: {{{data}}}}}");
    let role = |rules| {
        let gathers = "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}";
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: all}}, {gathers}{rules}}}"
        )
    };
    let set = |service| {
        let claim =
            "{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
        let keeps =
            format!("volumeClaimTemplates: [{claim}], persistentVolumeClaimRetentionPolicy: {{whenDeleted: Delete}}");
        web(&format!("serviceName: {service}, {keeps},"), "").replace("Deployment", "StatefulSet")
    };
    sandbox.file("two.yaml", secret("a: x, b: x")).file("one.yaml", secret("a: x")).file("web.yaml", web("", ""));
    sandbox.file("ruled.yaml", role(", rules: []")).file("role.yaml", role(""));
    sandbox.file("a.yaml", set("a")).file("b.yaml", set("b"));
    let script = r#"k apply -f two.yaml --server-side > /dev/null
k plan -f one.yaml --server-side | paste; k get secret key -o jsonpath='{.data}{"\n"}'
k apply -f one.yaml > /dev/null 2>&1
k plan -f one.yaml --server-side | paste; k get secret key -o jsonpath='{.metadata.annotations}{"\n"}'
k apply -f ruled.yaml > /dev/null 2>&1
k patch clusterrole all -p 'rules: [{nonResourceURLs: [/a], verbs: [get]}]' > /dev/null
k apply -f ruled.yaml 2>&1 | paste; k apply -f role.yaml; k get clusterrole all -o jsonpath='{..verbs}{"\n"}'
k apply -f web.yaml > /dev/null; k rollout pause deploy/web > /dev/null
k rollout restart deploy/web 2>&1 | paste
k apply -f web.yaml -n other 2>&1 | paste
k apply -f a.yaml > /dev/null
k apply -f b.yaml --force 2>&1 | sed 's/ -n shop/ --wait=false&/' | paste; k get sts web -o jsonpath='{..finalizers}'"#;
    let expected = r#"secret/key patched
{"a":"eA=="}
secret/key annotated

clusterrole.rbac.authorization.k8s.io/all disowned
clusterrole.rbac.authorization.k8s.io/all unchanged
["get"]
deployment.apps/web resumed
namespace/other created
statefulset.apps "web" deleted from shop namespace
["orphan"]
"#;
    assert_eq!(on_a_cluster(&sandbox, script), expected);
}

#[test]
fn a_command_names_the_store_and_saved_objects_get_none() {
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", web("replicas: 9,", "")).file("new.yaml", web("", ""));
    sandbox.run(
        "kmend apply -f old.yaml --store ./s; kmend get -f old.yaml --store ./s -o yaml --show-managed-fields > live",
    );
    let command = |flags| {
        let plan: Value =
            serde_json::from_str(&sandbox.run(&format!("kmend plan -f new.yaml -o json {flags}; true"))).unwrap();
        plan["objects"][0]["findings"][0]["command"].clone()
    };
    assert_eq!(command("--store ./s"), "kmend disown deployment.apps/web spec.replicas -n default --store ./s");
    assert_eq!(command("--live live"), Value::Null);
}

#[test]
fn disown_takes_the_paths_of_a_plan() {
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", web("", "{name: A}, {name: B}, {name: C}").replace("web}", "web, labels: {a.b/c: d}}"));
    sandbox.file("new.yaml", web("", "{name: D}")).play(
        r#"
$ kmend apply -f old.yaml
deployment.apps/web created
$ kmend disown deploy/web 'containers[app].env[A]' --dry-run=server
deployment.apps/web disowned (server dry run)
$ kmend disown deploy/web 'containers[app].env[A]' 'spec.template.spec.containers[app].env[C]' 'metadata.labels[a.b/c]'
deployment.apps/web disowned
$ kmend disown deploy/web 'containers[app].env[A]'
deployment.apps/web unchanged
$ kmend disown deploy/web 'containers[app].env[B]' --field-manager=nobody
warning: deployment.apps/web: containers[app].env[B] stays with kubectl-client-side-apply; --field-manager says who gives it up
deployment.apps/web unchanged
$ kmend disown deploy/web spec.replicaz 2>&1 | head -n 1
error: deployment.apps/web has no field spec.replicaz
$ kmend disown deploy/web 'containers[app].args[0]' 2>&1 | head -n 1
error: containers[app].args[0] cannot be given up alone, since spec.template.spec.containers[app].args is owned whole
$ kmend disown deploy/web 'containers[app].name' 2>&1 | head -n 1
error: containers[app].name cannot be given up alone, since spec.template.spec.containers[app] is owned whole
$ kmend disown deploy/web metadata.name
error: metadata.name names the object, and cannot be given up
[exit 1]
$ kmend apply -f new.yaml --server-side
deployment.apps/web serverside-applied
$ kmend get deploy web -o jsonpath='{.metadata.labels} {..env[*].name}'
{"a.b/c":"d"} A C D
"#,
    );
}

#[test]
fn markdown_shows_a_file_that_cannot_be_parsed() {
    Sandbox::new().file("bad.yaml", "a: b\nc: [").play(
        "
$ kmend plan -f bad.yaml -o markdown 2> /dev/null
### kmend plan: no objects; 1 error

#### Errors (1)

```diff
error [error] bad.yaml:[..]
...
[exit 2]
",
    );
}
