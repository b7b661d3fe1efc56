//! ResourceClaim, and what it uses of a quota.

use kmend_api::Api;
use serde_json::{Value, json};

use super::{object, server};
use crate::{create, faults, get, patch, path, yaml};

const QUOTA: &str = "/api/v1/namespaces/default/resourcequotas/a";
const EXPLICIT: &str = "requests.example.com/gpu";
const IMPLICIT: &str = "requests.deviceclass.resource.kubernetes.io/a";

fn claim(name: &str, count: u8) -> Value {
    let spec =
        format!("spec: {{devices: {{requests: [{{name: r, exactly: {{deviceClassName: a, count: {count}}}}}]}}}}");
    let mut claim = object("resource.k8s.io/v1", "ResourceClaim", &spec);
    claim["metadata"]["name"] = name.into();
    claim
}

/// A server with the class `a`, and a quota of five of its devices under each of its names.
fn limited(release: &str) -> Api {
    let api = server(release);
    create(&api, object("resource.k8s.io/v1", "DeviceClass", "spec: {extendedResourceName: example.com/gpu}")).unwrap();
    create(&api, object("v1", "ResourceQuota", "")).unwrap();
    let status = json!({"hard": {EXPLICIT: "5", IMPLICIT: "5"}, "used": {EXPLICIT: "0", IMPLICIT: "0"}});
    patch(&api, &format!("{QUOTA}/status"), json!({"status": status})).unwrap();
    api
}

fn used(api: &Api) -> [Value; 2] {
    let quota = get(api, QUOTA).unwrap();
    [EXPLICIT, IMPLICIT].map(|name| quota["status"]["used"][name].clone())
}

fn pod(resource: &str) -> Value {
    let resources = json!({"limits": {resource.trim_start_matches("requests."): "2"}});
    object("v1", "Pod", &format!("spec: {{containers: [{{name: c, image: i, resources: {resources}}}]}}"))
}

#[test]
fn from_1_35_a_claim_counts_as_the_extended_resources_of_its_class() {
    for (release, expected) in
        [("1.34 DRAExtendedResource=true", "0"), ("1.35", "0"), ("1.35 DRAExtendedResource=true", "3"), ("1.37", "3")]
    {
        let api = limited(release);
        create(&api, claim("first", 3)).unwrap();
        assert_eq!(used(&api), [expected, expected], "{release}");
        assert_eq!(create(&api, claim("second", 3)).is_ok(), expected == "0", "{release}");
    }
}

#[test]
fn from_1_35_a_pod_counts_as_the_class_that_it_names() {
    for (release, expected) in [("1.34", "0"), ("1.35", "2")] {
        let api = limited(release);
        create(&api, pod(IMPLICIT)).unwrap();
        assert_eq!(used(&api), ["0", expected], "{release}");
    }
}

#[test]
fn a_pod_has_paid_for_the_first_claim_that_is_made_for_it() {
    let api = limited("1.37");
    let uid = create(&api, pod(EXPLICIT)).unwrap()["metadata"]["uid"].take();
    let made_for_pod = |name| {
        let mut claim = claim(name, 2);
        claim["metadata"]["annotations"] = json!({"resource.kubernetes.io/extended-resource-claim": "true"});
        claim["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": uid, "controller": true}]);
        claim
    };
    create(&api, made_for_pod("first")).unwrap();
    assert_eq!(used(&api), ["2", "2"]);
    create(&api, made_for_pod("second")).unwrap();
    assert_eq!(used(&api), ["4", "4"]);
}

#[test]
fn from_1_35_a_changed_spec_is_only_told_that_it_is_immutable() {
    let refused = |release| {
        let api = server(release);
        let url = path(&create(&api, claim("a", 1)).unwrap());
        faults(patch(&api, &url, json!({"spec": {"devices": {"requests": [{"name": "r"}]}}})))
    };
    assert_eq!(refused("1.34"), ["spec", "spec.devices.requests[0]"]);
    assert_eq!(refused("1.35"), ["spec"]);
}

#[test]
fn the_tolerations_of_an_allocation_are_checked_from_1_37() {
    let allocate = |release| {
        let api = server(release);
        let url = path(&create(&api, claim("a", 1)).unwrap());
        let result = yaml("{request: r, driver: d.example.com, pool: p, device: d, tolerations: [{effect: Never}]}");
        patch(&api, &format!("{url}/status"), json!({"status": {"allocation": {"devices": {"results": [result]}}}}))
    };
    assert!(allocate("1.36").is_ok());
    assert_eq!(faults(allocate("1.37")), ["status.allocation.devices.results[0].tolerations[0].effect"]);
}
