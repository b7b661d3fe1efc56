//! The commands that findings suggest are run, and must mend what was found. Also the flags of the repairs and of `blame`.

use serde_json::Value;

use crate::sandbox::Sandbox;

fn web(spec: &str, pod: &str, container: &str) -> String {
    let pod = format!("{{{pod} containers: [{{name: web, {container}}}]}}");
    let spec = format!(
        "{spec} selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {pod}}}"
    );
    format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec: {{{spec}}}\n")
}

fn container(fields: &str) -> String {
    web("", "", &format!("image: 'i:1', {fields}"))
}

fn findings(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let plan = sandbox.run(&format!("kmend plan -n shop -o json -f 'new file.yaml' {flags} 2> said || true"));
    let plan: Value = serde_json::from_str(&plan).unwrap_or_else(|_| panic!("{plan}"));
    plan["objects"].as_array().unwrap().iter().flat_map(|one| one["findings"].as_array().unwrap().clone()).collect()
}

/// After the `setup`, in which `old` stands for the old file, a plan of the new one must have the finding. Its command is
/// run, and then the apply must go through and leave what the JSONPath is expected to show.
#[track_caller]
fn mends(id: &str, [old, new]: [String; 2], setup: &str, flags: &str, (jsonpath, expected): (&str, &str)) {
    let sandbox = Sandbox::new();
    sandbox.file("old", old).file("new file.yaml", new);
    let said = sandbox.run(&format!("kmend create namespace shop && export KMEND_NAMESPACE=shop && {setup}"));
    assert!(!said.contains("[exit"), "{said}");
    let found = findings(&sandbox, flags);
    let command = found.iter().find(|one| one["id"] == id).and_then(|one| one["command"].as_str());
    let command = command.unwrap_or_else(|| panic!("no command for {id} in {found:#?}"));
    let apply = format!("kmend apply -n shop -f 'new file.yaml' {flags}");
    // A default is worked out anew only once the field that it follows has changed.
    let first = if id == "stale-default" { &apply } else { "true" };
    let said = sandbox.run(&format!("{first} && {command} && {apply}"));
    assert!(!said.contains("[exit"), "{command}\n{said}");
    assert!(
        id == "replicas-beside-autoscaler" || findings(&sandbox, flags).iter().all(|one| one["id"] != id),
        "{command}"
    );
    let shown = sandbox.run(&format!("kmend get -n shop -f 'new file.yaml' -o jsonpath='{{{jsonpath}}}'"));
    assert_eq!(shown.trim(), expected, "{command}");
}

const APPLY: &str = "kmend apply -f old";
const BY_HELM: &str = "kmend create -f old --field-manager=helm";
const ENV: &str = ".spec.template.spec.containers[0].env";

#[test]
fn a_suggested_command_removes_what_would_stay() {
    let variables = || ["env: [{name: A}, {name: 'O.l d'}]", "env: [{name: A}]"].map(container);
    let only_a = (ENV, r#"[{"name":"A"}]"#);
    mends("former-manager-keeps-fields", variables(), BY_HELM, "--server-side --field-manager='c i'", only_a);
    mends("co-owned-field-stays", variables(), &format!("{BY_HELM} && {APPLY} --server-side"), "--server-side", only_a);
    mends("no-last-applied", variables(), "kmend create -f old", "", only_a);
    let secret = |keys| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {{{keys}}}\n");
    mends("stringdata-not-pruned", ["a: x, tls.key: z", "a: x"].map(secret), APPLY, "", (".data", r#"{"a":"eA=="}"#));
    let account = ["serviceAccountName: ann,", ""].map(|pod| web("", pod, "image: i"));
    mends("service-account-alias", account, APPLY, "", (".spec.template.spec.serviceAccountName", ""));
    let tags = ["image: 'i:latest'", "image: 'i:1'"].map(|image| web("", "", image));
    mends("stale-default", tags, APPLY, "", ("..containers[0].imagePullPolicy", "IfNotPresent"));
}

#[test]
fn a_suggested_command_switches_between_alternatives() {
    for flags in ["", "--server-side"] {
        let variable = ["value: x", "valueFrom: {fieldRef: {fieldPath: spec.nodeName}}"];
        let variable = variable.map(|source| container(&format!("env: [{{name: A, {source}}}]")));
        mends("old-alternative-stays", variable, BY_HELM, flags, (&format!("{ENV}[0].value"), ""));
    }
    let volume = ["emptyDir: {}", "secret: {secretName: s}"]
        .map(|source| web("", &format!("volumes: [{{name: v, {source}}}],"), "image: i"));
    mends("old-volume-source-stays", volume, BY_HELM, "--server-side", ("..volumes[0].secret.secretName", "s"));
    let strategy = ["", "strategy: {type: Recreate},"].map(|spec| web(spec, "", "image: i"));
    let setup = format!("{APPLY} --server-side");
    mends("defaulted-rolling-update", strategy, &setup, "--server-side", (".spec.strategy", r#"{"type":"Recreate"}"#));
}

#[test]
fn a_take_over_or_a_suggested_command_empties_a_custom_resources_map() {
    let schema = "{type: object, properties: {spec: {type: object, properties: {tags: {type: object, additionalProperties: {type: string}}}}}}";
    let spec = format!(
        "{{group: a.io, scope: Namespaced, names: {{kind: Bed, plural: beds}}, versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}]}}"
    );
    let definition = format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: beds.a.io}}\nspec: {spec}\n"
    );
    let [old, new] = ["a: b", ""]
        .map(|tags| format!("apiVersion: a.io/v1\nkind: Bed\nmetadata: {{name: b}}\nspec: {{tags: {{{tags}}}}}\n"));
    let files = [format!("{definition}---\n{old}"), new];
    Sandbox::new().file("old", &files[0]).file("new", &files[1]).play(
        "
$ kmend create -f old --field-manager=helm > said
$ for dry in server none; do kmend apply -f new --server-side --take-over=helm --dry-run=$dry -o jsonpath={.spec}; done 2> said
{\"tags\":{}}{\"tags\":{}}
",
    );
    mends("emptied-map-becomes-null", files, &format!("{APPLY} --server-side"), "--server-side", (".spec.tags", "{}"));
}

#[test]
fn a_suggested_command_keeps_the_replicas() {
    let counts = ["replicas: 5,", ""].map(|spec| web(spec, "", "image: i"));
    mends("replicas-reset", counts.clone(), BY_HELM, "--server-side --take-over=helm", (".spec.replicas", "5"));

    let scaler = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n\
                  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}\n";
    for flags in ["", "--server-side --field-manager=ci"] {
        let sandbox = Sandbox::new();
        sandbox.file("new file.yaml", format!("{}---\n{scaler}", counts[0])).file("without", &counts[1]);
        sandbox.run(&format!("kmend create namespace shop && kmend apply -n shop -f 'new file.yaml' {flags}"));
        let command = findings(&sandbox, flags)[0]["command"].as_str().unwrap().to_owned();
        let count =
            sandbox.run(&format!("{command} && kmend apply -n shop -f without {flags} -o jsonpath={{.spec.replicas}}"));
        assert_eq!(count, "deployment.apps/web disowned\n5\n");
    }
}

#[test]
fn a_take_over_is_planned_from_files() {
    let sandbox = Sandbox::new();
    sandbox.file("old", container("env: [{name: A}, {name: OLD}]")).file("new", container("env: [{name: A}]")).play(
        "
$ kmend create -f old --field-manager=helm -o yaml --show-managed-fields > live
$ for past in '--from old' '--live old' '--live live' ''; do kmend plan $past -f new --server-side --take-over=helm 2>&1 | grep OLD; done
  - containers[web].env[OLD]  {name: OLD}  helm owned it, and the file omits it
  - containers[web].env[OLD]  {name: OLD}  helm owned it, and the file omits it
  - containers[web].env[OLD]  {name: OLD}  helm owned it, and the file omits it
  - containers[web].env[OLD]  {name: OLD}  helm owned it, and the file omits it
$ kmend diff -f new --server-side --take-over=helm | grep OLD
-        - name: OLD
",
    );
}

#[test]
fn flags_that_cannot_work_are_refused() {
    Sandbox::new().file("web", container("")).play(
        r#"
$ kmend apply -f web --take-over=helm
error: --take-over works only with --server-side
[exit 1]
$ kmend apply -f web --force-conflicts=spec.selector
error: --force-conflicts works only with --server-side
[exit 1]
$ kmend apply -f web --server-side --force-conflicts=yes
error: --force-conflicts names "yes", and no object in the files has such a field
...
[exit 1]
$ kmend apply -f web --server-side --take-over=helm --subresource=scale
error: --take-over cannot be used with --subresource=scale
[exit 1]
$ kmend apply -f web --force-conflicts=false
deployment.apps/web created
$ kmend patch deployment web --set spec.replicas=2 --type=json
error: the argument '--set <PATH=VALUE>' cannot be used with '--type <TYPE>'
...
[exit 1]
$ kmend patch deployment web --set spec.replicas=2 --subresource=scale --dry-run=server -o jsonpath='{.kind} {.spec.replicas}'
Scale 2
$ kmend patch deployment web --set metadata.labels.a=hun ter2
error: a word after --set is neither a flag nor part of its value
...
[exit 1]
$ kmend patch -f web --set spec.replicas=2 --dry-run=client
deployment.apps/web patched (dry run)
$ kmend patch -f web --local --set spec.replicas=2 -o jsonpath={.spec.replicas}
2
$ kmend patch deployment web --unset 'containers[web].env[A]'
warning: deployment.apps/web has no containers[web].env[A] to remove
deployment.apps/web patched (no change)
$ kmend get deployment web -o jsonpath={.spec.replicas}
1
"#,
    );
}

#[test]
fn blame_chooses_objects_fields_and_managers() {
    Sandbox::new().play(
        r#"
$ kmend create namespace shop -o name && kmend create secret generic db --from-literal=a=hunter2 --field-manager=ann -o name
namespace/shop
secret/db
$ kmend create configmap data.v1 -n shop --from-literal=a=1 --field-manager=bob -o name && kmend label -n shop configmap data.v1 a=b
configmap/data.v1
configmap/data.v1 labeled
$ kmend blame secrets,configmaps -A data.a
# default secret/db
data.a: "***"  # ann Update [..]
---
# shop configmap/data.v1
data.a: "1"  # bob Update [..]
$ kmend blame -n shop configmap data.v1 metadata.labels.a
metadata.labels.a: "b"  # kubectl-label Update [..]
$ kmend blame -A -l a=b
bob (Update) owns 1 field in 1 object
  configmap/data.v1  1  data.a
kubectl-label (Update) owns 1 field in 1 object
  configmap/data.v1  1  metadata.labels.a
$ kmend blame --summary --manager=ann -o json | tr -d ' \n'
{"objects":[{"apiVersion":"v1","kind":"Secret","managers":[{"areas":["data.a","type"],"fields":2,"manager":"ann","operation":"Update","shared":0,"subresource":""}],"name":"db","namespace":"default"}]}
$ kmend blame secret/db --manager=anne
warning: no field of secret/db is owned by anne; the managers are ann
$ kmend blame secret/db data.b
error: there is no field data.b in secret/db
...
[exit 1]
"#,
    );
}
