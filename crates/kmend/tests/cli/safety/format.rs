//! A store that an earlier release wrote. The fixture is never made again: a new format gets a new one beside it.

use serde_json::Value;

use super::get;
use crate::sandbox::Sandbox;

pub(super) const FORMAT_1: &[u8] = include_bytes!("../../fixtures/format-1/store.db");

/// A store from before the bootstrap roles, whose user made a ClusterRole `view` and bound `ada` to it.
const WITH_OWN_ROLES: &[u8] = include_bytes!("../../fixtures/format-1/own-roles.db");

/// Every object in the first, as `kmend get` gave them when it was made.
const OBJECTS: &str = include_str!("../../fixtures/format-1/objects.json");

pub(super) fn with_store(store: &[u8]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("store.db", store).play(r#"$ mkdir "$KMEND_STORE" && mv store.db "$KMEND_STORE""#);
    sandbox
}

#[test]
fn every_object_of_format_1_reads_back() {
    let sandbox = with_store(FORMAT_1);
    let read = get(sandbox.file("objects.json", OBJECTS), "-f objects.json");
    assert_eq!(read["items"], serde_json::from_str::<Value>(OBJECTS).unwrap()["items"]);
}

#[test]
fn its_owners_allocations_and_definitions_still_hold() {
    with_store(FORMAT_1).play(
        r#"
$ echo '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}' | kmend -n shop apply --server-side --field-manager other -f -
[..]conflict[..]
...
[exit 1]
$ echo '{apiVersion: v1, kind: Service, metadata: {name: other}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}' | kmend create -f - 2>&1 | grep -q 'already allocated'
$ kmend -n shop patch widget left --type merge -p '{"spec": {"size": 0}}' 2>&1 | grep -q 'greater than'
$ kmend -n shop delete deployment web && kmend -n shop get configmaps -o name
deployment.apps "web" deleted from shop namespace
configmap/settings
"#,
    );
}

#[test]
fn it_gains_the_bootstrap_objects_that_it_lacks_and_keeps_its_own() {
    with_store(FORMAT_1).play(
        r#"
$ kmend get clusterrole/cluster-admin flowschema/exempt apiservice/v1.apps -o name
clusterrole.rbac.authorization.k8s.io/cluster-admin
flowschema.flowcontrol.apiserver.k8s.io/exempt
apiservice.apiregistration.k8s.io/v1.apps
$ kmend auth can-i get /version --as ada
yes
"#,
    );
    with_store(WITH_OWN_ROLES).play(
        r#"
$ kmend get clusterrole view -o jsonpath='{.rules[*].resources[*]} [{.metadata.labels}]{"\n"}'
configmaps []
$ kmend get clusterroles -o name | wc -l
[..]68
$ kmend auth can-i get configmaps --as ada
yes
"#,
    );
}

#[test]
fn it_stays_of_1_34_and_of_format_1_until_it_is_upgraded() {
    let sandbox = with_store(FORMAT_1);
    sandbox.file("objects.json", OBJECTS).play(
        r#"
$ kmend create configmap more && kmend version
configmap/more created
kmend [..], which matches Kubernetes 1.34.3
$ od -An -j63 -N1 -tu1 "$KMEND_STORE/store.db" | tr -d ' '
1
$ kmend store upgrade
The store has moved from Kubernetes 1.34 to 1.37, which changed 0 objects.
$ od -An -j63 -N1 -tu1 "$KMEND_STORE/store.db" | tr -d ' '
2
"#,
    );
    assert_eq!(get(&sandbox, "-f objects.json")["items"], serde_json::from_str::<Value>(OBJECTS).unwrap()["items"]);
}
