//! Trust bundles, the certificates of Pods, and storage version migrations: the kinds that 1.37 brings.

use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kmend_api::{Api, Request, Status, User};
use serde_json::{Value, json};

use crate::{create, faults, get, patch, path, yaml};

const AUTHORITY: &str = include_str!("../certificates/authority.pem");
const LEAF: &str = include_str!("../certificates/leaf.pem");
const REQUEST: &str = include_str!("../certificates/request.pem");
const SIGNER: &str = "example.com/staff";
const NEW_YEAR: u64 = 1_767_225_600;

fn server_at(seconds: u64) -> Api {
    Api::builder().clock(move || UNIX_EPOCH + Duration::from_secs(seconds)).in_memory()
}

fn bundle(name: &str, signer: &str, text: &str) -> Value {
    let (metadata, spec) = (json!({"name": name}), json!({"signerName": signer, "trustBundle": text}));
    json!({"apiVersion": "certificates.k8s.io/v1", "kind": "ClusterTrustBundle", "metadata": metadata, "spec": spec})
}

/// What a PEM block holds is the same DER, in the same base64, as a field of bytes.
fn pod_request(pem: &str) -> Value {
    let stub: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
    yaml(&format!(
        "{{apiVersion: certificates.k8s.io/v1, kind: PodCertificateRequest, metadata: {{name: web}}, spec: {{
          signerName: {SIGNER}, podName: web, podUID: a, serviceAccountName: web, serviceAccountUID: b,
          nodeName: one, nodeUID: c, stubPKCS10Request: '{stub}'}}}}"
    ))
}

fn condition(kind: &str, status: &str) -> Value {
    json!({"type": kind, "status": status, "reason": "Test", "lastTransitionTime": "2026-01-01T00:00:00Z"})
}

fn issued() -> Value {
    json!({
        "conditions": [condition("Issued", "True")], "certificateChain": LEAF, "notBefore": "2026-01-01T00:00:00Z",
        "beginRefreshAt": "2026-01-01T01:00:00Z", "notAfter": "2026-01-01T02:00:00Z",
    })
}

fn write_status(api: &Api, object: &Value, status: Value) -> Result<Value, Status> {
    patch(api, &format!("{}/status", path(object)), json!({"status": status}))
}

/// The server as one has it who may write these kinds, and act for the signers of `example.org` alone.
fn as_other_signer(api: &Api) -> Api {
    let rules = "[{apiGroups: [certificates.k8s.io], verbs: ['*'], resources: [clustertrustbundles, '*/status']},
        {apiGroups: [certificates.k8s.io], verbs: [attest, sign], resources: [signers],
         resourceNames: [example.org/*]}]";
    crate::grant(api, "ada", rules);
    api.impersonating(User::new("ada", [""; 0]))
}

fn cells(api: &Api, object: &Value) -> Value {
    let mut request = Request::get(path(object));
    request.accept = "application/json;as=Table;g=meta.k8s.io;v=v1".into();
    api.call(request).into_result().unwrap()["rows"][0]["cells"].take()
}

#[test]
fn a_bundle_is_named_after_its_signer_and_holds_each_authority_once() {
    let api = Api::in_memory();
    let refusals = [
        (bundle("a:b", "", AUTHORITY), "must not have \":\""),
        (bundle("a", SIGNER, AUTHORITY), "must be named with prefix example.com:staff:"),
        (bundle("a", "", ""), "at least one trust anchor"),
        (bundle("a", "", LEAF), "entry 0 does not have the CA bit set"),
        (bundle("a", "", &[AUTHORITY, REQUEST].concat()), "entry 1 has bad block type: CERTIFICATE REQUEST"),
        (bundle("a", "", &AUTHORITY.repeat(2)), "duplicate trust anchor (indices [0 1])"),
    ];
    for (object, words) in refusals {
        let refusal = create(&api, object).unwrap_err();
        assert!(refusal.message.contains(words), "{refusal}");
    }
    let plain = create(&api, bundle("a", "", AUTHORITY)).unwrap();
    let signed = create(&api, bundle("example.com:staff:a", SIGNER, AUTHORITY)).unwrap();
    assert_eq!(cells(&api, &plain), json!(["a", "<none>"]));
    let chosen = get(&api, &format!("{}?fieldSelector=spec.signerName={SIGNER}", crate::collection(&plain))).unwrap();
    assert_eq!(chosen["items"].as_array().unwrap().len(), 1);
    let unsigned = patch(&api, &path(&signed), json!({"spec": {"signerName": null}}));
    assert_eq!(faults(unsigned), ["metadata.name", "spec.signerName"]);
}

#[test]
fn a_signers_bundle_needs_the_verb_attest_but_for_its_finalizers() {
    let api = Api::in_memory();
    let (ada, signed) = (as_other_signer(&api), bundle("example.com:staff:a", SIGNER, AUTHORITY));
    create(&ada, bundle("a", "", AUTHORITY)).unwrap();
    create(&ada, bundle("example.org:staff:a", "example.org/staff", AUTHORITY)).unwrap();
    assert_eq!(create(&ada, signed.clone()).unwrap_err().code, 403);
    create(&api, signed.clone()).unwrap();
    assert_eq!(patch(&ada, &path(&signed), json!({"metadata": {"labels": {"a": "b"}}})).unwrap_err().code, 403);
    patch(&ada, &path(&signed), json!({"metadata": {"finalizers": ["example.com/a"]}})).unwrap();
}

#[test]
fn a_pods_request_proves_a_strong_key_and_never_changes() {
    let api = Api::in_memory();
    let forged = include_str!("../certificates/forged-request.pem");
    for pem in [include_str!("../certificates/rsa-request.pem"), LEAF]
        .into_iter()
        .chain(cfg!(feature = "tokens").then_some(forged))
    {
        assert_eq!(faults(create(&api, pod_request(pem))), ["spec.stubPKCS10Request"]);
    }
    let mut bad = pod_request("");
    (bad["spec"]["podUID"], bad["spec"]["maxExpirationSeconds"]) = ("".into(), 60.into());
    bad["spec"]["unverifiedUserAnnotations"] = json!({"bare": "a"});
    let expected = ["spec", "spec.maxExpirationSeconds", "spec.podUID", "spec.unverifiedUserAnnotations"];
    assert_eq!(faults(create(&api, bad)), expected);

    let request = create(&api, pod_request(REQUEST)).unwrap();
    assert_eq!(request["spec"]["maxExpirationSeconds"], 86400);
    assert_eq!(cells(&api, &request), json!(["web", "web", "web", "one", SIGNER, "Pending", "<none>"]));
    assert_eq!(faults(patch(&api, &path(&request), json!({"spec": {"podName": "other"}}))), ["spec"]);
}

#[test]
fn a_certificate_is_issued_once_by_its_signer_to_the_requested_key() {
    let api = server_at(NEW_YEAR + 60);
    let request = create(&api, pod_request(REQUEST)).unwrap();
    let misnamed = include_str!("../certificates/misnamed-leaf.pem");
    let refusals = [
        ("conditions", json!([]), "status"),
        ("conditions", json!([condition("Denied", "True")]), "status"),
        ("conditions", json!([condition("Issued", "False")]), "status.conditions[0].status"),
        ("certificateChain", json!(AUTHORITY), "status.certificateChain"),
        ("certificateChain", json!(misnamed), "status.certificateChain"),
        ("certificateChain", json!([LEAF, REQUEST].concat()), "status.certificateChain"),
        ("notAfter", json!("2026-01-01T03:00:00Z"), "status.notAfter"),
        ("beginRefreshAt", json!("2026-01-01T01:55:00Z"), "status.beginRefreshAt"),
        ("beginRefreshAt", json!(null), "status.beginRefreshAt"),
    ];
    for (field, value, fault) in refusals {
        let mut status = issued();
        status[field] = value;
        assert_eq!(faults(write_status(&api, &request, status)), [fault], "{field}");
    }
    assert_eq!(faults(write_status(&as_other_signer(&api), &request, issued())), ["spec.signerName"]);
    assert_eq!(write_status(&api, &request, issued()).unwrap()["status"]["certificateChain"], LEAF);
    assert_eq!(faults(write_status(&api, &request, json!({"beginRefreshAt": "2026-01-01T01:01:00Z"}))), ["status"]);

    let later = server_at(NEW_YEAR + 600);
    create(&later, pod_request(REQUEST)).unwrap();
    assert_eq!(faults(write_status(&later, &request, issued())), ["status.notBefore"]);
}

#[test]
fn a_migration_keeps_its_resource_and_its_outcome() {
    let api = Api::in_memory();
    let migration = |resource: &str| {
        let start = "apiVersion: storagemigration.k8s.io/v1, kind: StorageVersionMigration, metadata: {name: a}";
        yaml(&format!("{{{start}, spec: {{resource: {resource}}}}}"))
    };
    assert_eq!(faults(create(&api, migration("{group: A}"))), ["spec.resource.group", "spec.resource.resource"]);
    let made = create(&api, migration("{group: apps, resource: deployments}")).unwrap();
    assert_eq!(faults(patch(&api, &path(&made), json!({"spec": {"resource": {"group": "batch"}}}))), ["spec"]);
    assert_eq!(faults(write_status(&api, &made, json!({"resourceVersion": "07"}))), ["status.resourceVersion"]);
    write_status(&api, &made, json!({"resourceVersion": "7", "conditions": [condition("Succeeded", "True")]})).unwrap();
    assert_eq!(cells(&api, &made), json!(["a", "deployments.apps", "Succeeded"]));
    let undone = json!({"resourceVersion": "8", "conditions": [condition("Failed", "True")]});
    assert_eq!(faults(write_status(&api, &made, undone)), ["status.conditions", "status.resourceVersion"]);
}

#[test]
fn der_with_any_one_byte_damaged_is_accepted_or_refused_as_invalid() {
    let api = Api::in_memory();
    let in_bundle =
        |text: &str| bundle("a", "", &format!("-----BEGIN CERTIFICATE-----\n{text}\n-----END CERTIFICATE-----"));
    for (pem, wrap) in [(AUTHORITY, &in_bundle as &dyn Fn(&str) -> Value), (REQUEST, &pod_request)] {
        let der =
            BASE64_STANDARD.decode(pem.lines().filter(|line| !line.starts_with('-')).collect::<String>()).unwrap();
        for (place, byte) in (0..der.len()).flat_map(|place| [(place, 0x00), (place, 0xff)]) {
            let mut damaged = der.clone();
            damaged[place] = byte;
            let object = wrap(&BASE64_STANDARD.encode(damaged));
            let code = api.call(Request::post(crate::collection(&object), object).with_param("dryRun", "All")).code;
            assert!(matches!(code, 201 | 422), "{code} for {byte} at {place}");
        }
    }
}
