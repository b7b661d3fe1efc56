//! CSIDriver and CSINode.

use serde_json::{Value, json};

use super::{object, server, try_create, warnings};
use crate::{create, faults, patch, path};

fn driver(spec: &str) -> Value {
    object("storage.k8s.io/v1", "CSIDriver", &format!("spec: {{{spec}}}"))
}

#[test]
fn every_driver_says_whether_it_holds_pods_back_once_the_gate_is_on() {
    for (release, expected) in [
        ("1.35 VolumeLimitScaling=true", json!(null)),
        ("1.36", json!(null)),
        ("1.36 VolumeLimitScaling=true", json!(false)),
        ("1.37", json!(false)),
        ("1.37 VolumeLimitScaling=false", json!(null)),
    ] {
        let stored = try_create(&server(release), &driver("")).unwrap();
        assert_eq!(stored["spec"]["preventPodSchedulingIfMissing"], expected, "{release}");
    }
}

#[test]
fn tokens_in_secrets_need_token_requests() {
    let api = server("1.35");
    let alone = driver("serviceAccountTokenInSecrets: false");
    assert_eq!(faults(try_create(&api, &alone)), ["spec.serviceAccountTokenInSecrets"]);
    let both = driver("serviceAccountTokenInSecrets: true, tokenRequests: [{audience: a}]");
    assert_eq!(try_create(&api, &both).unwrap()["spec"]["serviceAccountTokenInSecrets"], true);
    assert!(warnings(&api, &both).is_empty());
}

#[test]
fn a_driver_that_asks_for_new_tokens_is_advised_to_take_them_in_secrets() {
    let asking = driver("tokenRequests: [{audience: a}]");
    assert!(warnings(&server("1.34"), &asking).is_empty());
    let api = server("1.35");
    assert!(warnings(&api, &asking)[0].starts_with("spec.serviceAccountTokenInSecrets is unset; "));
    let url = path(&create(&api, asking).unwrap());
    let warned = |spec: Value| {
        let request = kmend_api::Request::patch(&url, kmend_api::PatchType::Merge, json!({"spec": spec}));
        api.call(request).warnings.len()
    };
    assert_eq!(warned(json!({"podInfoOnMount": true})), 0);
    assert_eq!(warned(json!({"tokenRequests": [{"audience": "b"}]})), 1);
}

#[test]
fn the_volume_count_of_a_node_may_change_from_1_35() {
    let recount = |release| {
        let api = server(release);
        let drivers = |count| json!([{"name": "d.example.com", "nodeID": "n", "allocatable": {"count": count}}]);
        let node = object("storage.k8s.io/v1", "CSINode", &format!("spec: {{drivers: {}}}", drivers(1)));
        patch(&api, &path(&create(&api, node).unwrap()), json!({"spec": {"drivers": drivers(2)}}))
    };
    assert_eq!(faults(recount("1.34")), ["spec.drivers"]);
    assert_eq!(recount("1.35").unwrap()["spec"]["drivers"][0]["allocatable"]["count"], 2);
}
