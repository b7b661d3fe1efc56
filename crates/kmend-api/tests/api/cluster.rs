//! The kinds that hold no Pod.

use kmend_api::{Api, Request, Status};
use serde_json::{Value, json};

use crate::{collection, create, delete, faults, get, patch, path, yaml};

/// An object of a kind given as `apiVersion Kind`, with these fields in YAML.
fn object(kind: &str, name: &str, fields: &str) -> Value {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    let mut object = yaml(&format!("{{apiVersion: {api_version}, kind: {kind}, {fields}}}"));
    object["metadata"]["name"] = name.into();
    object
}

fn change(api: &Api, object: &Value, subresource: &str, fields: &str) -> Result<Value, Status> {
    patch(api, &format!("{}{subresource}", path(object)), yaml(fields))
}

fn claim(name: &str, more: &str) -> Value {
    let spec = format!("spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}, {more}}}");
    object("v1 PersistentVolumeClaim", name, &spec)
}

#[test]
fn every_fault_comes_at_once() {
    let cases: [(&str, &str, &[&str]); 12] = [
        ("v1 ConfigMap", "data: {a: b, 'c d': e}, binaryData: {a: YQ==}", &["data[a]", "data[c d]"]),
        ("v1 Secret", "type: kubernetes.io/tls", &["data[tls.crt]", "data[tls.key]"]),
        ("v1 Node", "spec: {podCIDR: ten, taints: [{key: a}]}", &["metadata.taints[0].effect", "spec.podCIDRs[0]"]),
        (
            "v1 PersistentVolume",
            "spec: {local: {path: /a}}",
            &["spec.accessModes", "spec.capacity", "spec.nodeAffinity"],
        ),
        ("v1 Endpoints", "subsets: [{ports: [{port: 0}]}]", &["subsets[0]", "subsets[0].ports[0].port"]),
        ("networking.k8s.io/v1 NetworkPolicy", "spec: {ingress: [{from: [{}]}]}", &["spec.ingress[0].from[0]"]),
        ("networking.k8s.io/v1 Ingress", "spec: {rules: [{host: 1.2.3.4}]}", &["spec.rules[0].host"]),
        ("rbac.authorization.k8s.io/v1 Role", "rules: [{verbs: [get]}]", &["rules[0].apiGroups", "rules[0].resources"]),
        ("storage.k8s.io/v1 StorageClass", "reclaimPolicy: Recycle", &["provisioner", "reclaimPolicy"]),
        (
            "certificates.k8s.io/v1 CertificateSigningRequest",
            "spec: {}",
            &["spec.request", "spec.signerName", "spec.usages"],
        ),
        ("flowcontrol.apiserver.k8s.io/v1 PriorityLevelConfiguration", "spec: {type: Limited}", &["spec.limited"]),
        ("resource.k8s.io/v1 ResourceClaim", "spec: {devices: {requests: [{name: a}]}}", &["spec.devices.requests[0]"]),
    ];
    let api = Api::in_memory();
    for (kind, fields, expected) in cases {
        assert_eq!(faults(create(&api, object(kind, "bad", fields))), expected, "{kind}");
    }
}

#[test]
fn defaults_are_filled_in() {
    let cases = [
        ("v1 Secret", "stringData: {a: b}", "/data/a", json!("Yg==")),
        ("v1 Namespace", "spec: {}", "/spec/finalizers", json!(["kubernetes"])),
        ("v1 Node", "spec: {}", "/spec/taints/0/key", json!("node.kubernetes.io/not-ready")),
        ("v1 Service", "spec: {ports: [{port: 80}]}", "/spec/ports/0/targetPort", json!(80)),
        (
            "networking.k8s.io/v1 NetworkPolicy",
            "spec: {egress: [{}]}",
            "/spec/policyTypes",
            json!(["Ingress", "Egress"]),
        ),
        ("storage.k8s.io/v1 CSIDriver", "spec: {}", "/spec/volumeLifecycleModes", json!(["Persistent"])),
        (
            "flowcontrol.apiserver.k8s.io/v1 FlowSchema",
            "spec: {priorityLevelConfiguration: {name: a}}",
            "/spec/matchingPrecedence",
            json!(1000),
        ),
    ];
    let api = Api::in_memory();
    for (kind, fields, pointer, expected) in cases {
        assert_eq!(create(&api, object(kind, "bare", fields)).unwrap().pointer(pointer), Some(&expected), "{kind}");
    }
}

#[test]
fn a_service_keeps_what_it_was_given_until_it_goes() {
    let api = Api::in_memory();
    let sent = object("v1 Service", "web", "spec: {type: NodePort, ports: [{port: 80}]}");
    let given = create(&api, sent.clone()).unwrap()["spec"].take();
    assert_eq!(api.call(Request::put(path(&sent), sent.clone())).into_result().unwrap()["spec"], given);

    let mut rival = object("v1 Service", "rival", "spec: {}");
    rival["spec"] = given.clone();
    assert_eq!(faults(create(&api, rival.clone())), ["spec.clusterIPs"]);
    delete(&api, &path(&sent)).unwrap();
    assert_eq!(create(&api, rival).unwrap()["spec"], given);
}

#[test]
fn an_external_name_hides_its_traffic_policy() {
    let api = Api::in_memory();
    let web =
        create(&api, object("v1 Service", "web", "spec: {internalTrafficPolicy: Local, ports: [{port: 80}]}")).unwrap();
    let named = change(&api, &web, "", "spec: {type: ExternalName, externalName: example.com}").unwrap();
    assert_eq!((named["spec"].get("clusterIP"), named["spec"].get("internalTrafficPolicy")), (None, None));
    assert_eq!(change(&api, &web, "", "spec: {type: ClusterIP}").unwrap()["spec"]["internalTrafficPolicy"], "Local");
}

#[test]
fn a_claim_gets_the_default_class_and_grows_once_it_is_bound() {
    const GROWN: &str = "spec: {resources: {requests: {storage: 2Gi}}}";
    let api = Api::in_memory();
    let marked = "metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}, provisioner: a";
    let class = create(&api, object("storage.k8s.io/v1 StorageClass", "fast", marked)).unwrap();
    assert_eq!(create(&api, claim("none", "storageClassName: ''")).unwrap()["spec"]["storageClassName"], "");
    let data = create(&api, claim("data", "")).unwrap();
    assert_eq!(data["spec"]["storageClassName"], "fast");
    assert_eq!(data["metadata"]["finalizers"], json!(["kubernetes.io/pvc-protection"]));

    let refusal = change(&api, &data, "", GROWN).unwrap_err();
    assert!(refusal.message.contains("-   \"storage\": \"1Gi\"\n+   \"storage\": \"2Gi\"\n"), "{}", refusal.message);
    change(&api, &data, "/status", "status: {phase: Bound}").unwrap();
    assert_eq!(change(&api, &data, "", GROWN).unwrap_err().code, 403);
    change(&api, &class, "", "allowVolumeExpansion: true").unwrap();
    assert_eq!(change(&api, &data, "", GROWN).unwrap()["spec"]["resources"]["requests"]["storage"], "2Gi");
}

#[test]
fn both_event_groups_show_one_object() {
    let api = Api::in_memory();
    create(&api, object("v1 Event", "pulled", "involvedObject: {kind: Pod, name: web}, message: done, count: 2"))
        .unwrap();
    let events = "/apis/events.k8s.io/v1/namespaces/default/events";
    let event = get(&api, &format!("{events}?fieldSelector=regarding.name%3Dweb")).unwrap()["items"][0].take();
    assert_eq!((&event["note"], &event["deprecatedCount"]), (&json!("done"), &json!(2)));
    assert_eq!(faults(patch(&api, &format!("{events}/pulled"), json!({"note": "redone"}))), ["message"]);
}

#[test]
fn an_empty_list_is_a_change_to_a_network_policy() {
    let api = Api::in_memory();
    let policy = create(&api, object("networking.k8s.io/v1 NetworkPolicy", "deny", "spec: {ingress: []}")).unwrap();
    assert_eq!(change(&api, &policy, "", "spec: {podSelector: {}}").unwrap()["metadata"]["generation"], 1);
    assert_eq!(change(&api, &policy, "", "spec: {ingress: []}").unwrap()["metadata"]["generation"], 2);
}

#[test]
fn a_binding_keeps_its_role() {
    let api = Api::in_memory();
    let binding = object("rbac.authorization.k8s.io/v1 RoleBinding", "team:readers", "roleRef: {kind: Role, name: a}");
    let refusal = change(&api, &create(&api, binding).unwrap(), "", "roleRef: {name: b}").unwrap_err();
    assert_eq!(
        refusal.causes()[0].message,
        r#"Invalid value: {"APIGroup":"rbac.authorization.k8s.io","Kind":"Role","Name":"b"}: cannot change roleRef"#
    );
}

#[test]
fn a_tls_secret_without_a_certificate_is_warned_of() {
    let secret = object("v1 Secret", "tls", "type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: b}");
    let answer = Api::in_memory().call(Request::post(collection(&secret), secret));
    assert_eq!(answer.code, 201);
    assert_eq!(answer.warnings, ["tls: failed to find any PEM data in certificate input"]);
}
