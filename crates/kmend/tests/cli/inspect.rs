//! get, explain and api-resources.

use crate::sandbox::Sandbox;

const MAPS: &str = "\
{apiVersion: v1, kind: ConfigMap, metadata: {name: n10, labels: {env: prod}}, data: {size: 1Gi}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: n9, labels: {env: dev, example.com/tier: a}}, data: {size: 900Mi}}
---
{apiVersion: v1, kind: Secret, metadata: {name: words}}
";

fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("maps.yaml", format!("---\n{MAPS}")).run("kmend create -f maps.yaml");
    sandbox
}

#[test]
fn tables_are_aligned_and_set_apart() {
    stocked().play(
        "
$ kmend get cm,leases,secrets
NAME            DATA   AGE
configmap/n10   1      [..]s
configmap/n9    1      [..]s

NAME           TYPE     DATA   AGE
secret/words   Opaque   0      [..]s
$ kmend get cm -A -l env=dev -L example.com/tier --show-labels
NAMESPACE   NAME   DATA   AGE   TIER   LABELS
default     n9     1      [..] a      env=dev,example.com/tier=a
$ kmend get leases
No resources found in default namespace.
$ kmend get cm absent n9 --no-headers
n9    1     [..]s
error: configmaps \"absent\" not found
[exit 1]
",
    );
}

#[test]
fn one_named_object_is_bare_and_all_else_a_list() {
    stocked().play(
        r#"
$ kmend get cm/n9 -o jsonpath='{.kind}'
ConfigMap
$ kmend get cm -l env=dev -o jsonpath='{.kind} {.items[*].kind}'
List ConfigMap
$ kmend get -f maps.yaml -o name
configmap/n10
configmap/n9
secret/words
$ kmend get leases -o yaml
apiVersion: v1
items: []
kind: List
metadata:
  resourceVersion: ""
$ kmend get cm absent --ignore-not-found -o yaml
$ kmend get cm -o json | grep -c managedFields; kmend get cm -o json --show-managed-fields | grep -c managedFields
0
2
"#,
    );
}

#[test]
fn columns_and_orders_come_from_paths() {
    stocked().play(
        "
$ kmend get cm,secrets -o custom-columns=NAME:.metadata.name,SIZE:data.size --sort-by=.data.size
NAME    SIZE
words   <none>
n9      900Mi
n10     1Gi
$ kmend get cm --sort-by=metadata.name | cut -c1-4 | xargs
NAME n9 n10
$ kmend get cm --sort-by=.data -o name
error: cannot sort by \".data\": only text and numbers have an order, each among its own
[exit 1]
",
    );
}

#[test]
fn a_bad_format_is_refused_before_anything_is_written() {
    Sandbox::new().play(
        "
$ kmend create configmap a -o table
error: there is no output format \"table\"
...
[exit 1]
$ kmend get configmaps
No resources found in default namespace.
",
    );
}

#[test]
fn a_cell_cannot_drive_the_terminal() {
    Sandbox::new().play(
        r#"
$ kmend create configmap a --from-literal=text="$(printf 'x\033[2Jy')" > /dev/null
$ kmend get configmap a -o custom-columns=TEXT:.data.text
TEXT
x^[[2Jy
"#,
    );
}

#[test]
fn explain_has_descriptions_offline() {
    Sandbox::new().play(
        "
$ kmend explain deploy.spec.strategy
GROUP:      apps
KIND:       Deployment
VERSION:    v1

FIELD: strategy <DeploymentStrategy>


DESCRIPTION:
    The deployment strategy [..]
...
FIELDS:
  rollingUpdate\t<RollingUpdateDeployment>
...
  enum: Recreate, RollingUpdate
...
$ kmend explain deployment.spec.replcas > /dev/null
error: deployment.spec has no field \"replcas\"
...
[..]did you mean `deployment.spec.replicas`?
[exit 1]
",
    );
}

#[test]
fn every_family_of_types_has_descriptions() {
    let sandbox = Sandbox::new();
    let mut kinds: Vec<_> = kmend_schema::builtin::resources().iter().collect();
    kinds.dedup_by_key(|resource| resource.api_version);
    for resource in kinds {
        let text = sandbox.run(&format!("kmend explain {} --api-version={}", resource.plural, resource.api_version));
        assert!(text.contains("FIELDS:") && !text.contains("<empty>"), "{text}");
    }
}

#[test]
fn explain_merge_names_each_way_to_write() {
    Sandbox::new().play(
        "
$ kmend explain --merge service.spec.ports | sed 1,3d
FIELD: spec.ports <[]ServicePort>

Strategic merge patch:
    Merged by the key `port`. [..]
...
JSON merge patch:
    Replaced whole: [..]
...
Server-side apply:
    Merged by the keys `port` and `protocol`. [..]
...
",
    );
}

#[test]
fn api_resources_lists_the_preferred_versions() {
    Sandbox::new().play(
        "
$ kmend api-resources --api-group=autoscaling
NAME                       SHORTNAMES   APIVERSION       NAMESPACED   KIND
horizontalpodautoscalers   hpa          autoscaling/v2   true         HorizontalPodAutoscaler
$ kmend api-resources --api-group= --namespaced=false --verbs=patch -o name | xargs
namespaces nodes persistentvolumes
$ kmend api-versions | grep autoscaling | xargs
autoscaling/v1 autoscaling/v2
",
    );
}
