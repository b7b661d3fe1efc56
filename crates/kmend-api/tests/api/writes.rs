//! What every kind's writes have in common.

use kmend_api::{Api, PatchType, Request};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{CONFIG_MAPS, config_map, create, delete, faults, get, patch, path, yaml};

fn web() -> Value {
    yaml(
        "
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: app, image: 'web:1'}]}",
    )
}

fn apply(api: &Api, url: &str, manager: &str, object: Value) -> Result<Value, kmend_api::Status> {
    api.call(Request::patch(url, PatchType::Apply, object).with_param("fieldManager", manager)).into_result()
}

#[test]
fn a_stale_resource_version_is_a_conflict() {
    let api = Api::in_memory();
    let first = create(&api, config_map("a")).unwrap();
    patch(&api, &path(&first), json!({"data": {"a": "2"}})).unwrap();
    let refused = api.call(Request::put(path(&first), first)).into_result().unwrap_err();
    assert_eq!((refused.code, refused.reason.as_str()), (409, "Conflict"));
}

#[test]
fn a_write_that_changes_nothing_keeps_the_version() {
    let api = Api::in_memory();
    let stored = create(&api, web()).unwrap();
    assert_eq!(
        patch(&api, &path(&stored), json!({"spec": {"replicas": 1}, "status": {"replicas": 7}})).unwrap(),
        stored
    );
}

#[test]
fn a_dry_run_answers_and_stores_nothing() {
    let api = Api::in_memory();
    let answer =
        api.call(Request::post(CONFIG_MAPS, config_map("a")).with_param("dryRun", "All")).into_result().unwrap();
    assert_eq!(answer["data"], json!({"a": "1"}));
    assert_eq!(get(&api, &path(&answer)).unwrap_err().code, 404);
}

#[test]
fn spec_moves_the_generation_and_status_does_not() {
    let api = Api::in_memory();
    let url = path(&create(&api, web()).unwrap());
    let after =
        patch(&api, &format!("{url}/status"), json!({"spec": {"replicas": 9}, "status": {"replicas": 2}})).unwrap();
    assert_eq!([&after["metadata"]["generation"], &after["spec"]["replicas"], &after["status"]["replicas"]], [1, 1, 2]);

    let scale = patch(&api, &format!("{url}/scale"), json!({"spec": {"replicas": 4}})).unwrap();
    assert_eq!(scale["status"], json!({"replicas": 2, "selector": "app=web"}));
    let after = get(&api, &url).unwrap();
    assert_eq!([&after["metadata"]["generation"], &after["spec"]["replicas"]], [2, 4]);
}

#[test]
fn an_apply_conflicts_with_the_scaler() {
    let (api, mut object) = (Api::in_memory(), web());
    object["spec"]["replicas"] = 2.into();
    let url = path(&object);
    apply(&api, &url, "pipeline", object.clone()).unwrap();
    patch(&api, &format!("{url}/scale?fieldManager=hpa"), json!({"spec": {"replicas": 9}})).unwrap();
    assert_eq!(faults(apply(&api, &url, "pipeline", object)), [".spec.replicas"]);
}

#[test]
fn finalizers_hold_an_object_until_the_last_goes() {
    let (api, mut object) = (Api::in_memory(), config_map("held"));
    object["metadata"]["finalizers"] = json!(["example.com/a"]);
    let url = path(&create(&api, object).unwrap());
    assert!(delete(&api, &url).unwrap()["metadata"]["deletionTimestamp"].is_string());
    assert_eq!(
        faults(patch(&api, &url, json!({"metadata": {"finalizers": ["example.com/b"]}}))),
        ["metadata.finalizers"]
    );
    patch(&api, &url, json!({"metadata": {"finalizers": null}})).unwrap();
    assert_eq!(get(&api, &url).unwrap_err().code, 404);
}

#[test]
fn unknown_fields_warn_or_refuse() {
    let (api, mut object) = (Api::in_memory(), config_map("a"));
    object["dta"] = json!({});
    let request = Request::post(CONFIG_MAPS, object);
    assert_eq!(api.call(request.clone().with_param("fieldValidation", "Strict")).code, 400);
    assert_eq!(api.call(request).warnings, [r#"unknown field "dta""#]);
}

#[test]
fn what_is_too_large_or_too_deep_is_refused() {
    let api = Api::in_memory();
    let revision = |data: Value| json!({"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": {"name": "a"}, "data": data});
    assert_eq!(create(&api, revision(json!({"text": "x".repeat(2 << 20)}))).unwrap_err().code, 413);
    let deep = (0..600).fold(json!({}), |inner, _| Value::Array(vec![inner]));
    assert_eq!(create(&api, revision(deep)).unwrap_err().code, 400);
    let huge = Request::post(CONFIG_MAPS, Value::Null).with_body("application/json", vec![b' '; 4 << 20]);
    assert_eq!(api.call(huge).code, 413);
}

#[test]
fn a_namespace_must_be_there_and_stay() {
    let (api, mut object) = (Api::in_memory(), config_map("a"));
    object["metadata"]["namespace"] = "shop".into();
    assert_eq!(create(&api, object.clone()).unwrap_err().message, r#"namespaces "shop" not found"#);
    create(&api, json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})).unwrap();
    delete(&api, "/api/v1/namespaces/shop").unwrap();
    assert_eq!(create(&api, object).unwrap_err().code, 403);
    assert_eq!(delete(&api, "/api/v1/namespaces/default").unwrap_err().code, 403);
}

#[test]
fn a_pod_is_bound_once_and_evicted() {
    let api = Api::in_memory();
    let pod = yaml("{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}");
    let url = path(&create(&api, pod).unwrap());
    let binding =
        Request::post(format!("{url}/binding"), json!({"metadata": {"name": "a"}, "target": {"name": "node-1"}}));
    assert_eq!([api.call(binding.clone()).code, api.call(binding).code], [201, 409]);
    assert_eq!(api.call(Request::post(format!("{url}/eviction"), json!({"metadata": {"name": "a"}}))).code, 201);
    assert_eq!(get(&api, &url).unwrap()["metadata"]["deletionGracePeriodSeconds"], 30);
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_second_apply_changes_nothing(steps in prop::collection::vec(prop::collection::btree_map("[A-D]", "[a-c]?", 0..4), 1..4)) {
        let api = Api::in_memory();
        for variables in steps {
            let mut object = web();
            let env = variables.iter().map(|(name, value)| json!({"name": name, "value": value}));
            object["spec"]["template"]["spec"]["containers"][0]["env"] = env.collect();
            let first = apply(&api, &path(&object), "pipeline", object.clone()).unwrap();
            prop_assert_eq!(apply(&api, &path(&object), "pipeline", object).unwrap(), first);
        }
    }
}

#[test]
fn a_status_has_its_keys_in_the_order_of_go() {
    let text = |url| String::from_utf8(Api::in_memory().call(Request::get(url)).body.into_bytes().into()).unwrap();
    let start = r#"{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","message":"#;
    let details = r#""reason":"NotFound","details":{"name":"a","group":"apps","kind":"deployments"},"code":404}"#;
    let missing = format!("{start}\"deployments.apps \\\"a\\\" not found\",{details}\n");
    assert_eq!(text("/apis/apps/v1/namespaces/default/deployments/a"), missing);
    assert!(text("/api/v1/nothing").starts_with(start));
}
